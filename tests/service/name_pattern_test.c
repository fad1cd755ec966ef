#include "service/name_pattern.h"

#include "support/unit_test.h"

TEST(patterns_mean_what_they_mean_to_perfetto) {
  static const struct {
    const char *pattern, *matching, *other;
  } CASES[] = {
      {"com\\.app:worker\\d+", "com.app:worker12", "com.app:workerd"},
      {"\\w+\\s\\D\\W", "a_1 b.", "a_1 2."},
      {"[\\w\\-.]+", "my-app.v2", "my\\app"},
      {"[^\\d-]+", "app", "a-p"},
      {"com\\.app(?::remote)?", "com.app:remote", "com.app:"},
      {"a.+?b", "a1b2b", "ab"},
      {"[[:upper:]a-c]{2}|x", "Qb", "Qbx"},
  };
  for (size_t i = 0; i < VV_LENGTH(CASES); i++) {
    assert_true(vv_name_pattern_matches(vv_text_of(CASES[i].pattern), CASES[i].matching));
    assert_false(vv_name_pattern_matches(vv_text_of(CASES[i].pattern), CASES[i].other));
  }
}

TEST(patterns_that_posix_would_misread_are_refused) {
  static const char *const PATTERNS[] = {"(?!a).*", "\\x41", "(a)\\1", "[\\D]", "[a", "a\\", "("};
  for (size_t i = 0; i < VV_LENGTH(PATTERNS); i++) {
    assert_false(vv_name_pattern_check(vv_text_of(PATTERNS[i]), &(vv_error){0}));
  }
}

TEST(patterns_that_would_take_gigabytes_are_refused) {
  vv_error error;
  assert_true(vv_name_pattern_check(vv_text_of("([a-z]+\\.)+app(:\\w{1,64}){0,3}"), &error));
  assert_false(vv_name_pattern_check(vv_text_of("((a{1,100}){1,100}){1,100}"), &error));
  assert_false(vv_name_pattern_check(vv_text_of("a++++++++++++++++++++++++"), &error));
}
