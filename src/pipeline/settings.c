#include "pipeline/settings.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/unicode.h"
#include "vivace/compare.h"
#include "wire/config_text.h"

#define FIELD(owner, name, type, type_name, repeated) \
  {owner, #name, type_name, VV_SETTING_##name, VV_CONFIG_TYPE_##type, repeated}
#define TEXT(owner, name) FIELD(owner, name, STRING, "", false)
#define COUNT(owner, name) FIELD(owner, name, UINT32, "", false)
#define MEASURE(name) {"Measure", #name, "", VV_MEASURE_##name, VV_CONFIG_TYPE_ENUM, false}

#define CRITERIA(owner)                                              \
  FIELD(owner, budget, MESSAGE, "Budget", true),                     \
      FIELD(owner, startup_budget, MESSAGE, "StartupBudget", false), \
      FIELD(owner, min_effect, STRING, "", true)
#define VARIANT(owner)                                                                \
  TEXT(owner, directory), FIELD(owner, build, STRING, "", true),                      \
      FIELD(owner, instrument, MESSAGE, "Instrument", true), TEXT(owner, before_run), \
      TEXT(owner, run), TEXT(owner, apk), TEXT(owner, process)

static const vv_config_name NAMES[] = {
    CRITERIA("Budgets"),
    TEXT("Budget", method),
    FIELD("Budget", measure, ENUM, "Measure", false),
    TEXT("Budget", max),
    TEXT("Budget", max_increase),
    TEXT("StartupBudget", max),
    TEXT("StartupBudget", max_increase),
    MEASURE(SELF),
    MEASURE(SELF_CPU),
    MEASURE(WALL),
    MEASURE(CPU),

    CRITERIA("Pipeline"),
    VARIANT("Pipeline"),
    FIELD("Pipeline", base, MESSAGE, "Variant", false),
    FIELD("Pipeline", test, MESSAGE, "Variant", false),
    FIELD("Pipeline", adb, MESSAGE, "Adb", false),
    COUNT("Pipeline", runs),
    COUNT("Pipeline", warmups),
    COUNT("Pipeline", retries),
    TEXT("Pipeline", timeout),
    TEXT("Pipeline", build_timeout),
    TEXT("Pipeline", config),
    TEXT("Pipeline", duration),
    TEXT("Pipeline", output),
    VARIANT("Variant"),
    TEXT("Instrument", input),
    TEXT("Instrument", output),
    TEXT("Instrument", rules),
    TEXT("Adb", package),
    TEXT("Adb", activity),
    TEXT("Adb", serial),
    {0},
};

bool vv_settings_load(const char *path, const char *root, vv_proto_writer *binary,
                      vv_error *error) {
  vv_config_schema schema = {.tables = {NAMES}, .complete = true, .root = root};
  size_t size;
  char *text = vv_file_read(path, VV_MAX_CONFIG_SIZE, &size, error);
  bool parsed = text && vv_config_parse((vv_text){text, size}, path, &schema, &(vv_warnings){0},
                                        binary, error);
  free(text);
  return parsed;
}

bool vv_settings_fail(const char *path, vv_error *error) {
  vv_buffer cause = {0};
  vv_append_printable(&cause, vv_text_of(error->message));
  vv_fail(error, "%s: %s", path, vv_buffer_string(&cause));
  vv_vec_free(&cause);
  return false;
}
