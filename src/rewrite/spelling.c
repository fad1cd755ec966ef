#include "rewrite/spelling.h"

void vv_spell(vv_buffer *out, const char *text) { vv_buffer_append(out, vv_text_of(text)); }

void vv_spell_string(vv_java_renamer *self, vv_buffer *out, vv_string string) {
  vv_buffer_append(out, vv_mapping_text(self->mapping, string));
}

vv_text vv_original_of(const vv_java_renamer *self, uint32_t index) {
  return vv_mapping_text(self->mapping, self->mapping->classes.items[index].original);
}

bool vv_is_name_byte(char c) {
  return (unsigned char)((c | 0x20) - 'a') < 26 || vv_is_digit(c) || c == '_' || c == '$' ||
         (uint8_t)c >= 0x80;
}

vv_text vv_leading(vv_text text, const char *others) {
  size_t size = 0;
  while (size < text.size && text.data[size] &&
         (vv_is_name_byte(text.data[size]) || strchr(others, text.data[size]))) {
    size++;
  }
  return (vv_text){text.data, size};
}

vv_text vv_consume_group(vv_text *text, const char *others) {
  vv_text rest = *text;
  if (!vv_text_consume(&rest, "(")) return (vv_text){0};
  vv_text inside = vv_leading(rest, others);
  rest = vv_text_skip(rest, inside.size);
  if (!vv_text_consume(&rest, ")")) return (vv_text){0};
  *text = rest;
  return inside;
}

void vv_spell_renamed_types(vv_java_renamer *self, vv_buffer *out, vv_text types, bool simple) {
  while (types.size) {
    vv_text element = vv_leading(types, ".-");
    uint32_t index = simple ? vv_mapping_find_simple(self->mapping, element)
                            : vv_mapping_find(self->mapping, element);
    vv_text renamed = index == VV_NONE ? element : vv_original_of(self, index);
    if (!element.size) renamed.size = element.size = 1;
    vv_buffer_append(out, simple ? vv_last_part(renamed) : renamed);
    types = vv_text_skip(types, element.size);
  }
}

void vv_end_choice(vv_java_renamer *self) { vv_vec_push(&self->choices, '\0'); }

static int compare_choices(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void vv_spell_choices(vv_java_renamer *self) {
  __auto_type sorted = &self->sorted_choices;
  sorted->count = 0;
  for (size_t at = 0; at < self->choices.count; at += strlen(self->choices.items + at) + 1) {
    vv_vec_push(sorted, self->choices.items + at);
  }
  self->choices.count = 0;
  vv_vec_sort(sorted, compare_choices);
  const char *first = sorted->items[0], *last = *vv_vec_last(sorted);
  if (!strcmp(first, last)) return vv_spell(&self->name, first);

  size_t shared = 0;
  for (size_t at = 0; first[at] == last[at] && first[at] != '('; at++) {
    if (first[at] == '.') shared = at + 1;
  }
  self->is_ambiguous = true;
  vv_buffer_append(&self->name, (vv_text){first, shared});
  for (size_t i = 0; i < sorted->count; i++) {
    if (i && !strcmp(sorted->items[i], sorted->items[i - 1])) continue;
    vv_spell(&self->name, i ? "|" : "{");
    vv_spell(&self->name, sorted->items[i] + shared);
  }
  vv_spell(&self->name, "}");
}

void vv_spell_owner(vv_java_renamer *self, vv_buffer *out, uint32_t method) {
  vv_spell_string(self, out, self->mapping->methods.items[method].owner);
  vv_spell(out, ".");
}

void vv_spell_kept_method(vv_java_renamer *self, vv_buffer *out, const vv_method_reference *method,
                          bool simple) {
  vv_buffer_append(out, vv_original_of(self, method->holder));
  vv_spell(out, ".");
  vv_buffer_append(out, method->name);
  if (!method->parameters.data) return;
  vv_spell(out, "(");
  vv_spell_renamed_types(self, out, method->parameters, simple);
  vv_spell(out, ")");
}
