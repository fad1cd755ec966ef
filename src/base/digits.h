// Decimal digits for output of millions of numbers, where printf would take most of the time.
#pragma once

#include "base/buffer.h"

static inline void vv_buffer_append_int(vv_buffer *buffer, int64_t value) {
  enum { LONGEST = 20 };
  char digits[2 * LONGEST] = {0}, *first = digits + LONGEST;
  uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
  for (; rest >= 100; rest /= 100) {
    unsigned pair = rest % 100;
    *--first = (char)('0' + pair % 10);
    *--first = (char)('0' + pair / 10);
  }
  *--first = (char)('0' + rest % 10);
  if (rest >= 10) *--first = (char)('0' + rest / 10);
  if (value < 0) *--first = '-';
  // A copy of fixed size needs no call.
  vv_vec_reserve(buffer, LONGEST);
  memcpy(buffer->items + buffer->count, first, LONGEST);
  buffer->count += digits + LONGEST - first;
}
