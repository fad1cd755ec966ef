#include "service/name_pattern.h"

#include <ctype.h>
#include <regex.h>

#include "wire/proto_writer.h"
#include "wire/quoted.h"

enum { LONGEST_PATTERN = 1024, LARGEST_EXPANSION = 4096 };

static void spell(vv_proto_writer *posix, const char *text) {
  vv_put_raw(posix, text, strlen(text));
}

static char take_symbol(vv_text *rest) {
  if (!rest->size) return '\0';
  *rest = vv_text_skip(*rest, 1);
  return rest->data[-1];
}

// What \d, \s or \w stands for between brackets; NULL for another letter.
static const char *shorthand_for(int letter) {
  return letter == 'd'   ? "[:digit:]"
         : letter == 's' ? "[:space:]"
         : letter == 'w' ? "[:alnum:]_"
                         : NULL;
}

// From just after the '['. POSIX has no escapes in here, and a '-' is itself only at the end.
static bool spell_class(vv_text *rest, vv_proto_writer *posix) {
  bool has_dash = false;
  spell(posix, "[");
  for (char symbol; (symbol = take_symbol(rest)) != ']';) {
    bool is_escaped = symbol == '\\';
    if (is_escaped) symbol = take_symbol(rest);
    if (is_escaped && shorthand_for(symbol)) {
      spell(posix, shorthand_for(symbol));
    } else if (!symbol || (is_escaped && (isalnum((uint8_t)symbol) || strchr("]^", symbol)))) {
      return false;
    } else if (symbol == '-' && (is_escaped || vv_text_starts(*rest, "]"))) {
      has_dash = true;
    } else if (symbol == '[' && vv_text_starts(*rest, ":") && vv_text_find(*rest, ":]")) {
      const char *end = vv_text_find(*rest, ":]") + 2;
      vv_put_raw(posix, rest->data - 1, (size_t)(end - rest->data) + 1);
      *rest = vv_text_between(end, vv_text_end(*rest));
    } else {
      vv_put_raw(posix, &symbol, 1);
    }
  }
  spell(posix, has_dash ? "-]" : "]");
  return true;
}

// From just after the backslash.
static bool spell_escape(vv_text *rest, vv_proto_writer *posix) {
  uint8_t symbol = (uint8_t)take_symbol(rest);
  const char *members = shorthand_for(tolower(symbol));
  if (members) {
    spell(posix, isupper(symbol) ? "[^" : "[");
    spell(posix, members);
    spell(posix, "]");
    return true;
  }
  vv_put_raw(posix, (uint8_t[]){'\\', symbol}, 2);
  return symbol && !isalnum(symbol);
}

static bool spell_for_posix(vv_text rest, vv_proto_writer *posix) {
  bool is_sound = true;
  for (char symbol; is_sound && (symbol = take_symbol(&rest));) {
    if (symbol == '[' || symbol == '\\') {
      is_sound = (symbol == '[' ? spell_class : spell_escape)(&rest, posix);
      continue;
    }
    vv_put_raw(posix, &symbol, 1);
    // Neither capturing nor greed changes whether the whole name matches.
    if (symbol == '(') is_sound = vv_text_consume(&rest, "?:") || !vv_text_starts(rest, "?");
    if (strchr("*+?}", symbol)) vv_text_consume(&rest, "?");
  }
  vv_put_raw(posix, "", 1);
  return is_sound && !posix->failed;
}

// How many copies of its subject a repetition makes. `rest` follows the symbol that may begin one.
static int64_t copies_for(char symbol, vv_text rest) {
  int64_t least = 0, most = 0;
  if (symbol != '{') return symbol == '+' ? 2 : 1;
  vv_text_consume_int(&rest, &least);
  if (vv_text_consume(&rest, ",")) vv_text_consume_int(&rest, &most);
  return VV_MAX(VV_MIN(VV_MAX(least, most), LARGEST_EXPANSION), 0) + 1;
}

// regcomp copies what is repeated, so a few repeated groups could take gigabytes.
static bool expands_little(vv_text rest) {
  int64_t size = 0;
  for (char symbol, before = '\0'; (symbol = take_symbol(&rest)); before = symbol) {
    int64_t copies = copies_for(symbol, rest);
    size = before && strchr(")}*+?", before) ? size * copies + 1 : size + copies;
    if (size > LARGEST_EXPANSION) return false;
  }
  return true;
}

static bool compile_pattern(regex_t *regex, vv_text pattern) {
  vv_proto_writer posix = {0};
  bool compiled = pattern.size <= LONGEST_PATTERN && spell_for_posix(pattern, &posix) &&
                  !regcomp(regex, (const char *)posix.data, REG_EXTENDED);
  vv_proto_free(&posix);
  return compiled;
}

bool vv_name_pattern_check(vv_text pattern, vv_error *error) {
  regex_t regex;
  if (!pattern.size) return true;
  if (pattern.size <= LONGEST_PATTERN && !expands_little(pattern)) {
    return vv_fail(error, "'%s' repeats too much", vv_quoted(pattern).text);
  }
  if (!compile_pattern(&regex, pattern)) {
    return vv_fail(error,
                   "'%s' is not a POSIX extended regular expression of up to %d bytes, to which "
                   "only \\d, \\s, \\w and (?: are added",
                   vv_quoted(pattern).text, LONGEST_PATTERN);
  }
  regfree(&regex);
  return true;
}

bool vv_name_pattern_matches(vv_text pattern, const char *name) {
  regex_t regex;
  regmatch_t match;
  if (!compile_pattern(&regex, pattern)) return false;
  bool matched = !regexec(&regex, name, 1, &match, 0) && !match.rm_so && !name[match.rm_eo];
  regfree(&regex);
  return matched;
}
