// Reads JSON in place. It allows what tracers really write: control characters in strings, NaN and
// Infinity, and a comma before a closing bracket.
#pragma once

#include "base/buffer.h"
#include "base/hash.h"

// VV_PIECE_PADDING NULs must follow the end. After a failure `at` is where it happened, which is
// the end if more text might have mended it.
typedef struct {
  const char *at, *end;
} vv_json_cursor;

// The next character that is not white space.
VV_INLINE char vv_json_peek(vv_json_cursor *json) {
  while (VV_UNLIKELY((uint8_t)*json->at <= ' ') && vv_is_space(*json->at)) json->at++;
  return *json->at;
}

VV_INLINE bool vv_json_take(vv_json_cursor *json, char wanted) {
  if (vv_json_peek(json) != wanted) return false;
  json->at++;
  return true;
}

// The first quote, backslash or NUL.
VV_INLINE const char *vv_json_find_special(const char *at) {
  const uint64_t ones = 0x0101010101010101u;
  for (;; at += 8) {
    uint64_t word = vv_load64(at);
    uint64_t zeros = (word - ones) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    zeros &= ~word & ones * 0x80;
    if (zeros) return at + __builtin_ctzll(zeros) / 8;
  }
}

// Reads on from a backslash or NUL in the string that began at `start`. With no buffer it only
// skips.
bool vv_json_finish_string(vv_json_cursor *json, const char *start, vv_buffer *unescaped,
                           vv_text *text);

// The text points into the input, or into `unescaped` if it had escapes.
VV_INLINE bool vv_json_read_string(vv_json_cursor *json, vv_buffer *unescaped, vv_text *text) {
  if (!vv_json_take(json, '"')) return false;
  const char *start = json->at, *stop = vv_json_find_special(start);
  if (VV_LIKELY(*stop == '"')) {
    json->at = stop + 1;
    *text = vv_text_between(start, stop);
    return true;
  }
  vv_json_cursor copy = {stop, json->end};
  bool is_closed = vv_json_finish_string(&copy, start, unescaped, text);
  json->at = copy.at;
  return is_closed;
}

// Whether a string that was just read lies in the buffer, where the next may overwrite it.
VV_INLINE bool vv_json_is_unescaped(const vv_buffer *unescaped, vv_text text) {
  return text.data == unescaped->items;
}

VV_INLINE bool vv_json_is_word_character(char c) {
  return vv_is_digit(c) || (unsigned char)((c | 0x20) - 'a') < 26 || c == '.' || c == '-' ||
         c == '+';
}

// A number or a word such as true, unchecked.
VV_INLINE bool vv_json_read_word(vv_json_cursor *json, vv_text *word) {
  vv_json_peek(json);
  const char *start = json->at, *stop = start;
  while (vv_is_digit(*stop)) stop++;
  while (vv_json_is_word_character(*stop)) stop++;
  json->at = stop;
  *word = vv_text_between(start, stop);
  return stop != start;
}

typedef enum { VV_JSON_BAD, VV_JSON_ITEM, VV_JSON_CLOSED } vv_json_step;

// Moves to the next item of an array or object whose opening bracket has been taken.
VV_INLINE vv_json_step vv_json_next(vv_json_cursor *json, char closing, bool is_first) {
  bool has_comma = !is_first && vv_json_take(json, ',');
  if (vv_json_take(json, closing)) return VV_JSON_CLOSED;
  return is_first || has_comma ? VV_JSON_ITEM : VV_JSON_BAD;
}

// The same for an object, and it also reads the key.
VV_INLINE vv_json_step vv_json_next_member(vv_json_cursor *json, bool is_first,
                                           vv_buffer *unescaped, vv_text *key) {
  vv_json_step step = vv_json_next(json, '}', is_first);
  if (step != VV_JSON_ITEM) return step;
  return vv_json_read_string(json, unescaped, key) && vv_json_take(json, ':') ? VV_JSON_ITEM
                                                                              : VV_JSON_BAD;
}

bool vv_json_skip(vv_json_cursor *json);

// A string, or a word, whichever is there. An array or object is skipped, and its text is absent.
typedef struct {
  vv_text text;
  bool is_string;
} vv_json_scalar;

VV_INLINE bool vv_json_read_scalar(vv_json_cursor *json, vv_buffer *unescaped,
                                   vv_json_scalar *scalar) {
  char first = vv_json_peek(json);
  *scalar = (vv_json_scalar){.is_string = first == '"'};
  if (first == '"') return vv_json_read_string(json, unescaped, &scalar->text);
  if (first != '{' && first != '[') return vv_json_read_word(json, &scalar->text);
  vv_json_cursor copy = *json;
  bool is_sound = vv_json_skip(&copy);
  json->at = copy.at;
  return is_sound;
}

// Also accepts NaN and Infinity.
bool vv_json_word_to_real(vv_text word, double *value);
