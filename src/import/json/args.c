#include "import/json/args.h"

// A hash or an id above INT64_MAX, which a real would round into its neighbours. Gives its bits.
static bool read_unsigned(vv_text word, int64_t *bits) {
  int64_t tens;
  uint64_t value;
  char last = word.data[word.size - 1];
  if (!vv_is_digit(last) || !vv_text_to_int((vv_text){word.data, word.size - 1}, &tens) ||
      __builtin_mul_overflow(tens, 10, &value) ||
      __builtin_add_overflow(value, last - '0', &value)) {
    return false;
  }
  *bits = (int64_t)value;
  return true;
}

static bool add_word(vv_decoder *decoder, vv_text word) {
  int64_t integer;
  double real;
  if (vv_text_to_int(word, &integer)) {
    vv_arg_add(decoder, VV_ARG_INT, integer);
  } else if (read_unsigned(word, &integer)) {
    vv_arg_add(decoder, VV_ARG_WIDE, integer);
  } else if (vv_text_is(word, "true") || vv_text_is(word, "false")) {
    vv_arg_add(decoder, VV_ARG_BOOL, *word.data == 't');
  } else if (vv_json_word_to_real(word, &real)) {
    vv_arg_add(decoder, VV_ARG_REAL, vv_real_bits(real));
  } else {
    return vv_text_is(word, "null");
  }
  return true;
}

static bool add_children(vv_decoder *decoder, vv_json_cursor *json) {
  bool is_object = *json->at++ == '{';
  size_t index = 0;
  for (bool is_first = true;; is_first = false) {
    vv_text key;
    vv_json_step step = is_object ? vv_json_next_member(json, is_first, &decoder->text, &key)
                                  : vv_json_next(json, ']', is_first);
    if (step != VV_JSON_ITEM) return step == VV_JSON_CLOSED;
    bool is_null = vv_json_peek(json) == 'n';
    vv_arg_level level =
        is_object ? vv_arg_enter_member(decoder, key) : vv_arg_enter_item(decoder, index);
    bool is_sound = vv_json_add_value(decoder, json);
    vv_arg_leave(decoder, level);
    if (!is_sound) return false;
    index += !is_null;
  }
}

bool vv_json_add_value(vv_decoder *decoder, vv_json_cursor *json) {
  if (vv_arg_too_deep(decoder)) return vv_json_skip(json);
  char first = vv_json_peek(json);
  if (first == '{' || first == '[') return add_children(decoder, json);
  vv_text text;
  if (first != '"') return vv_json_read_word(json, &text) && add_word(decoder, text);
  if (!vv_json_read_string(json, &decoder->text, &text)) return false;
  if (vv_json_is_unescaped(&decoder->text, text)) {
    vv_arg_add(decoder, VV_ARG_STRING, vv_decoder_string(decoder, text));
  } else {
    vv_arg_queue_string(decoder, text);
  }
  return true;
}

void vv_json_add_embedded(vv_decoder *decoder, vv_text text) {
  vv_buffer *padded = &decoder->embedded;
  padded->count = 0;
  vv_buffer_append(padded, text);
  vv_vec_reserve(padded, VV_PIECE_PADDING);
  memset(padded->items + text.size, 0, VV_PIECE_PADDING);
  vv_json_cursor json = {padded->items, padded->items + text.size};
  vv_json_add_value(decoder, &json);
  vv_decoder_intern_queued(decoder);
}
