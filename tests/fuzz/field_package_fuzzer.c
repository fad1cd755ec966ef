// A field package: its tar in zstd, or the bare tar, since damage to zstd rarely gets any further.

#include <zstd.h>

#include "base/hash.h"
#include "base/json_reader.h"
#include "compare/saved.h"
#include "fuzz/fuzzer.h"
#include "server/judge/judge.h"
#include "server/packages/hooks.h"

enum { MOST_UNPACKED_BYTES = 4 << 20 };

static void check_json(vv_text text) {
  json_t *object = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
  REQUIRE(object);
  json_decref(object);
}

static void compare_with_itself(vv_text run) {
  const vv_saved_run runs[] = {{"base", VV_BASE, run}, {"test", VV_TEST, run}};
  vv_error error;
  vv_comparison *comparison =
      vv_compare_saved(runs, VV_LENGTH(runs), &(vv_compare_options)VV_COMPARE_DEFAULTS, &error);
  REQUIRE(comparison && comparison->verdict != VV_REGRESSION);
  vv_comparison_free(comparison);
}

static void judge(vv_text archive) {
  vv_error error = {{0}};
  vv_buffer verdict = {0};
  if (vv_package_screen(archive, MOST_UNPACKED_BYTES, &(vv_package_facts){0}, &error) &&
      vv_package_judge(&archive, 1, &verdict, &error)) {
    const vv_verdict_parts parts = vv_verdict_split(vv_buffer_text(&verdict));
    check_json(parts.incident);
    check_json(parts.detail);
    compare_with_itself(parts.run);
  } else {
    require_cause(&error);
  }
  vv_vec_free(&verdict);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (size >= sizeof(uint32_t) && vv_load32(bytes) == ZSTD_MAGICNUMBER) {
    judge((vv_text){(const char *)bytes, size});
    return 0;
  }
  char *packed = malloc(ZSTD_compressBound(size));
  judge((vv_text){packed, ZSTD_compress(packed, ZSTD_compressBound(size), bytes, size, 1)});
  free(packed);
  return 0;
}
