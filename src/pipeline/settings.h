// Pipeline and budget files. They are protobuf text, like a TraceConfig, and share its parser.
#pragma once

#include "base/error.h"
#include "wire/proto_writer.h"

// The numbers never leave memory. A Pipeline has the fields of a Variant and of Budgets too.
typedef enum {
  VV_SETTING_budget = 1,
  VV_SETTING_startup_budget,
  VV_SETTING_method,
  VV_SETTING_measure,
  VV_SETTING_max,
  VV_SETTING_max_increase,
  VV_SETTING_min_effect,
  VV_SETTING_base,
  VV_SETTING_test,
  VV_SETTING_directory,
  VV_SETTING_build,
  VV_SETTING_instrument,
  VV_SETTING_before_run,
  VV_SETTING_run,
  VV_SETTING_apk,
  VV_SETTING_process,
  VV_SETTING_input,
  VV_SETTING_output,
  VV_SETTING_rules,
  VV_SETTING_runs,
  VV_SETTING_warmups,
  VV_SETTING_retries,
  VV_SETTING_timeout,
  VV_SETTING_build_timeout,
  VV_SETTING_config,
  VV_SETTING_duration,
  VV_SETTING_adb,
  VV_SETTING_package,
  VV_SETTING_activity,
  VV_SETTING_serial,
  VV_SETTING_COUNT
} vv_setting;

// Appends the file in binary. `root` is "Pipeline" or "Budgets".
bool vv_settings_load(const char *path, const char *root, vv_proto_writer *binary, vv_error *error);

// Puts the file's name before the error, and keeps what that quotes of the file on one line.
bool vv_settings_fail(const char *path, vv_error *error);
