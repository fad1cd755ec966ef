#include "field/request.h"

#include "wire/field_protocol.h"

enum { LABEL = VV_FIELD_MAX_LABEL, MAX_STATES = 16, MAX_MESSAGE = 1024 };

static const int64_t MAX_LEAD_NS = 100e6, MAX_LAG_NS = 60e9;

static const vv_member REQUEST[] = {
    VV_REQUIRED(vv_request, preset, TEXT, LABEL),
    VV_REQUIRED(vv_request, trigger, TEXT, LABEL),
    VV_OPTIONAL(vv_request, reason, TEXT, LABEL),
    VV_OPTIONAL(vv_request, scenario_id, TEXT, LABEL),
    VV_OPTIONAL(vv_request, session_id, TEXT, LABEL),
    VV_OPTIONAL(vv_request, action_id, TEXT, LABEL),
    VV_OPTIONAL(vv_request, page, TEXT, LABEL),
    VV_OPTIONAL(vv_request, action, TEXT, LABEL),
    VV_OPTIONAL(vv_request, app_version, TEXT, LABEL),
    VV_OPTIONAL(vv_request, refresh_rate_hz, REAL, 10000),
    VV_OPTIONAL(vv_request, elapsed_realtime_ns, INT, INT64_MAX),
    VV_OPTIONAL(vv_request, jank_frames, ARRAY, VV_FIELD_MAX_FRAMES),
    VV_OPTIONAL(vv_request, logs, ARRAY, VV_FIELD_MAX_LOG_LINES),
    {0},
};

static const vv_member FRAME[] = {
    VV_REQUIRED(vv_request_frame, frame_start_elapsed_realtime_ns, INT, INT64_MAX),
    VV_REQUIRED(vv_request_frame, duration_ns, INT, INT64_MAX),
    VV_REQUIRED(vv_request_frame, expected_duration_ns, INT, INT64_MAX),
    VV_OPTIONAL(vv_request_frame, states, OBJECT, 0),
    {0},
};

static const vv_member LOG[] = {
    VV_REQUIRED(vv_request_log, elapsed_realtime_ns, INT, INT64_MAX),
    VV_REQUIRED(vv_request_log, level, TEXT, 1),
    VV_OPTIONAL(vv_request_log, tag, TEXT, LABEL),
    VV_OPTIONAL(vv_request_log, message, TEXT, MAX_MESSAGE),
    {0},
};

static bool check_states(json_t *states, vv_error *error) {
  bool are_labels = json_object_size(states) <= MAX_STATES;
  const char *key;
  json_t *value;
  json_object_foreach(states, key, value) {
    are_labels &= json_is_string(value) && json_string_length(value) <= LABEL;
  }
  return are_labels || vv_fail(error, "jank_frames[].states must hold up to %d texts of %d bytes",
                               MAX_STATES, LABEL);
}

static bool check_lists(const vv_request *request, vv_error *error) {
  size_t i;
  json_t *item;
  json_array_foreach(request->jank_frames, i, item) {
    vv_request_frame frame = {0};
    if (!vv_schema_read(item, "jank_frames[]", FRAME, &frame, error) ||
        !check_states(frame.states, error)) {
      return false;
    }
  }
  json_array_foreach(request->logs, i, item) {
    if (!vv_schema_read(item, "logs[]", LOG, &(vv_request_log){0}, error)) return false;
  }
  return true;
}

static bool check_time(int64_t time, int64_t now, vv_error *error) {
  if (time - now <= MAX_LEAD_NS && now - time <= MAX_LAG_NS) return true;
  return vv_fail(error, "elapsed_realtime_ns is %.1f s %s; it must be within the last minute of %s",
                 (double)llabs(time - now) / 1e9, time > now ? "ahead" : "ago", "CLOCK_BOOTTIME");
}

bool vv_request_parse(vv_request *request, vv_text text, int64_t now, vv_error *error) {
  *request = (vv_request){.elapsed_realtime_ns = now};
  if (text.size > VV_FIELD_MAX_REQUEST) {
    return vv_fail(error, "a request may have %d KB at most", VV_FIELD_MAX_REQUEST >> 10);
  }
  return (request->root = vv_json_parse(text, error)) &&
         vv_schema_read(request->root, NULL, REQUEST, request, error) &&
         check_lists(request, error) && check_time(request->elapsed_realtime_ns, now, error);
}

void vv_request_free(vv_request *request) {
  json_decref(request->root);
  *request = (vv_request){0};
}

vv_request_frame vv_request_frame_at(const vv_request *request, size_t index) {
  vv_request_frame frame = {0};
  vv_schema_read(json_array_get(request->jank_frames, index), NULL, FRAME, &frame, &(vv_error){0});
  return frame;
}

vv_request_log vv_request_log_at(const vv_request *request, size_t index) {
  vv_request_log line = {0};
  vv_schema_read(json_array_get(request->logs, index), NULL, LOG, &line, &(vv_error){0});
  return line;
}
