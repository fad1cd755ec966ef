#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void vv_buffer_printf(vv_buffer *buffer, const char *format, ...) {
  for (size_t needed = 64;;) {
    vv_vec_reserve(buffer, needed + 1);
    size_t room = buffer->capacity - buffer->count;
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(buffer->items + buffer->count, room, format, arguments);
    va_end(arguments);
    if (size < 0) vv_out_of_memory();
    needed = (size_t)size;
    if (needed < room) {
      buffer->count += needed;
      return;
    }
  }
}

char *vv_buffer_string(vv_buffer *buffer) {
  vv_vec_reserve(buffer, 1);
  buffer->items[buffer->count] = '\0';
  return buffer->items;
}
