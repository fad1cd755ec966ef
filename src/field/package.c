#include "field/package.h"

#include <inttypes.h>

#include "field/device.h"
#include "field/log_redaction.h"

enum { METADATA_VERSION = 3, EVENTS_VERSION = 1, LOG_VERSION = 1 };

typedef struct {
  const vv_capture *capture;
  vv_recording_copy recording;
  vv_path *result;
  vv_buffer text;  // of the file that is being written
  vv_ledger ledger;
} packaging;

static json_t *checked(json_t *value) {
  if (!value) vv_out_of_memory();
  return value;
}

static void put(json_t *object, const char *key, json_t *value) {
  if (json_object_set_new(object, key, value)) vv_out_of_memory();
}

// Everything that the app said goes through the allow-list.
static void put_listed(const packaging *self, json_t *object, const char *key, const char *value) {
  if (value && vv_policy_keeps(self->capture->policy, key)) put(object, key, json_string(value));
}

static void put_context(const packaging *self, json_t *object, const vv_request *request) {
  put_listed(self, object, "scenario_id", request->scenario_id);
  put_listed(self, object, "session_id", request->session_id);
  put_listed(self, object, "action_id", request->action_id);
  put_listed(self, object, "page", request->page);
  put_listed(self, object, "action", request->action);
}

static void append_json(packaging *self, json_t *value, bool is_one_line) {
  char *text = vv_json_dump(value, is_one_line);
  if (!text) vv_out_of_memory();
  vv_buffer_append(&self->text, vv_text_of(text));
  free(text);
}

static bool write_text(packaging *self, const char *name, vv_error *error) {
  const vv_text text = vv_buffer_text(&self->text);
  self->text.count = 0;
  return vv_write_durably(vv_path_in(self->capture->draft.folder.text, name).text, text, error);
}

static json_t *metadata(const packaging *self, const vv_trace_span *span) {
  const vv_capture *capture = self->capture;
  const vv_request *request = &capture->request;
  int64_t time = request->elapsed_realtime_ns;
  json_t *object = checked(
      json_pack("{si ss ss ss ss ss sb}", "schema_version", METADATA_VERSION, "package_id",
                capture->draft.id.text, "device_id", capture->device_id.text, "package_name",
                capture->caller->package_name, "trace_preset", request->preset, "trigger",
                request->trigger, "redacted", capture->policy->redact));
  put(object, "pid", json_integer(capture->peer.pid));
  put(object, "trigger_elapsed_realtime_ns", json_integer(time));
  put(object, "window_start_elapsed_realtime_ns", json_integer(capture->from_ns));
  put(object, "window_end_elapsed_realtime_ns", json_integer(capture->to_ns));
  put(object, "trace_start_elapsed_realtime_ns", json_integer(span->start_ns));
  put(object, "trace_end_elapsed_realtime_ns", json_integer(span->end_ns));
  put(object, "history_shortfall_ns", json_integer(time - capture->from_ns - span->history_ns));
  put_listed(self, object, "app_version", capture->app_version);
  put_listed(self, object, "trigger_reason", request->reason);
  put_context(self, object, request);
  const vv_device_model own = vv_linux_device_model(capture->policy->device_root.text);
  const char *model = capture->policy->device_model ?: own.text;
  if (*model) put_listed(self, object, "device_model", model);
  // A throttled device takes no capture, so "warm" is the last five degrees below the limit.
  bool is_warm = capture->device.battery_celsius + 5 > capture->policy->max_temperature_c;
  put_listed(self, object, "thermal_state", is_warm ? "warm" : "normal");
  double rate = request->refresh_rate_hz;
  if (rate > 0 && vv_policy_keeps(capture->policy, "refresh_rate_hz")) {
    put(object, "refresh_rate_hz", rate == (int)rate ? json_integer((int)rate) : json_real(rate));
  }
  return object;
}

static json_t *new_event(const packaging *self, const vv_request *request, const char *kind,
                         int64_t time) {
  json_t *event = checked(json_pack("{si sI ss}", "schema_version", EVENTS_VERSION,
                                    "elapsed_realtime_ns", (json_int_t)time, "event", kind));
  put_context(self, event, request);
  return event;
}

static void append_events(packaging *self, const vv_request *request) {
  for (size_t i = 0; i < json_array_size(request->jank_frames); i++) {
    const vv_request_frame frame = vv_request_frame_at(request, i);
    json_t *event = new_event(self, request, "jank_frame", frame.frame_start_elapsed_realtime_ns);
    json_t *states = checked(json_object()), *value;
    const char *key;
    put(event, "duration_ns", json_integer(frame.duration_ns));
    put(event, "expected_duration_ns", json_integer(frame.expected_duration_ns));
    put(event, "states", states);
    json_object_foreach(frame.states, key, value) {
      put_listed(self, states, key, json_string_value(value));
    }
    append_json(self, event, true);
  }
  json_t *event = new_event(self, request, "trigger", request->elapsed_realtime_ns);
  put(event, "trigger", json_string(request->trigger));
  put_listed(self, event, "trigger_reason", request->reason);
  append_json(self, event, true);
}

// Each request repeats the lines that the last one had.
static void append_log(packaging *self, const vv_request *request, int64_t *from_ns) {
  int64_t next_from_ns = *from_ns;
  for (size_t i = 0; i < json_array_size(request->logs); i++) {
    const vv_request_log line = vv_request_log_at(request, i);
    if (line.elapsed_realtime_ns < *from_ns || line.elapsed_realtime_ns > self->capture->to_ns ||
        !vv_json_lists(self->capture->policy->log_tags, line.tag)) {
      continue;
    }
    next_from_ns = VV_MAX(next_from_ns, line.elapsed_realtime_ns + 1);
    vv_buffer_printf(&self->text, "%" PRId64 " %s %s: ", line.elapsed_realtime_ns, line.level,
                     line.tag);
    vv_redact_log_message(&self->text, vv_text_of(line.message ?: ""));
    vv_vec_push(&self->text, '\n');
  }
  *from_ns = next_from_ns;
}

static bool write_context(packaging *self, const vv_trace_span *span, vv_error *error) {
  const vv_capture *capture = self->capture;
  append_json(self, metadata(self, span), false);
  if (!write_text(self, VV_METADATA_FILE, error)) return false;

  append_events(self, &capture->request);
  for (size_t i = 0; i < capture->merged_count; i++) append_events(self, &capture->merged[i]);
  if (!write_text(self, VV_EVENTS_FILE, error)) return false;

  int64_t from_ns = capture->from_ns;
  vv_buffer_printf(&self->text, "# schema_version %d: elapsed_realtime_ns level tag: message\n",
                   LOG_VERSION);
  append_log(self, &capture->request, &from_ns);
  for (size_t i = 0; i < capture->merged_count; i++)
    append_log(self, &capture->merged[i], &from_ns);
  if (!write_text(self, VV_LOG_FILE, error)) return false;

  vv_buffer_append(&self->text, vv_text_of(capture->preset->text));
  if (!write_text(self, VV_PRESET_FILE, error)) return false;

  append_json(self, vv_upload_policy_json(&capture->policy->upload), false);
  return write_text(self, VV_UPLOAD_POLICY_FILE, error);
}

static bool make_package(void *context, vv_error *error) {
  packaging *self = context;
  const vv_capture *capture = self->capture;
  vv_trace_span span = {0};
  return vv_package_trace(capture, self->recording, &span, error) &&
         write_context(self, &span, error) &&
         vv_ledger_open(&self->ledger, capture->policy, error) &&
         vv_draft_commit(&capture->draft, &self->ledger, self->result, error);
}

bool vv_package_make(const vv_capture *capture, vv_recording_copy recording, vv_path *result,
                     vv_error *error) {
  packaging self = {capture, recording, result, .ledger.lock = -1};
  bool made = vv_guard(make_package, &self, error);
  vv_ledger_close(&self.ledger);
  vv_vec_free(&self.text);
  return made;
}
