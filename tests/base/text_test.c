#include "base/text.h"

#include <stdlib.h>

#include "support/unit_test.h"

static int64_t scaled(const char *text, int scale) {
  int64_t value = 0;
  assert_true(vv_text_to_scaled(vv_text_of(text), scale, &value));
  return value;
}

TEST(scaled_decimals_are_exact) {
  assert_int_equal(scaled("1.6921085481321545e+15", 3), 1692108548132154500);
  assert_int_equal(scaled("1695835535123456.789", 3), 1695835535123456789);
  assert_int_equal(scaled("-0.0015", 3), -2);
  assert_int_equal(scaled("246.", 3), 246000);
  assert_int_equal(scaled("050", 0), 50);
  assert_int_equal(scaled("1e-400", 3), 0);
  assert_int_equal(scaled("0.30000000000000004441", 9), 300000000);
}

TEST(what_is_not_a_number_or_does_not_fit_is_refused) {
  const char *bad[] = {"", "-", ".", "1e", "1.2.3", "12x", "1e19", "9223372036854775808"};
  for (size_t i = 0; i < VV_LENGTH(bad); i++) {
    int64_t value;
    assert_false(vv_text_to_scaled(vv_text_of(bad[i]), 0, &value));
    assert_false(vv_text_to_int(vv_text_of(bad[i]), &value));
  }
}

TEST(integers_reach_both_extremes) {
  int64_t value;
  assert_true(vv_text_to_int(vv_text_of("-9223372036854775808"), &value) && value == INT64_MIN);
  assert_true(vv_text_to_int(vv_text_of("9223372036854775807"), &value) && value == INT64_MAX);
  uint64_t bits;
  assert_true(vv_text_to_hex(vv_text_of("0xFFFFffffFFFFffff"), &bits) && bits == UINT64_MAX);
  assert_false(vv_text_to_hex(vv_text_of("10000000000000000"), &bits));
}

TEST(reals_equal_those_of_strtod) {
  const char *cases[] = {"0.1", "-2.5e3", "123456789.125", "1e-300", "3.141592653589793", "7"};
  for (size_t i = 0; i < VV_LENGTH(cases); i++) {
    double value;
    assert_true(vv_text_to_real(vv_text_of(cases[i]), &value));
    assert_true(value == strtod(cases[i], NULL));
  }
}
