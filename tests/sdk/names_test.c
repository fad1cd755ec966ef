#include "sdk/names.h"

#include <stdio.h>

#include "support/unit_test.h"

TEST(names_past_the_limit_share_a_stand_in) {
  vv_name category = vv_names_add(VV_NAME_CATEGORY, 0, "first", NULL), last = 0;
  char text[32];
  int count = 0;
  for (;; count++) {
    snprintf(text, sizeof text, "%d", count);
    vv_name name = vv_names_add(VV_NAME_EVENT, category, text, NULL);
    assert_in_range(name, last + 1, VV_MAX_NAMES - 1);
    last = name;
    if (strcmp(vv_names_text(name), text) != 0) break;
  }
  assert_true(count >= 1000000);
  assert_string_equal(vv_names_text(last), "(too many names)");
  assert_int_equal(vv_names_add(VV_NAME_EVENT, category, "another", NULL), last);

  for (int i = 0; i < 4000; i++) {
    snprintf(text, sizeof text, "category %d", i);
    assert_string_equal(vv_names_text(vv_names_add(VV_NAME_CATEGORY, 0, text, NULL)), text);
  }
  assert_string_equal(vv_names_text(vv_names_add(VV_NAME_EVENT, category, "15000", NULL)), "15000");
}
