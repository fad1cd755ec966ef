#include "server/judge/claims.h"

#include "field/spool.h"
#include "wire/field_protocol.h"

enum {
  METADATA_VERSION = 3,
  LABEL = VV_FIELD_MAX_LABEL,
  MAX_JSON = 64 << 10,  // of the metadata, and of one event
  MAX_EVENTS = 2048,
};

// Small enough that times can be added and shifted to the trace's clock.
#define MAX_TIME (VV_MAX_TIME / 4)

static const vv_member METADATA[] = {
    VV_REQUIRED(vv_claims, schema_version, INT, INT32_MAX),
    VV_REQUIRED(vv_claims, package_id, TEXT, LABEL),
    VV_REQUIRED(vv_claims, device_id, TEXT, LABEL),
    VV_REQUIRED(vv_claims, package_name, TEXT, LABEL),
    VV_REQUIRED(vv_claims, trace_preset, TEXT, LABEL),
    VV_REQUIRED(vv_claims, trigger, TEXT, LABEL),
    VV_REQUIRED(vv_claims, trigger_elapsed_realtime_ns, INT, MAX_TIME),
    VV_OPTIONAL(vv_claims, trigger_reason, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, app_version, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, page, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, action, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, scenario_id, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, session_id, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, action_id, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, device_model, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, thermal_state, TEXT, LABEL),
    VV_OPTIONAL(vv_claims, refresh_rate_hz, REAL, 10000),
    VV_OPTIONAL(vv_claims, redacted, BOOL, 0),
    VV_OPTIONAL(vv_claims, pid, INT, UINT32_MAX),
    VV_OPTIONAL(vv_claims, history_shortfall_ns, INT, MAX_TIME),
    VV_OPTIONAL(vv_claims, window_start_elapsed_realtime_ns, INT, MAX_TIME),
    VV_OPTIONAL(vv_claims, window_end_elapsed_realtime_ns, INT, MAX_TIME),
    VV_OPTIONAL(vv_claims, trace_start_elapsed_realtime_ns, INT, MAX_TIME),
    VV_OPTIONAL(vv_claims, trace_end_elapsed_realtime_ns, INT, MAX_TIME),
    {0},
};

static json_t *parse(vv_text text, vv_error *error) {
  if (text.size <= MAX_JSON) return vv_json_parse(text, error);
  vv_fail(error, "it is larger than %d KB", MAX_JSON >> 10);
  return NULL;
}

// Devices are updated before servers are, so a field that is not known is dropped, not refused.
static void drop_unknown_fields(json_t *metadata) {
  const char *key;
  json_t *value;
  void *next;
  json_object_foreach_safe(metadata, next, key, value) {
    const vv_member *member = METADATA;
    while (member->name && strcmp(member->name, key) != 0) member++;
    if (!member->name) json_object_del(metadata, key);
  }
}

static bool check_id(const char *field, const char *id, vv_error *error) {
  return vv_is_id(id) || vv_fail(error, "%s must be %d lower-case hex digits", field, VV_ID_DIGITS);
}

static bool read_metadata(vv_text text, vv_claims *claims, vv_error *error) {
  if (!(claims->metadata = parse(text, error))) return false;
  if (json_integer_value(json_object_get(claims->metadata, "schema_version")) != METADATA_VERSION) {
    return vv_fail(error, "schema_version must be %d", METADATA_VERSION);
  }
  drop_unknown_fields(claims->metadata);
  return vv_schema_read(claims->metadata, NULL, METADATA, claims, error) &&
         check_id("package_id", claims->package_id, error) &&
         check_id("device_id", claims->device_id, error);
}

static bool read_time(const json_t *event, const char *key, int64_t *time, vv_error *error) {
  const json_t *value = json_object_get(event, key);
  *time = json_integer_value(value);
  return (json_is_integer(value) && *time >= 0) ||
         vv_fail(error, "%s must be a count of nanoseconds", key);
}

static bool read_event(vv_text line, vv_claims *claims, vv_error *error) {
  json_t *event = parse(line, error);
  if (!event) return false;
  bool is_frame = !strcmp(json_string_value(json_object_get(event, "event")) ?: "", "jank_frame");
  int64_t start = 0, duration = 0;
  bool is_read = read_time(event, "elapsed_realtime_ns", &start, error) &&
                 (!is_frame || read_time(event, "duration_ns", &duration, error));
  json_decref(event);
  if (is_read && duration && VV_MAX(start, duration) <= MAX_TIME) {
    vv_vec_push(&claims->slow_frames, (vv_window){start, start + duration});
  }
  return is_read;
}

static bool read_events(vv_text rest, vv_claims *claims, vv_error *error) {
  for (int number = 1; rest.size; number++) {
    if (number > MAX_EVENTS) return vv_fail(error, "it has more than %d lines", MAX_EVENTS);
    vv_text line = vv_text_trim(vv_text_split(&rest, '\n'));
    if (line.size && !read_event(line, claims, error)) {
      return vv_fail(error, "event %d: %s", number, error->message);
    }
  }
  return true;
}

bool vv_claims_read(const vv_unpacked *package, vv_claims *claims, vv_error *error) {
  if (!package->sizes[VV_FILE_METADATA]) return vv_fail(error, VV_METADATA_FILE " is missing");
  if (!package->sizes[VV_FILE_TRACE]) return vv_fail(error, VV_TRACE_FILE " is missing");
  if (!read_metadata(vv_buffer_text(&package->files[VV_FILE_METADATA]), claims, error)) {
    return vv_fail(error, VV_METADATA_FILE ": %s", error->message);
  }
  return read_events(vv_buffer_text(&package->files[VV_FILE_EVENTS]), claims, error) ||
         vv_fail(error, VV_EVENTS_FILE ": %s", error->message);
}

void vv_claims_free(vv_claims *claims) {
  json_decref(claims->metadata);
  vv_vec_free(&claims->slow_frames);
}
