// Obfuscated names are as short as "at" and "of", so a word with no dot is taken for a class only
// where nothing but a type can stand.
#include "rewrite/java_names.h"

#include "rewrite/signatures.h"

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
    vv_spell_kept_method(self, &self->choices, method, !vv_qualifier(method->parameters).size);
    if (method->result.data) vv_spell(&self->choices, ":");
    vv_spell_renamed_types(self, &self->choices, method->result, false);
    vv_end_choice(self);
  }
  bool is_plain = found->methods.count && !method->parameters.data && are_namesakes(self);
  VV_EACH (index, &found->methods) {
    vv_spell_owner(self, &self->choices, *index);
    if (is_plain) {
      vv_spell_string(self, &self->choices, self->mapping->methods.items[*index].name);
    } else {
      vv_append_slice_method(self->mapping, *index, &self->choices);
    }
    vv_end_choice(self);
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
  method.parameters = vv_consume_group(&rest, ".-,[]");
  if (vv_text_consume(&rest, ":")) method.result = vv_leading(rest, ".-[]");
  if (rest.size != method.result.size) return false;

  // A package and a class may have the same name.
  uint32_t whole = is_method ? VV_NONE : vv_mapping_find(self->mapping, name);
  if (!is_method && !is_listed(self, &method)) {
    bool is_word = method.name.size && vv_leading(method.name, "<>-").size == method.name.size;
    if (whole != VV_NONE || !is_word) return false;
  }
  add_method_choices(self, &method);
  if (whole != VV_NONE) {
    vv_buffer_append(&self->choices, vv_original_of(self, whole));
    vv_end_choice(self);
  }
  vv_spell_choices(self);
  return true;
}

// "La/b;", as in the slices of class loading.
static bool rename_descriptor(vv_java_renamer *self, vv_text *rest) {
  vv_text path = *rest;
  if (!vv_text_consume(&path, "L")) return false;
  path = vv_leading(path, "/-");
  vv_text after = vv_text_skip(*rest, 1 + path.size);
  if (!vv_text_starts(after, ";")) return false;
  vv_buffer *dotted = &self->candidates.scratch;
  dotted->count = 0;
  for (size_t i = 0; i < path.size; i++) {
    vv_vec_push(dotted, path.data[i] == '/' ? '.' : path.data[i]);
  }
  uint32_t index = vv_mapping_find(self->mapping, vv_buffer_text(dotted));
  if (index == VV_NONE) return false;
  vv_spell(&self->name, "L");
  vv_text original = vv_original_of(self, index);
  for (size_t i = 0; i < original.size; i++) {
    vv_vec_push(&self->name, original.data[i] == '.' ? '/' : original.data[i]);
  }
  *rest = after;
  return true;
}

// Removes a dotted name, with <init> if it ends so.
static vv_text consume_word(vv_text *rest) {
  vv_text word = vv_leading(*rest, "."), after = vv_text_skip(*rest, word.size);
  if (vv_text_ends(word, ".") &&
      (vv_text_consume(&after, "<init>") || vv_text_consume(&after, "<clinit>"))) {
    word = vv_text_between(word.data, after.data);
  }
  while (vv_text_ends(word, ".")) word.size--;
  *rest = vv_text_skip(*rest, word.size);
  return word;
}

// `found` comes with the word before.
static void rename_word(vv_java_renamer *self, vv_text word, vv_text *rest, vv_signature found) {
  vv_text after = *rest;
  found.method = reference_to(self, word);
  found.place = vv_consume_location(&after);
  if (!found.place.whole.data) {
    found.method.parameters = vv_consume_group(&after, ".-,[] ");
    found.place = vv_consume_location(&after);
  }
  if (found.method.parameters.data) found.method.result = found.word_before;
  bool is_call = after.size != rest->size, has_dot = vv_qualifier(word).size;
  bool is_type = has_dot || vv_text_is(found.word_before, "VerifyClass");
  uint32_t whole = is_type ? vv_mapping_find(self->mapping, word) : VV_NONE;
  bool is_method =
      found.method.holder != VV_NONE && (is_call || whole == VV_NONE) &&
      (is_call || is_listed(self, &found.method) || vv_qualifier(vv_qualifier(word)).size);
  if (is_method) {
    vv_spell_signature(self, &found);
    *rest = after;
  } else {
    vv_buffer_append(&self->name, whole == VV_NONE ? word : vv_original_of(self, whole));
  }
}

static void rename_words(vv_java_renamer *self, vv_text rest) {
  for (vv_signature found = {0}; rest.size;) {
    if (!vv_is_name_byte(*rest.data)) {
      // What is part of a path or of a hyphenated word is no Java name.
      bool is_joined = *rest.data == '-' || *rest.data == '.' ||
                       (*rest.data == '/' && !vv_qualifier(found.word_before).size);
      vv_text kept = is_joined ? vv_leading(rest, "/.-") : (vv_text){rest.data, 1};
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
    while (vv_text_consume(&rest, "[]")) vv_spell(&self->name, "[]");
    found.word_before = vv_text_between(start, rest.data);
    found.size_before = size_before;
    if (vv_text_consume(&rest, " ")) vv_spell(&self->name, " ");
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
