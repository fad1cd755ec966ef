#include <math.h>

#include "base/duration.h"
#include "base/json_writer.h"
#include "base/unicode.h"
#include "support/unit_test.h"

TEST(durations_parse_exactly) {
  static const struct {
    const char *text;
    int64_t ns;
  } CASES[] = {{"0", 0},
               {"10ms", 10000000},
               {" 1.5 S ", 1500000000},
               {"250\xc2\xb5s", 250000},
               {".5us", 500},
               {"2m", 120000000000},
               {"7ns", 7}};
  for (size_t i = 0; i < VV_LENGTH(CASES); i++) {
    int64_t ns = -1;
    assert_true(vv_parse_duration(vv_text_of(CASES[i].text), &ns, &(vv_error){0}));
    assert_int_equal(ns, CASES[i].ns);
  }
  static const char *const BAD[] = {"", "10", "ms", "-1ms", "1.2.3s", "5 parsecs", "9999999999h"};
  for (size_t i = 0; i < VV_LENGTH(BAD); i++) {
    assert_false(vv_parse_duration(vv_text_of(BAD[i]), &(int64_t){0}, &(vv_error){0}));
  }
}

TEST(durations_never_round_up_past_their_unit) {
  assert_string_equal(vv_format_duration(999).text, "999 ns");
  assert_string_equal(vv_format_duration(999960).text, "1.0 ms");
  assert_string_equal(vv_format_duration(-156456000).text, "-156.5 ms");
  assert_string_equal(vv_format_duration(9999960000).text, "10.00 s");
}

TEST(json_nests_and_escapes) {
  vv_buffer out = {0};
  vv_json json = {.out = &out, .indent_depth = 1};
  vv_json_begin_object(&json, NULL);
  vv_json_begin_array(&json, "a");
  vv_json_int(&json, NULL, INT64_MIN);
  vv_json_real(&json, NULL, 0.1);
  vv_json_real(&json, NULL, NAN);
  vv_json_end_array(&json);
  vv_json_text(&json, "b", (vv_text){"\"\\\0\xff\xc3\xa9\xed\xa0\x80", 9});
  vv_json_end_object(&json);
  assert_string_equal(vv_buffer_string(&out),
                      "{\n  \"a\": [-9223372036854775808, 0.1, null],\n"
                      "  \"b\": \"\\\"\\\\\\u0000\\ufffd\xc3\xa9\\ufffd\\ufffd\\ufffd\"\n}");
  vv_vec_free(&out);
}

TEST(printable_text_spells_out_controls) {
  vv_buffer out = {0};
  vv_append_printable(&out, vv_text_of("\x1b[2J\xc2\x9b\x9b\xe2\x80\xa8\xe4\xb8\xad"));
  assert_string_equal(vv_buffer_string(&out), "\\x1b[2J\\x9b\\x9b\\u2028\xe4\xb8\xad");
  assert_int_equal(vv_display_width(vv_buffer_text(&out)), 23);
  vv_vec_free(&out);
}
