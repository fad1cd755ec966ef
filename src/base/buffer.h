// Growable bytes. All zeros is an empty buffer; release it with vv_vec_free.
#pragma once

#include "base/text.h"
#include "base/vec.h"

typedef VV_VEC(char) vv_buffer;

VV_INLINE void vv_buffer_append(vv_buffer *buffer, vv_text text) {
  if (!text.size) return;
  vv_vec_reserve(buffer, text.size);
  memcpy(buffer->items + buffer->count, text.data, text.size);
  buffer->count += text.size;
}

void vv_buffer_printf(vv_buffer *buffer, const char *format, ...) VV_PRINTF(2);

VV_INLINE vv_text vv_buffer_text(const vv_buffer *buffer) {
  return (vv_text){buffer->items ? buffer->items : "", buffer->count};
}

// The bytes with a NUL after them, which is not counted.
char *vv_buffer_string(vv_buffer *buffer);
