// A view of bytes that someone else owns. It need not end in NUL.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

typedef struct {
  const char *data;  // NULL means absent, which differs from empty
  size_t size;
} vv_text;

// For printf's "%.*s".
#define VV_TEXT_ARGS(text) (int)(text).size, (text).data

VV_INLINE vv_text vv_text_of(const char *string) { return (vv_text){string, strlen(string)}; }

VV_INLINE vv_text vv_text_between(const char *start, const char *end) {
  return (vv_text){start, (size_t)(end - start)};
}

VV_INLINE const char *vv_text_end(vv_text text) { return text.data + text.size; }

// The text without its first `count` bytes.
VV_INLINE vv_text vv_text_skip(vv_text text, size_t count) {
  return (vv_text){text.data + count, text.size - count};
}

VV_INLINE bool vv_text_equal(vv_text a, vv_text b) {
  return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

VV_INLINE bool vv_text_is(vv_text text, const char *string) {
  return vv_text_equal(text, vv_text_of(string));
}

VV_INLINE bool vv_text_starts(vv_text text, const char *prefix) {
  return text.size >= strlen(prefix) && !memcmp(text.data, prefix, strlen(prefix));
}

VV_INLINE bool vv_text_ends(vv_text text, const char *suffix) {
  size_t size = strlen(suffix);
  return text.size >= size && !memcmp(vv_text_end(text) - size, suffix, size);
}

// Removes the prefix if the text has it.
VV_INLINE bool vv_text_consume(vv_text *text, const char *prefix) {
  if (!vv_text_starts(*text, prefix)) return false;
  *text = vv_text_skip(*text, strlen(prefix));
  return true;
}

VV_INLINE bool vv_is_digit(char c) { return (unsigned char)(c - '0') < 10; }
VV_INLINE bool vv_is_space(char c) { return c == ' ' || (unsigned char)(c - '\t') < 5; }

// Where `needle` first occurs, or NULL.
const char *vv_text_find(vv_text text, const char *needle);

// Returns what stands before the first `separator`, and leaves `rest` just after it. With no
// separator it returns all of `rest`, and leaves that absent.
VV_INLINE vv_text vv_text_split(vv_text *rest, char separator) {
  vv_text whole = *rest;
  const char *found = whole.size ? memchr(whole.data, separator, whole.size) : NULL;
  *rest = found ? vv_text_between(found + 1, vv_text_end(whole)) : (vv_text){0};
  return found ? vv_text_between(whole.data, found) : whole;
}

vv_text vv_text_trim(vv_text text);

// Removes a leading decimal integer with an optional sign. False if there is none, or it overflows.
VV_INLINE bool vv_text_consume_int(vv_text *text, int64_t *value) {
  size_t at = text->size && (*text->data == '-' || *text->data == '+');
  size_t first_digit = at;
  bool negative = at && *text->data == '-';
  uint64_t magnitude = 0;
  for (; at < text->size && vv_is_digit(text->data[at]); at++) {
    if (magnitude > (uint64_t)INT64_MAX / 10) return false;
    magnitude = magnitude * 10 + (uint64_t)(text->data[at] - '0');
  }
  if (at == first_digit || magnitude > (uint64_t)INT64_MAX + negative) return false;
  *value = (int64_t)(negative ? 0 - magnitude : magnitude);
  *text = vv_text_skip(*text, at);
  return true;
}

// These succeed only if the whole text is the number, and leave `value` alone otherwise.
VV_INLINE bool vv_text_to_int(vv_text text, int64_t *value) {
  int64_t parsed;
  if (!vv_text_consume_int(&text, &parsed) || text.size) return false;
  *value = parsed;
  return true;
}
bool vv_text_to_hex(vv_text text, uint64_t *value);  // "0x" is optional
bool vv_text_to_real(vv_text text, double *value);

// A decimal such as "12.5" or "1.6e+15" times 10^scale, rounded to the nearest integer. It is
// exact where a double would not be.
bool vv_text_to_scaled(vv_text text, int scale, int64_t *value);
