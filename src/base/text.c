#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *vv_text_find(vv_text text, const char *needle) {
  return text.size ? memmem(text.data, text.size, needle, strlen(needle)) : NULL;
}

vv_text vv_text_trim(vv_text text) {
  while (text.size && vv_is_space(*text.data)) text = vv_text_skip(text, 1);
  while (text.size && vv_is_space(text.data[text.size - 1])) text.size--;
  return text;
}

bool vv_text_to_hex(vv_text text, uint64_t *value) {
  if (!vv_text_consume(&text, "0x")) vv_text_consume(&text, "0X");
  uint64_t parsed = 0;
  for (size_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    unsigned letter = (unsigned)(c | 0x20) - 'a';
    if ((!vv_is_digit(c) && letter > 5) || parsed >> 60) return false;
    parsed = parsed << 4 | (vv_is_digit(c) ? (unsigned)(c - '0') : letter + 10);
  }
  if (text.size) *value = parsed;
  return text.size > 0;
}

// digits × 10^exponent. Digits past the nineteenth are dropped.
typedef struct {
  uint64_t digits;
  int64_t exponent;
  bool negative, truncated;
} decimal;

static bool parse_decimal(vv_text text, decimal *number) {
  *number = (decimal){.negative = vv_text_consume(&text, "-")};
  if (!number->negative) vv_text_consume(&text, "+");
  bool after_point = false, any_digit = false;
  for (; text.size; text = vv_text_skip(text, 1)) {
    char c = *text.data;
    if (c == '.' && !after_point) {
      after_point = true;
      continue;
    }
    if (!vv_is_digit(c)) break;
    any_digit = true;
    if (number->digits < 1000000000000000000u) {
      number->digits = number->digits * 10 + (uint64_t)(c - '0');
      number->exponent -= after_point;
    } else {
      number->truncated = true;
      number->exponent += !after_point;
    }
  }
  if (!text.size) return any_digit;
  int64_t exponent;
  if ((*text.data | 0x20) != 'e' || !vv_text_to_int(vv_text_skip(text, 1), &exponent)) return false;
  number->exponent += VV_MAX(VV_MIN(exponent, 100000), -100000);
  return any_digit;
}

static const uint64_t POWERS_OF_TEN[] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
};
static const int64_t LARGEST_POWER = VV_LENGTH(POWERS_OF_TEN) - 1;

bool vv_text_to_real(vv_text text, double *value) {
  decimal number;
  if (!parse_decimal(text, &number)) return false;
  // Both operands are exact doubles here, so one division rounds correctly.
  if (!number.truncated && number.digits < 1ull << 53 && number.exponent <= 0 &&
      number.exponent >= -LARGEST_POWER) {
    double magnitude = (double)number.digits / (double)POWERS_OF_TEN[-number.exponent];
    *value = number.negative ? -magnitude : magnitude;
    return true;
  }
  // Without a decimal point, strtod reads the same in every locale.
  char plain[48];
  snprintf(plain, sizeof plain, "%s%" PRIu64 "e%" PRId64, number.negative ? "-" : "", number.digits,
           number.exponent);
  *value = strtod(plain, NULL);
  return true;
}

bool vv_text_to_scaled(vv_text text, int scale, int64_t *value) {
  decimal number;
  if (!parse_decimal(text, &number)) return false;
  int64_t exponent = number.exponent + scale;
  uint64_t magnitude = number.digits;
  if (!magnitude || exponent < -LARGEST_POWER) {
    magnitude = 0;
  } else if (exponent < 0) {
    uint64_t divisor = POWERS_OF_TEN[-exponent];
    magnitude = magnitude / divisor + (magnitude % divisor >= divisor / 2);
  } else if (exponent > LARGEST_POWER ||
             __builtin_mul_overflow(magnitude, POWERS_OF_TEN[exponent], &magnitude)) {
    return false;
  }
  if (magnitude > INT64_MAX) return false;
  *value = number.negative ? -(int64_t)magnitude : (int64_t)magnitude;
  return true;
}
