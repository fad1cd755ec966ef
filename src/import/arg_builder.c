#include "import/arg_builder.h"

// Keys repeat those of their parents, so without a limit a small file could expand enormously.
enum { MAX_KEY_SIZE = 16 << 10 };

static vv_arg_level enter(vv_arg_builder *args) {
  args->depth++;
  return (vv_arg_level){args->key.count, args->flat_key.count};
}

vv_arg_level vv_arg_enter_root(vv_decoder *decoder, vv_text key) {
  vv_arg_level level = enter(&decoder->args);
  vv_buffer_append(&decoder->args.key, key);
  vv_buffer_append(&decoder->args.flat_key, key);
  return level;
}

vv_arg_level vv_arg_enter_member(vv_decoder *decoder, vv_text name) {
  vv_arg_builder *args = &decoder->args;
  vv_arg_level level = enter(args);
  vv_vec_push(&args->key, '.');
  vv_buffer_append(&args->key, name);
  vv_vec_push(&args->flat_key, '.');
  vv_buffer_append(&args->flat_key, name);
  return level;
}

vv_arg_level vv_arg_enter_item(vv_decoder *decoder, size_t index) {
  vv_arg_level level = enter(&decoder->args);
  char subscript[24];
  char *end = subscript + sizeof subscript, *start = end;
  *--start = ']';
  do {
    *--start = (char)('0' + index % 10);
  } while (index /= 10);
  *--start = '[';
  vv_buffer_append(&decoder->args.key, vv_text_between(start, end));
  return level;
}

bool vv_arg_too_deep(vv_decoder *decoder) {
  if (decoder->args.depth <= VV_MAX_ARG_DEPTH && decoder->args.key.count <= MAX_KEY_SIZE) {
    return false;
  }
  vv_decoder_count(decoder, VV_STAT_args_nested_too_deep);
  return true;
}

void vv_arg_add(vv_decoder *decoder, vv_arg_type type, int64_t value) {
  vv_arg_builder *args = &decoder->args;
  vv_arg arg = vv_arg_of(vv_decoder_intern(decoder, vv_buffer_text(&args->key)), type, value);
  if (args->flat_key.count != args->key.count) {
    arg.flat_key = vv_decoder_string(decoder, vv_buffer_text(&args->flat_key));
  }
  vv_vec_push(&args->list, arg);
}

void vv_arg_queue_string(vv_decoder *decoder, vv_text text) {
  vv_arg_builder *args = &decoder->args;
  vv_queue_string(decoder, &args->values, text,
                  args->list.count * sizeof(vv_arg) + offsetof(vv_arg, integer));
  vv_arg_add(decoder, VV_ARG_STRING, 0);
}

void vv_arg_truncate(vv_decoder *decoder, size_t count) {
  vv_string_queue *values = &decoder->args.values;
  while (values->count && vv_vec_last(values)->offset >= count * sizeof(vv_arg)) values->count--;
  decoder->args.list.count = count;
}

void vv_arg_add_named(vv_decoder *decoder, const char *key, vv_arg_type type, int64_t value) {
  vv_vec_push(&decoder->args.list, vv_arg_of(vv_decoder_literal(decoder, key), type, value));
}

void vv_arg_add_named_string(vv_decoder *decoder, const char *key, vv_string value) {
  if (value) vv_arg_add_named(decoder, key, VV_ARG_STRING, value);
}
