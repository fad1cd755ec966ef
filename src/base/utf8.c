#include "base/utf8.h"

uint32_t vv_utf8_consume_multibyte(vv_text *text) {
  static const uint32_t LEAST[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  const uint8_t *bytes = (const uint8_t *)text->data;
  size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
  bool valid = bytes[0] >= 0xc0 && bytes[0] < 0xf8 && size <= text->size;
  uint32_t code = bytes[0] & 0x7fu >> size;
  for (size_t i = 1; valid && i < size; i++) {
    valid = (bytes[i] & 0xc0) == 0x80;
    code = code << 6 | (bytes[i] & 0x3f);
  }
  valid = valid && code >= LEAST[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  *text = vv_text_skip(*text, valid ? size : 1);
  return valid ? code : VV_REPLACEMENT_CHARACTER;
}

bool vv_is_utf8(vv_text text) {
  while (text.size) {
    size_t before = text.size;
    if (vv_utf8_consume(&text) == VV_REPLACEMENT_CHARACTER && text.size == before - 1) return false;
  }
  return true;
}
