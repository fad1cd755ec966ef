// An R8 mapping, then a NUL, then the names of slices, one on a line.
#include "fuzz/fuzzer.h"
#include "rewrite/java_names.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  vv_text names = {(const char *)bytes, size}, text = vv_text_split(&names, '\0');
  vv_mapping mapping = {0};
  vv_java_renamer renamer = {.mapping = &mapping};
  vv_error error = {{0}};
  if (vv_mapping_open(&mapping, path_holding(text), &error)) {
    while (names.size) {
      vv_text name = vv_text_split(&names, '\n');
      vv_rename_java(&renamer, name, true);
      vv_rename_java(&renamer, name, false);
    }
    if (mapping.has_failed) require_cause(&mapping.failure);
  } else {
    require_cause(&error);
  }
  vv_java_renamer_free(&renamer);
  vv_mapping_free(&mapping);
  return 0;
}
