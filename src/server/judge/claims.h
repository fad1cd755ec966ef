// What a package says of itself, in its metadata and events. It is well formed, and no more.
#pragma once

#include "analysis/thread_slices.h"
#include "base/json_reader.h"
#include "server/judge/unpack.h"

// Texts that are absent are NULL, and numbers 0. Times are CLOCK_BOOTTIME.
typedef struct {
  json_t *metadata;  // the fields that this version knows; it holds the texts
  const char *package_id, *device_id, *package_name, *trace_preset, *trigger, *trigger_reason;
  const char *app_version, *page, *action, *scenario_id, *session_id, *action_id;
  const char *device_model, *thermal_state;
  int64_t schema_version, pid, history_shortfall_ns, trigger_elapsed_realtime_ns;
  int64_t window_start_elapsed_realtime_ns, window_end_elapsed_realtime_ns;
  int64_t trace_start_elapsed_realtime_ns, trace_end_elapsed_realtime_ns;
  double refresh_rate_hz;
  bool redacted;
  VV_VEC(vv_window) slow_frames;
} vv_claims;

// Needs a vv_guard. Free `claims` even if it fails.
bool vv_claims_read(const vv_unpacked *package, vv_claims *claims, vv_error *error);
void vv_claims_free(vv_claims *claims);
