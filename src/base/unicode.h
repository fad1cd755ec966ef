// Names in a trace can hold any bytes. These make them fit to show.
#pragma once

#include "base/buffer.h"
#include "base/utf8.h"

// Whether a terminal would act on the character: C0, C1, line breaks and changes of direction.
VV_INLINE bool vv_is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// Appends the text with control characters and stray bytes spelled out, as in \x1b.
void vv_append_printable(vv_buffer *out, vv_text text);

// The columns that printable text takes in a terminal, whatever the locale.
size_t vv_display_width(vv_text text);
