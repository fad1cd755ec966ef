#include "analysis/method_names.h"

typedef struct {
  vv_string *methods;  // by name
  bool *seen;
  VV_VEC(vv_string) changed;  // the names that hold a number
  vv_map spellings;           // by method: how many of those it has
  vv_buffer text;
} builder;

static bool continues_word(char c) {
  return vv_is_digit(c) || c == '_' || c == '.' || (uint8_t)((c | 0x20) - 'a') < 26 || c & 0x80;
}

vv_string vv_without_numbers(vv_strings *strings, vv_string name, vv_buffer *scratch) {
  vv_text text = vv_strings_text(strings, name);
  size_t copied = 0;
  scratch->count = 0;
  for (size_t at = 2; at < text.size; at++) {
    if (!vv_is_digit(text.data[at]) || (text.data[at - 1] != ' ' && text.data[at - 1] != '#'))
      continue;
    size_t start = at;
    while (at < text.size && vv_is_digit(text.data[at])) at++;
    if (at < text.size && continues_word(text.data[at])) continue;
    bool is_final = at == text.size;
    vv_buffer_append(scratch, (vv_text){text.data + copied, start - is_final - copied});
    if (!is_final) vv_vec_push(scratch, 'N');
    copied = at;
  }
  if (!copied) return name;
  vv_buffer_append(scratch, vv_text_skip(text, copied));
  return vv_strings_intern(strings, vv_buffer_text(scratch));
}

static void build(vv_trace *trace, void *derived) {
  builder *self = derived;
  size_t name_count = (size_t)trace->strings.count + 1;
  self->methods = vv_pages_alloc(name_count, sizeof *self->methods);
  self->seen = vv_alloc(name_count, sizeof *self->seen);
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    self->seen[trace->slices.name[slice]] = true;
  }
  for (vv_string name = 1; name < name_count; name++) {
    if (!self->seen[name]) continue;
    vv_string method = self->methods[name] = vv_without_numbers(&trace->strings, name, &self->text);
    if (method == name) continue;
    vv_vec_push(&self->changed, name);
    uint32_t *spellings = vv_map_at(&self->spellings, method);
    *spellings = *spellings == VV_NONE ? 1 : *spellings + 1;
  }
  VV_EACH (name, &self->changed) {
    vv_string method = self->methods[*name];
    bool is_a_name_too = method < name_count && self->seen[method];
    if (vv_map_get(&self->spellings, method) == 1 && !is_a_name_too) self->methods[*name] = *name;
  }
}

static void release(void *derived) {
  builder *self = derived;
  vv_pages_free(self->methods);
  free(self->seen);
  vv_vec_free(&self->changed);
  vv_map_free(&self->spellings);
  vv_vec_free(&self->text);
}

const vv_string *vv_method_names(vv_trace *trace) {
  static const vv_derivation METHOD_NAMES = {sizeof(builder), build, release};
  return ((const builder *)vv_trace_derive(trace, &METHOD_NAMES))->methods;
}
