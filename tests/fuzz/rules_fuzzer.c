// A rules file for native code. Each of its lines also serves as a function's name.
#include "fuzz/fuzzer.h"
#include "probes/native/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  vv_text text = {(const char *)bytes, size};
  vv_rules rules = {0};
  vv_error error = {{0}};
  if (vv_rules_read(&rules, path_holding(text), &error)) {
    while (text.size) vv_rules_select(&rules, vv_text_split(&text, '\n'));
    for (size_t i = 0; i < rules.excluded.count; i++)
      REQUIRE(!vv_rules_select(&rules, rules.excluded.items[i]));
    for (size_t i = 0; i < rules.exact.count; i++)
      REQUIRE(!vv_rules_select(&rules, rules.exact.items[i]));
  } else {
    require_cause(&error);
  }
  free(rules.text);
  free(rules.included.items);
  free(rules.excluded.items);
  free(rules.exact.items);
  return 0;
}
