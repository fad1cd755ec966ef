#include "sql/functions/functions.h"

static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
enum { DIGIT_BITS = 6, DIGIT_MASK = (1 << DIGIT_BITS) - 1, GROUP_DIGITS = 4 };

static void encode(sqlite3_context *context, int count, sqlite3_value **values) {
  if (vv_any_is_null(count, values)) return;
  const uint8_t *bytes = sqlite3_value_blob(values[0]);
  size_t size = sqlite3_value_bytes(values[0]);
  sqlite3_str *out = sqlite3_str_new(sqlite3_context_db_handle(context));
  for (size_t bit = 0; bit < 8 * size; bit += DIGIT_BITS) {
    unsigned pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < size ? bytes[bit / 8 + 1] : 0);
    sqlite3_str_appendchar(out, 1, DIGITS[pair >> (16 - DIGIT_BITS - bit % 8) & DIGIT_MASK]);
  }
  sqlite3_str_appendchar(out, -sqlite3_str_length(out) & (GROUP_DIGITS - 1), '=');
  vv_result_built(context, out);
}

// Those of the form for URLs too. Negative for any other character.
static int value_of_digit(char digit) {
  const char *found = memchr(DIGITS,
                             digit == '-'   ? '+'
                             : digit == '_' ? '/'
                                            : digit,
                             sizeof DIGITS - 1);
  return found ? (int)(found - DIGITS) : -1;
}

static void decode(sqlite3_context *context, int count, sqlite3_value **values) {
  if (vv_any_is_null(count, values)) return;
  vv_text text = vv_sql_text(values[0]);
  while (vv_text_ends(text, "=")) text.size--;
  uint8_t *bytes = sqlite3_malloc64(text.size + 1);
  if (!bytes) return sqlite3_result_error_nomem(context);
  size_t size = 0, at = 0;
  unsigned bits = 0, bit_count = 0;
  for (int digit; at < text.size && (digit = value_of_digit(text.data[at])) >= 0; at++) {
    bits = bits << DIGIT_BITS | digit;
    if ((bit_count += DIGIT_BITS) >= 8) bytes[size++] = (uint8_t)(bits >> (bit_count -= 8));
  }
  sqlite3_result_blob64(context, bytes, size, sqlite3_free);
  if (at < text.size || bit_count == DIGIT_BITS) {
    sqlite3_result_error(context, "BASE64_DECODE takes text in base64", -1);
  }
}

const vv_builtin VV_BASE64_FUNCTIONS[] = {
    {"base64_encode", 1, .call = encode},
    {"base64_decode", 1, .call = decode},
    {0},
};
