// Decodes UTF-8. It allocates nothing, so the SDK can use it too.
#pragma once

#include "base/text.h"

enum { VV_REPLACEMENT_CHARACTER = 0xfffd };

uint32_t vv_utf8_consume_multibyte(vv_text *text);

// Removes the first character of a text that is not empty. A byte that begins no valid character is
// removed alone, and reads as VV_REPLACEMENT_CHARACTER.
VV_INLINE uint32_t vv_utf8_consume(vv_text *text) {
  uint8_t first = (uint8_t)*text->data;
  if (VV_UNLIKELY(first >= 0x80)) return vv_utf8_consume_multibyte(text);
  *text = vv_text_skip(*text, 1);
  return first;
}

// An accent in a file from an older editor is not, and would never match the name that it spells.
bool vv_is_utf8(vv_text text);
#define VV_NOT_UTF8 "this is not UTF-8; save the file as UTF-8"
