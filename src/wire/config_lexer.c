#include "wire/config_lexer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

bool vv_config_fail_at(const vv_config_lexer *lexer, const char *place, const char *format, ...) {
  size_t line = 1, column = 1;
  for (const char *at = lexer->all.data; at < place; at++) {
    bool ends_line = *at == '\n' || (*at == '\r' && (at + 1 == place || at[1] != '\n'));
    line += ends_line;
    column = ends_line ? 1 : column + !continues_character(*at);
  }
  vv_error cause;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause.message, sizeof cause.message, format, arguments);
  va_end(arguments);
  return vv_fail(lexer->error, "%s:%zu:%zu: %s", lexer->origin, line, column, cause.message);
}

int vv_config_peek(vv_config_lexer *lexer) {
  for (bool in_comment = false; lexer->rest.size;) {
    char next = *lexer->rest.data;
    in_comment = next == '#' || (in_comment && next != '\n' && next != '\r');
    // Text copied from a web page has no-break spaces.
    if (vv_text_consume(&lexer->rest, "\xc2\xa0")) continue;
    if (!in_comment && !vv_is_space(next)) return (unsigned char)next;
    lexer->rest = vv_text_skip(lexer->rest, 1);
  }
  return -1;
}

bool vv_config_take(vv_config_lexer *lexer, char symbol) {
  if (vv_config_peek(lexer) != symbol) return false;
  lexer->rest = vv_text_skip(lexer->rest, 1);
  return true;
}

static bool is_in_word(char c) {
  return vv_is_digit(c) || (unsigned)((c | 0x20) - 'a') < 26 || (c && strchr("_.+-", c));
}

vv_text vv_config_take_word(vv_config_lexer *lexer) {
  vv_config_peek(lexer);
  vv_text word = {lexer->rest.data, 0};
  while (word.size < lexer->rest.size && is_in_word(word.data[word.size])) word.size++;
  lexer->rest = vv_text_skip(lexer->rest, word.size);
  return word;
}

bool vv_config_expected(vv_config_lexer *lexer, const char *wanted) {
  int next = vv_config_peek(lexer);
  vv_text rest = lexer->rest, found = vv_config_take_word(lexer);
  if (next < 0) return vv_config_fail_at(lexer, rest.data, "expected %s, found the end", wanted);
  if (!found.size) {
    found.size = 1;
    while (found.size < rest.size && continues_character(rest.data[found.size])) found.size++;
  }
  found.size = VV_MIN(found.size, 80);
  return vv_config_fail_at(lexer, rest.data, "expected %s, found '%.*s'", wanted,
                           VV_TEXT_ARGS(found));
}

// Takes up to `most` digits, and returns how many.
static size_t take_digits(vv_text *text, uint32_t base, size_t most, uint32_t *value) {
  size_t count = 0;
  *value = 0;
  for (uint64_t digit; count < most && text->size; count++, *text = vv_text_skip(*text, 1)) {
    if (!vv_text_to_hex((vv_text){text->data, 1}, &digit) || digit >= base) break;
    *value = *value * base + (uint32_t)digit;
  }
  return count;
}

static void put_byte(vv_proto_writer *bytes, uint32_t value) {
  vv_put_raw(bytes, &(uint8_t){(uint8_t)value}, 1);
}

static void put_utf8(vv_proto_writer *bytes, uint32_t code) {
  int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  put_byte(bytes, following ? 0xff80u >> following | code >> 6 * following : code);
  while (following--) put_byte(bytes, 0x80 | (code >> 6 * following & 0x3f));
}

// The text starts just after the backslash.
static bool take_escape(vv_text *text, vv_proto_writer *bytes) {
  static const char LETTERS[] = "abfnrtv\\'\"?", MEANINGS[] = "\a\b\f\n\r\t\v\\'\"?";
  uint32_t code;
  if (take_digits(text, 8, 3, &code)) {
    put_byte(bytes, code);
    return code < 256;
  }
  if (!text->size) return false;
  char letter = *text->data;
  *text = vv_text_skip(*text, 1);
  if (letter == 'u' || letter == 'U') {
    size_t digits = letter == 'u' ? 4 : 8;
    if (take_digits(text, 16, digits, &code) < digits || code > 0x10ffff) return false;
    put_utf8(bytes, code);
  } else if (letter == 'x') {
    if (!take_digits(text, 16, 2, &code)) return false;
    put_byte(bytes, code);
  } else {
    const char *known = memchr(LETTERS, letter, sizeof LETTERS - 1);
    if (!known) return false;
    put_byte(bytes, (uint32_t)MEANINGS[known - LETTERS]);
  }
  return true;
}

static bool take_quoted(vv_config_lexer *lexer, vv_proto_writer *bytes) {
  vv_text *rest = &lexer->rest;
  const char *opening = rest->data;
  for (*rest = vv_text_skip(*rest, 1); rest->size && *rest->data != '\n';) {
    const char *at = rest->data;
    *rest = vv_text_skip(*rest, 1);
    if (*at == *opening) {
      return vv_is_utf8(vv_text_between(opening, at)) ||
             vv_config_fail_at(lexer, opening, VV_NOT_UTF8);
    }
    if (*at != '\\') {
      vv_put_raw(bytes, at, 1);
    } else if (!take_escape(rest, bytes)) {
      return vv_config_fail_at(lexer, at, "not an escape; a backslash is written \\\\");
    }
  }
  return vv_config_fail_at(lexer, opening, "this string is not closed on its line");
}

static bool at_string(vv_config_lexer *lexer) {
  return vv_config_peek(lexer) == '"' || vv_config_peek(lexer) == '\'';
}

bool vv_config_take_string(vv_config_lexer *lexer, vv_proto_writer *bytes) {
  if (!at_string(lexer)) return vv_config_expected(lexer, "a string in straight quotes");
  while (at_string(lexer)) {
    if (!take_quoted(lexer, bytes)) return false;
  }
  return true;
}
