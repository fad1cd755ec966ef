#include "base/unicode.h"

void vv_append_printable(vv_buffer *out, vv_text text) {
  const char *unwritten = text.data;
  while (text.size) {
    const char *start = text.data;
    uint32_t code = vv_utf8_consume(&text);
    bool stray = code == VV_REPLACEMENT_CHARACTER && text.data == start + 1;
    if (!stray && !vv_is_control(code)) continue;
    if (stray) code = (uint8_t)*start;
    vv_buffer_append(out, vv_text_between(unwritten, start));
    vv_buffer_printf(out, code > 0xff ? "\\u%04x" : "\\x%02x", code);
    unwritten = text.data;
  }
  vv_buffer_append(out, vv_text_between(unwritten, text.data));
}

// The main blocks of combining and of wide characters. wcwidth would need a process-wide locale.
static size_t width_of(uint32_t code) {
  static const struct {
    uint32_t first, last, width;
  } RANGES[] = {
      {0x300, 0x36f, 0},   {0x1100, 0x115f, 2}, {0x200b, 0x200f, 0},   {0x2e80, 0xa4cf, 2},
      {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
      {0xff00, 0xff60, 2}, {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
  };
  for (size_t i = 0; i < VV_LENGTH(RANGES) && code >= RANGES[i].first; i++) {
    if (code <= RANGES[i].last) return RANGES[i].width;
  }
  return 1;
}

size_t vv_display_width(vv_text text) {
  size_t width = 0;
  while (text.size) width += width_of(vv_utf8_consume(&text));
  return width;
}
