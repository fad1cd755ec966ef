#include <stdio.h>

#include "model/args.h"
#include "support/unit_test.h"

TEST(strings_keep_their_number_and_text_as_the_pool_grows) {
  vv_strings strings = {0};
  assert_int_equal(vv_strings_intern(&strings, (vv_text){0}), 0);
  assert_int_equal(vv_strings_intern(&strings, vv_text_of("")), 1);
  for (unsigned i = 0; i < 20000; i++) {
    char name[32];
    snprintf(name, sizeof name, "name %u", i % 10000);
    assert_int_equal(vv_strings_intern(&strings, vv_text_of(name)), i % 10000 + 2);
  }
  assert_string_equal(vv_strings_text(&strings, 2).data, "name 0");
  assert_int_equal(vv_strings_find(&strings, vv_text_of("name 10000")), 0);
  vv_strings_free(&strings);
}

TEST(equal_argument_sets_share_a_number) {
  vv_args args = {0};
  for (int i = 0; i < 2000; i++) {
    vv_arg list[] = {vv_arg_of(1, VV_ARG_INT, i % 1000), vv_arg_of(2, VV_ARG_BOOL, 1)};
    assert_int_equal(vv_args_intern(&args, list, 2), i % 1000 + 1);
  }
  assert_int_equal(vv_args_find(&args, 1000, 1)->integer, 999);
  assert_null(vv_args_find(&args, 1000, 3));
  vv_args_free(&args);
}

TEST(merging_sets_keeps_the_newer_value_of_a_key) {
  for (unsigned size = 2; size <= 200; size *= 10) {
    vv_args args = {0};
    vv_arg older[200], newer[200];
    for (unsigned i = 0; i < size; i++) {
      older[i] = vv_arg_of(1 + i, VV_ARG_INT, 1);
      newer[i] = vv_arg_of(2 + i, VV_ARG_INT, 2);
    }
    vv_arg_set first = vv_args_intern(&args, older, size);
    vv_arg_set both = vv_args_merge(&args, first, vv_args_intern(&args, newer, size));
    assert_int_equal(args.ends[both] - args.ends[both - 1], size + 1);
    assert_int_equal(vv_args_find(&args, both, 1)->integer, 1);
    assert_int_equal(vv_args_find(&args, both, 2)->integer, 2);
    vv_args_free(&args);
  }
}
