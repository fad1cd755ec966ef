#include "probes/native/rules.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/utf8.h"

enum { MAX_FILE_SIZE = 16 << 20 };

static bool is_boundary(char c) { return c && strchr(".$(:<", c); }

static bool ends_part(vv_text name, size_t at) {
  if (at == name.size || is_boundary(name.data[at])) return true;
  return at && (is_boundary(name.data[at - 1]) || name.data[at - 1] == ')');  // " const" may follow
}

// Whether the pattern covers the whole name, or its start up to a boundary.
static bool matches(vv_text pattern, vv_text name) {
  size_t in_pattern = 0, in_name = 0, after_star = 0, star_end = 0;
  while (in_pattern < pattern.size || !ends_part(name, in_name)) {
    bool more = in_pattern < pattern.size;
    if (more && pattern.data[in_pattern] == '*') {
      after_star = ++in_pattern;
      star_end = in_name;
    } else if (more && in_name < name.size && pattern.data[in_pattern] == name.data[in_name]) {
      in_pattern++;
      in_name++;
    } else if (after_star && star_end < name.size) {
      in_pattern = after_star;
      in_name = ++star_end;
    } else {
      return false;
    }
  }
  return true;
}

static int compare_texts(const void *left, const void *right) {
  const vv_text *a = left, *b = right;
  return memcmp(a->data, b->data, VV_MIN(a->size, b->size)) ?: VV_COMPARE(a->size, b->size);
}

// What stands before the first wildcard.
static vv_text start_of(vv_text pattern) { return vv_text_split(&pattern, '*'); }

static int compare_starts(const void *left, const void *right) {
  const vv_text a = start_of(*(const vv_text *)left), b = start_of(*(const vv_text *)right);
  return compare_texts(&a, &b);
}

static size_t count_starts_until(const vv_patterns *patterns, vv_text text) {
  size_t low = 0, high = patterns->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    const vv_text start = start_of(patterns->items[middle]);
    if (compare_texts(&start, &text) <= 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The patterns are in order of their starts, and only those that start as the name does are tried.
static bool any_matches(const vv_patterns *patterns, vv_text name) {
  for (size_t end = count_starts_until(patterns, name); end;) {
    vv_text start = start_of(patterns->items[end - 1]), shared = {name.data, 0};
    while (shared.size < start.size && start.data[shared.size] == name.data[shared.size]) {
      shared.size++;
    }
    if (shared.size < start.size) {
      end = count_starts_until(patterns, shared);
    } else if (matches(patterns->items[--end], name)) {
      return true;
    }
  }
  return false;
}

bool vv_rules_select(const vv_rules *rules, vv_text name) {
  const vv_patterns *exact = &rules->exact;
  if (exact->count && bsearch(&name, exact->items, exact->count, sizeof name, compare_texts)) {
    return false;
  }
  return (!rules->included.count || any_matches(&rules->included, name)) &&
         !any_matches(&rules->excluded, name);
}

size_t vv_close_up_commas(char *text, size_t size) {
  size_t kept = 0;
  for (size_t i = 0; i < size; i++) {
    if (text[i] != ' ' || !kept || text[kept - 1] != ',') text[kept++] = text[i];
  }
  return kept;
}

static bool add_pattern(vv_patterns *patterns, vv_text pattern, vv_error *error) {
  size_t count = patterns->count;
  if (!(count & (count - 1))) {
    vv_text *grown = realloc(patterns->items, (2 * count + 1) * sizeof pattern);
    if (!grown) return vv_fail(error, "out of memory");
    patterns->items = grown;
  }
  patterns->items[patterns->count++] = pattern;
  return true;
}

static bool add_rule(vv_rules *rules, vv_text line, vv_error *error) {
  vv_text rest = vv_text_trim(line), keyword = vv_text_split(&rest, ' ');
  if (!keyword.size || *keyword.data == '#') return true;
  bool is_exact = vv_text_is(keyword, "exclude-exact");
  vv_patterns *patterns = is_exact                         ? &rules->exact
                          : vv_text_is(keyword, "include") ? &rules->included
                          : vv_text_is(keyword, "exclude") ? &rules->excluded
                                                           : NULL;
  if (!patterns && !vv_text_is(keyword, "include-trivial") &&
      !vv_text_is(keyword, "include-wait") && !vv_text_is(keyword, "exclude-wait")) {
    return vv_fail(error, "unknown rule '%.*s'; use include, exclude or exclude-exact",
                   VV_TEXT_ARGS(keyword));
  }
  vv_text pattern = rest.size ? vv_text_trim(is_exact ? rest : vv_text_split(&rest, '#')) : rest;
  if (!pattern.size) return vv_fail(error, "'%.*s' needs a pattern", VV_TEXT_ARGS(keyword));
  if (!vv_is_utf8(pattern)) return vv_fail(error, VV_NOT_UTF8);
  if (!is_exact) pattern.size = vv_close_up_commas((char *)pattern.data, pattern.size);
  return !patterns || add_pattern(patterns, pattern, error);
}

// Leaves LF as the only line end, and the space as the only blank.
static vv_text tidied(char *text, size_t size) {
  size_t kept = 0;
  for (vv_text rest = {text, size}; (rest = vv_without_bom(rest)).size;) {
    if (vv_text_consume(&rest, "\r\n") || vv_text_consume(&rest, "\r")) {
      text[kept++] = '\n';
    } else if (vv_text_consume(&rest, "\xc2\xa0") || vv_text_consume(&rest, "\t")) {
      text[kept++] = ' ';
    } else {
      text[kept++] = *rest.data;
      rest = vv_text_skip(rest, 1);
    }
  }
  return (vv_text){text, kept};
}

static void sort(vv_patterns *patterns, int (*compare)(const void *, const void *)) {
  if (patterns->count) qsort(patterns->items, patterns->count, sizeof(vv_text), compare);
}

bool vv_rules_read(vv_rules *rules, const char *path, vv_error *error) {
  size_t size;
  char *text = rules->text = vv_file_read(path, MAX_FILE_SIZE, &size, error);
  if (!text) return false;
  if (strlen(text) < size) {
    return vv_fail(error, "%s: not UTF-8 text; save it as UTF-8, not UTF-16", path);
  }
  vv_text rest = tidied(text, size);
  for (size_t number = 1; rest.size; number++) {
    if (!add_rule(rules, vv_text_split(&rest, '\n'), error)) {
      return vv_fail(error, "%s:%zu: %s", path, number, error->message);
    }
  }
  sort(&rules->exact, compare_texts);
  sort(&rules->included, compare_starts);
  sort(&rules->excluded, compare_starts);
  return true;
}
