// Obfuscated names are as short as "at" and "of", so a word with no dot is taken for a class only
// where nothing but a type can stand.
#include "rewrite/java_names.h"

static void put(vv_buffer *out, const char *text) { vv_buffer_append(out, vv_text_of(text)); }

static void put_string(vv_java_renamer *self, vv_buffer *out, vv_string string) {
  vv_buffer_append(out, vv_mapping_text(self->mapping, string));
}

static vv_text original_of(const vv_java_renamer *self, uint32_t index) {
  return vv_mapping_text(self->mapping, self->mapping->classes.items[index].original);
}

static bool is_name_byte(char c) {
  return (unsigned char)((c | 0x20) - 'a') < 26 || vv_is_digit(c) || c == '_' || c == '$' ||
         (uint8_t)c >= 0x80;
}

// The bytes at the start of the text that are name bytes or among `others`.
static vv_text leading(vv_text text, const char *others) {
  size_t size = 0;
  while (size < text.size && text.data[size] &&
         (is_name_byte(text.data[size]) || strchr(others, text.data[size]))) {
    size++;
  }
  return (vv_text){text.data, size};
}

// Removes "(TEXT)" and returns TEXT, if that has only name bytes and `others`.
static vv_text consume_group(vv_text *text, const char *others) {
  vv_text rest = *text;
  if (!vv_text_consume(&rest, "(")) return (vv_text){0};
  vv_text inside = leading(rest, others);
  rest = vv_text_skip(rest, inside.size);
  if (!vv_text_consume(&rest, ")")) return (vv_text){0};
  *text = rest;
  return inside;
}

// For the types of a method that the mapping does not list. `simple` ones lack their packages.
static void put_renamed_types(vv_java_renamer *self, vv_buffer *out, vv_text types, bool simple) {
  while (types.size) {
    vv_text element = leading(types, ".-");
    uint32_t index = simple ? vv_mapping_find_simple(self->mapping, element)
                            : vv_mapping_find(self->mapping, element);
    vv_text renamed = index == VV_NONE ? element : original_of(self, index);
    if (!element.size) renamed.size = element.size = 1;
    vv_buffer_append(out, simple ? vv_last_part(renamed) : renamed);
    types = vv_text_skip(types, element.size);
  }
}

static void end_choice(vv_java_renamer *self) { vv_vec_push(&self->choices, '\0'); }

static int compare_choices(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Several become COMMON.{ONE|OTHER}.
static void put_choices(vv_java_renamer *self) {
  __auto_type sorted = &self->sorted_choices;
  sorted->count = 0;
  for (size_t at = 0; at < self->choices.count; at += strlen(self->choices.items + at) + 1) {
    vv_vec_push(sorted, self->choices.items + at);
  }
  self->choices.count = 0;
  vv_vec_sort(sorted, compare_choices);
  const char *first = sorted->items[0], *last = *vv_vec_last(sorted);
  if (!strcmp(first, last)) return put(&self->name, first);

  size_t shared = 0;
  for (size_t at = 0; first[at] == last[at] && first[at] != '('; at++) {
    if (first[at] == '.') shared = at + 1;
  }
  self->is_ambiguous = true;
  vv_buffer_append(&self->name, (vv_text){first, shared});
  for (size_t i = 0; i < sorted->count; i++) {
    if (i && !strcmp(sorted->items[i], sorted->items[i - 1])) continue;
    put(&self->name, i ? "|" : "{");
    put(&self->name, sorted->items[i] + shared);
  }
  put(&self->name, "}");
}

static void put_owner(vv_java_renamer *self, vv_buffer *out, uint32_t method) {
  put_string(self, out, self->mapping->methods.items[method].owner);
  put(out, ".");
}

static void put_kept_method(vv_java_renamer *self, vv_buffer *out,
                            const vv_method_reference *method, bool simple) {
  vv_buffer_append(out, original_of(self, method->holder));
  put(out, ".");
  vv_buffer_append(out, method->name);
  if (!method->parameters.data) return;
  put(out, "(");
  put_renamed_types(self, out, method->parameters, simple);
  put(out, ")");
}

// Namesakes behind a name without types are one method and its bridges.
static bool are_namesakes(const vv_java_renamer *self) {
  const vv_mapped_method *methods = self->mapping->methods.items;
  const vv_mapped_method *first = &methods[self->candidates.methods.items[0]];
  VV_EACH (index, &self->candidates.methods) {
    if (methods[*index].name != first->name || methods[*index].owner != first->owner) return false;
  }
  return self->candidates.methods.count > 1;
}

// Adds each name that the instrumenter could have given to the method before it was obfuscated.
static void add_method_choices(vv_java_renamer *self, const vv_method_reference *method) {
  vv_candidates *found = &self->candidates;
  vv_find_candidates(self->mapping, method, found);
  if (!found->methods.count || found->may_be_kept) {
    put_kept_method(self, &self->choices, method, !vv_qualifier(method->parameters).size);
    if (method->result.data) put(&self->choices, ":");
    put_renamed_types(self, &self->choices, method->result, false);
    end_choice(self);
  }
  bool is_plain = found->methods.count && !method->parameters.data && are_namesakes(self);
  VV_EACH (index, &found->methods) {
    put_owner(self, &self->choices, *index);
    if (is_plain) {
      put_string(self, &self->choices, self->mapping->methods.items[*index].name);
    } else {
      vv_append_slice_method(self->mapping, *index, &self->choices);
    }
    end_choice(self);
  }
}

static bool is_listed(vv_java_renamer *self, const vv_method_reference *method) {
  return method->holder != VV_NONE &&
         vv_mapping_aliases(self->mapping, method->holder, method->name) != VV_NONE;
}

static vv_method_reference reference_to(const vv_java_renamer *self, vv_text qualified) {
  return (vv_method_reference){.holder = vv_mapping_find(self->mapping, vv_qualifier(qualified)),
                               .name = vv_last_part(qualified)};
}

// CLASS.METHOD, CLASS.METHOD(TYPES) or CLASS.METHOD(TYPES):TYPE, and nothing else.
static bool rename_method_slice(vv_java_renamer *self, vv_text name, bool is_method) {
  vv_text rest = name, qualified = vv_text_split(&rest, '(');
  vv_method_reference method = reference_to(self, qualified);
  if (method.holder == VV_NONE) return false;
  rest = vv_text_skip(name, qualified.size);
  method.parameters = consume_group(&rest, ".-,[]");
  if (vv_text_consume(&rest, ":")) method.result = leading(rest, ".-[]");
  if (rest.size != method.result.size) return false;

  // A package and a class may have the same name.
  uint32_t whole = is_method ? VV_NONE : vv_mapping_find(self->mapping, name);
  if (!is_method && !is_listed(self, &method)) {
    bool is_word = method.name.size && leading(method.name, "<>-").size == method.name.size;
    if (whole != VV_NONE || !is_word) return false;
  }
  add_method_choices(self, &method);
  if (whole != VV_NONE) {
    vv_buffer_append(&self->choices, original_of(self, whole));
    end_choice(self);
  }
  put_choices(self);
  return true;
}

// A place in the code, as in "(SourceFile:12)".
typedef struct {
  vv_text whole, file;
  int64_t line;
} location;

static location consume_location(vv_text *text) {
  vv_text rest = *text;
  location place = {.whole = consume_group(&rest, ".-: ")};
  vv_text number = place.whole;
  place.file = vv_text_split(&number, ':');
  if (!number.size || !vv_text_to_int(number, &place.line)) return (location){0};
  *text = rest;
  return place;
}

// The range that holds the line, if exactly one of the candidates has one.
static const vv_mapped_range *find_range(const vv_java_renamer *self, int64_t line) {
  const vv_mapping *mapping = self->mapping;
  const vv_mapped_range *found = NULL;
  VV_EACH (index, &self->candidates.methods) {
    uint32_t at = mapping->methods.items[*index].first_range;
    for (; at != VV_NONE; at = mapping->ranges.items[at].next) {
      const vv_mapped_range *range = &mapping->ranges.items[at];
      if (line < range->first || line > range->last) continue;
      if (found) return NULL;
      found = range;
      break;
    }
  }
  return found;
}

static int64_t original_line(const vv_mapped_range *range, int64_t line) {
  bool is_parallel = range->original_last > range->original_first &&
                     range->original_last - range->original_first == range->last - range->first;
  return range->original_first + (is_parallel ? line - range->first : 0);
}

static void put_source_file(vv_java_renamer *self, const vv_mapped_method *method, vv_text given) {
  uint32_t home = vv_map_get(&self->mapping->by_original, method->owner);
  vv_text noted = home == VV_NONE ? (vv_text){0} : vv_mapping_source_file(self->mapping, home);
  bool is_real = home == method->holder && vv_qualifier(given).size;
  if (noted.size || is_real) return vv_buffer_append(&self->name, noted.size ? noted : given);
  vv_text simple = vv_last_part(vv_mapping_text(self->mapping, method->owner));
  vv_buffer_append(&self->name, vv_text_split(&simple, '$'));
  put(&self->name, ".java");
}

// A method as ART and stack traces show it: [TYPE ]CLASS.METHOD[(TYPES)][(FILE:LINE)].
typedef struct {
  vv_method_reference method;
  location place;
  vv_text word_before;  // already in the result, as `size_before` shows
  size_t size_before;
} signature;

// The word before the name is its type only if it fits: it may be "at".
static void put_result(vv_java_renamer *self, const signature *found, uint32_t shown) {
  vv_candidates *candidates = &self->candidates;
  if (!found->method.result.size) return;
  bool is_type = !candidates->methods.count && found->place.whole.data;
  VV_EACH (index, &candidates->methods) {
    is_type |= vv_method_returns(self->mapping, *index, found->word_before, &candidates->scratch);
  }
  if (!is_type) return;
  self->name.count = found->size_before;
  if (shown == VV_NONE) {
    put_renamed_types(self, &self->name, found->word_before, false);
  } else {
    put_string(self, &self->name, self->mapping->methods.items[shown].result);
  }
  put(&self->name, " ");
}

static void put_unsure_method(vv_java_renamer *self, const signature *found) {
  const vv_candidates *candidates = &self->candidates;
  vv_method_reference bare = {found->method.holder, found->method.name, {0}, {0}};
  if (!candidates->methods.count || candidates->may_be_kept) {
    put_kept_method(self, &self->choices, &bare, false);
    end_choice(self);
  }
  VV_EACH (index, &candidates->methods) {
    put_owner(self, &self->choices, *index);
    put_string(self, &self->choices, self->mapping->methods.items[*index].name);
    end_choice(self);
  }
  put_choices(self);
  if (!found->method.parameters.data) return;
  put(&self->name, "(");
  put_renamed_types(self, &self->name, found->method.parameters, false);
  put(&self->name, ")");
}

static void put_signature(vv_java_renamer *self, const signature *found) {
  vv_candidates *candidates = &self->candidates;
  vv_buffer *out = &self->name;
  vv_find_candidates(self->mapping, &found->method, candidates);
  const vv_mapped_range *holding =
      found->place.whole.data ? find_range(self, found->place.line) : NULL;
  int64_t line = holding ? original_line(holding, found->place.line) : found->place.line;
  bool is_sure = candidates->methods.count == 1 && !candidates->may_be_kept;
  uint32_t shown = holding ? holding->method : is_sure ? candidates->methods.items[0] : VV_NONE;
  put_result(self, found, shown);
  if (shown == VV_NONE) {
    put_unsure_method(self, found);
    if (found->place.whole.data) vv_buffer_printf(out, "(%.*s)", VV_TEXT_ARGS(found->place.whole));
    return;
  }
  const vv_mapped_method method = self->mapping->methods.items[shown];
  put_owner(self, out, shown);
  put_string(self, out, method.name);
  if (found->method.parameters.data) {
    put(out, "(");
    vv_append_types(out, vv_mapping_text(self->mapping, method.parameters), ", ", false);
    put(out, ")");
  }
  if (!found->place.whole.data) return;
  put(out, "(");
  put_source_file(self, &method, found->place.file);
  vv_buffer_printf(out, ":%lld)", (long long)line);
}

// "La/b;", as in the slices of class loading.
static bool rename_descriptor(vv_java_renamer *self, vv_text *rest) {
  vv_text path = *rest;
  if (!vv_text_consume(&path, "L")) return false;
  path = leading(path, "/-");
  vv_text after = vv_text_skip(*rest, 1 + path.size);
  if (!vv_text_starts(after, ";")) return false;
  vv_buffer *dotted = &self->candidates.scratch;
  dotted->count = 0;
  for (size_t i = 0; i < path.size; i++) {
    vv_vec_push(dotted, path.data[i] == '/' ? '.' : path.data[i]);
  }
  uint32_t index = vv_mapping_find(self->mapping, vv_buffer_text(dotted));
  if (index == VV_NONE) return false;
  put(&self->name, "L");
  vv_text original = original_of(self, index);
  for (size_t i = 0; i < original.size; i++) {
    vv_vec_push(&self->name, original.data[i] == '.' ? '/' : original.data[i]);
  }
  *rest = after;
  return true;
}

// Removes a dotted name, with <init> if it ends so.
static vv_text consume_word(vv_text *rest) {
  vv_text word = leading(*rest, "."), after = vv_text_skip(*rest, word.size);
  if (vv_text_ends(word, ".") &&
      (vv_text_consume(&after, "<init>") || vv_text_consume(&after, "<clinit>"))) {
    word = vv_text_between(word.data, after.data);
  }
  while (vv_text_ends(word, ".")) word.size--;
  *rest = vv_text_skip(*rest, word.size);
  return word;
}

// `found` comes with the word before.
static void rename_word(vv_java_renamer *self, vv_text word, vv_text *rest, signature found) {
  vv_text after = *rest;
  found.method = reference_to(self, word);
  found.place = consume_location(&after);
  if (!found.place.whole.data) {
    found.method.parameters = consume_group(&after, ".-,[] ");
    found.place = consume_location(&after);
  }
  if (found.method.parameters.data) found.method.result = found.word_before;
  bool is_call = after.size != rest->size, has_dot = vv_qualifier(word).size;
  bool is_type = has_dot || vv_text_is(found.word_before, "VerifyClass");
  uint32_t whole = is_type ? vv_mapping_find(self->mapping, word) : VV_NONE;
  bool is_method =
      found.method.holder != VV_NONE && (is_call || whole == VV_NONE) &&
      (is_call || is_listed(self, &found.method) || vv_qualifier(vv_qualifier(word)).size);
  if (is_method) {
    put_signature(self, &found);
    *rest = after;
  } else {
    vv_buffer_append(&self->name, whole == VV_NONE ? word : original_of(self, whole));
  }
}

static void rename_words(vv_java_renamer *self, vv_text rest) {
  for (signature found = {0}; rest.size;) {
    if (!is_name_byte(*rest.data)) {
      // What is part of a path or of a hyphenated word is no Java name.
      bool is_joined = *rest.data == '-' || *rest.data == '.' ||
                       (*rest.data == '/' && !vv_qualifier(found.word_before).size);
      vv_text kept = is_joined ? leading(rest, "/.-") : (vv_text){rest.data, 1};
      vv_buffer_append(&self->name, kept);
      rest = vv_text_skip(rest, kept.size);
      found.word_before = (vv_text){0};
      continue;
    }
    size_t size_before = self->name.count;
    const char *start = rest.data;
    if (!rename_descriptor(self, &rest)) {
      vv_text word = consume_word(&rest);
      rename_word(self, word, &rest, found);
    }
    while (vv_text_consume(&rest, "[]")) put(&self->name, "[]");
    found.word_before = vv_text_between(start, rest.data);
    found.size_before = size_before;
    if (vv_text_consume(&rest, " ")) put(&self->name, " ");
  }
}

// The Android runtime replaces the start of a long name with "HASH~".
static bool is_shortened(vv_text name) {
  uint64_t hash;
  return name.size > 8 && name.data[8] == '~' && vv_text_to_hex((vv_text){name.data, 8}, &hash);
}

vv_text vv_rename_java(vv_java_renamer *renamer, vv_text name, bool is_method) {
  renamer->name.count = 0;
  renamer->is_ambiguous = false;
  if (is_shortened(name) || memchr(name.data, '\0', name.size)) return name;
  if (!rename_method_slice(renamer, name, is_method)) rename_words(renamer, name);
  return vv_buffer_text(&renamer->name);
}

void vv_java_renamer_free(vv_java_renamer *renamer) {
  vv_vec_free(&renamer->name);
  vv_vec_free(&renamer->candidates.methods);
  vv_vec_free(&renamer->candidates.scratch);
  vv_vec_free(&renamer->choices);
  vv_vec_free(&renamer->sorted_choices);
}
