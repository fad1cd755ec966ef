// The constrained request that an app submits.
#pragma once

#include "base/json_reader.h"

// The texts and lists lead into `root`. An optional one that is absent is NULL.
typedef struct {
  json_t *root;
  const char *preset, *trigger, *reason;
  const char *scenario_id, *session_id, *action_id, *page, *action, *app_version;
  double refresh_rate_hz;
  int64_t elapsed_realtime_ns;
  json_t *jank_frames, *logs;
} vv_request;

typedef struct {
  int64_t frame_start_elapsed_realtime_ns, duration_ns, expected_duration_ns;
  json_t *states;
} vv_request_frame;

typedef struct {
  int64_t elapsed_realtime_ns;
  const char *level, *tag, *message;
} vv_request_log;

// `now` is of CLOCK_BOOTTIME. Release the request after a failure too.
bool vv_request_parse(vv_request *request, vv_text text, int64_t now, vv_error *error);
void vv_request_free(vv_request *request);

// The items of a request that was parsed.
vv_request_frame vv_request_frame_at(const vv_request *request, size_t index);
vv_request_log vv_request_log_at(const vv_request *request, size_t index);
