#include "sql/source.h"

#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "base/unicode.h"
#include "sql/lexer.h"

// Bytes of the line on each side of the caret.
enum { CONTEXT = 120 };

bool vv_source_check(vv_source source, vv_error *error) {
  vv_text text = source.text;
  const char *cause = vv_is_utf16(text)                    ? "is in UTF-16; save it as UTF-8"
                      : memchr(text.data, '\0', text.size) ? "holds a NUL byte"
                      : text.size >= INT_MAX               ? "is longer than 2 GB"
                                                           : NULL;
  return !cause ||
         vv_fail(error, "%s%sthe SQL %s", source.origin ?: "", source.origin ? ": " : "", cause);
}

// Lines end in a line feed alone, so that strings and column names do not depend on the editor.
// Outside quotes, the no-break spaces of text from a web page are spaces.
static char *copy_part(char *to, vv_text part, bool is_quoted) {
  while (part.size) {
    if (vv_text_consume(&part, "\r\n") || (!is_quoted && vv_text_consume(&part, "\r"))) {
      *to++ = '\n';
    } else if (!is_quoted && vv_text_consume(&part, "\xc2\xa0")) {
      *to++ = ' ';
    } else {
      *to++ = *part.data;
      part = vv_text_skip(part, 1);
    }
  }
  return to;
}

vv_text vv_source_copy(char *to, vv_text text) {
  char *end = to;
  for (vv_text rest = vv_without_bom(text); rest.size;) {
    const char *blanks = rest.data;
    vv_text token = vv_sql_take_token(&rest);
    end = copy_part(end, vv_text_between(blanks, token.data), false);
    end = copy_part(end, token, !vv_sql_is_word(token));
  }
  *end = '\0';
  return vv_text_between(to, end);
}

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// Tabs would put the caret out of line, and control characters must not reach a terminal.
static void copy_flat(char *to, vv_text text) {
  for (size_t i = 0; i < text.size; i++) to[i] = (uint8_t)text.data[i] < ' ' ? ' ' : text.data[i];
  to[text.size] = '\0';
}

vv_place vv_source_place(vv_source source, const char *place) {
  const char *start = source.text.data;
  size_t line = 1, column = 1;
  for (const char *at = start; at < place; at++) {
    column += !continues_character(*at);
    if (*at == '\n') line++, column = 1, start = at + 1;
  }
  bool clipped = place - start > CONTEXT;
  if (clipped) start = place - CONTEXT;
  while (start < place && continues_character(*start)) start++;
  size_t after = VV_MIN(strcspn(place, "\r\n"), CONTEXT);
  while (after && continues_character(place[after])) after--;

  char shown[2 * CONTEXT + 1];
  copy_flat(shown, vv_text_between(start, place + after));
  size_t indent = vv_display_width((vv_text){shown, place - start}) + (clipped ? 3 : 0);
  vv_place result;
  snprintf(result.name, sizeof result.name, "%.180s:%zu:%zu", source.origin ?: "SQL", line, column);
  snprintf(result.excerpt, sizeof result.excerpt, "  %s%s\n  %*s^", clipped ? "..." : "", shown,
           (int)indent, "");
  return result;
}
