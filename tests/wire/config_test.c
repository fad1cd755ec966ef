#include "support/unit_test.h"
#include "wire/config_catalog.h"

static const vv_config_schema SDK = {.tables = {vv_sdk_config_names}};

// The SDK refuses a name that is close to one of its own, which must never be a real one.
TEST(the_sdk_takes_no_real_name_for_a_misspelling) {
  int checked = 0;
  for (const vv_config_name *const *table = vv_config_catalog.tables + 1; *table; table++) {
    for (const vv_config_name *row = *table; row->owner; row++) {
      size_t distance;
      if (!vv_config_nearest_name(&SDK, row->owner, vv_text_of(row->name), &distance)) continue;
      assert_true(distance > 2);
      checked++;
    }
  }
  assert_true(checked > 50);
}

TEST(mangled_text_gives_an_error_or_well_formed_bytes) {
  static const char ORIGINAL[] =
      "buffers: [{size_kb: 0x40}, <size_kb: 010>] # note\n data_sources { config { name: 'a\\x41"
      "\\u00e9' \"b\" ftrace_config { atrace_apps: ['x', 'y'] } } } trigger_config { "
      "trigger_mode: STOP_TRACING triggers { skip_probability: 1e-1f } }";
  static const char BYTES[] = "{}<>[]:,;#'\"\\ \n0x-.u\xc2";
  uint64_t seed = 1;
  int parsed = 0;
  for (int round = 0; round < 3000; round++) {
    size_t size = round % 4 ? sizeof ORIGINAL - 1 : 1 + random_below(&seed, sizeof ORIGINAL - 1);
    char text[size];
    memcpy(text, ORIGINAL, size);
    text[random_below(&seed, size)] = BYTES[random_below(&seed, sizeof BYTES - 1)];
    vv_proto_writer binary = {0};
    vv_error error;
    if (vv_config_parse((vv_text){text, size}, "in", round % 2 ? &SDK : &vv_config_catalog,
                        &(vv_warnings){0}, &binary, &error)) {
      assert_true(vv_config_check_served(vv_proto_written(&binary), &(vv_warnings){0}, &error));
      parsed++;
    } else {
      assert_memory_equal(error.message, "in:", 3);
    }
    vv_proto_free(&binary);
  }
  assert_in_range(parsed, 100, 2500);
}
