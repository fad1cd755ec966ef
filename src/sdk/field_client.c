// Builds a field request from the app's context and latest log lines.
#include "sdk/field_client.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/system.h"
#include "base/unicode.h"
#include "wire/proto_writer.h"
#include "wire/sockets.h"

typedef struct {
  uint64_t time;
  char level[2], tag[33], message[201];
} kept_log_line;

static const char CONTEXT_KEYS[][12] = {"scenario_id", "session_id", "action_id",
                                        "page",        "action",     "app_version"};

pthread_mutex_t vv_field_mutex = PTHREAD_MUTEX_INITIALIZER;
unsigned vv_field_generation;

static vv_field_label context_values[VV_LENGTH(CONTEXT_KEYS)], chosen_socket;
static kept_log_line kept_log[VV_FIELD_MAX_LOG_LINES];
static size_t lines_logged;

static void unlock_field_in_child(void) {
  vv_field_generation++;
  vv_field_unlock();
}

static void lock_field_for_fork(void) { pthread_mutex_lock(&vv_field_mutex); }

static void prepare_field_for_forks(void) {
  pthread_atfork(lock_field_for_fork, vv_field_unlock, unlock_field_in_child);
}

void vv_field_lock(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_field_for_forks);
  pthread_mutex_lock(&vv_field_mutex);
}

void vv_field_unlock(void) { pthread_mutex_unlock(&vv_field_mutex); }

static void copy_cut(char *to, size_t capacity, const char *text) {
  snprintf(to, capacity, "%s", text ? text : "");
}

void vv_field_label_set(vv_field_label label, const char *text) {
  copy_cut(label, sizeof(vv_field_label), text);
}

// What describes an incident must not get its request refused, so it is made to fit.
static void clean_label(vv_field_label label, const char *given) {
  size_t size = 0;
  for (vv_text rest = vv_text_of(given ? given : ""); rest.size;) {
    const char *start = rest.data;
    uint32_t code = vv_utf8_consume(&rest);
    vv_text kept =
        code == VV_REPLACEMENT_CHARACTER ? vv_text_of("?") : vv_text_between(start, rest.data);
    if (vv_is_control(code)) continue;
    if (size + kept.size > VV_FIELD_MAX_LABEL) break;
    memcpy(label + size, kept.data, kept.size);
    size += kept.size;
  }
  label[size] = '\0';
}

void vv_field_set_context(const vv_field_context *context) {
  const vv_field_context given = context ? *context : (vv_field_context){0};
  const char *const values[] = {given.scenario_id, given.session_id, given.action_id,
                                given.page,        given.action,     given.app_version};
  vv_field_lock();
  for (size_t i = 0; i < VV_LENGTH(values); i++) clean_label(context_values[i], values[i]);
  vv_field_unlock();
}

void vv_field_set_socket(const char *path) {
  vv_field_lock();
  vv_field_label_set(chosen_socket, path);
  vv_field_unlock();
}

// A log line can hold any bytes, and must not spoil a request. Redaction drops what is not ASCII.
static void copy_as_ascii(char *to, size_t capacity, const char *text) {
  copy_cut(to, capacity, text);
  for (; *to; to++) {
    if ((unsigned char)*to < ' ') *to = ' ';
    if ((unsigned char)*to > '~') *to = '#';
  }
}

void vv_field_log(const char *tag, char level, const char *message) {
  kept_log_line line = {.time = vv_boot_time(), .level = "I"};
  if (level && strchr("VDIWEF", level)) *line.level = level;
  copy_as_ascii(line.tag, sizeof line.tag, tag);
  copy_as_ascii(line.message, sizeof line.message, message);
  vv_field_lock();
  kept_log[lines_logged++ % VV_LENGTH(kept_log)] = line;
  vv_field_unlock();
}

static void put_json(vv_proto_writer *out, const char *text) {
  vv_put_raw(out, text, strlen(text));
}

// Every object starts with a time, so that each later member can start with a comma.
static void put_json_number(vv_proto_writer *out, const char *before, uint64_t value) {
  char text[64];
  snprintf(text, sizeof text, "%s%" PRIu64, before, value);
  put_json(out, text);
}

static void put_json_string(vv_proto_writer *out, const char *key, const char *value) {
  if (!value || !*value) return;
  char text[32];
  snprintf(text, sizeof text, ",\"%s\":\"", key);
  put_json(out, text);
  for (; *value; value++) {
    bool is_plain = (unsigned char)*value >= ' ' && *value != '"' && *value != '\\';
    snprintf(text, sizeof text, is_plain ? "%c" : "\\u%04x", *value);
    put_json(out, text);
  }
  put_json(out, "\"");
}

static void put_jank_frames(vv_proto_writer *out, const vv_field_request *request) {
  put_json(out, ",\"jank_frames\":[");
  for (size_t i = 0; i < request->jank_frame_count && i <= VV_FIELD_MAX_FRAMES; i++) {
    const vv_jank_frame *frame = &request->jank_frames[i];
    if (i) put_json(out, ",");
    put_json_number(out, "{\"frame_start_elapsed_realtime_ns\":", frame->start_ns);
    put_json_number(out, ",\"duration_ns\":", frame->duration_ns);
    put_json_number(out, ",\"expected_duration_ns\":", frame->expected_duration_ns);
    put_json(out, "}");
  }
  put_json(out, "]");
}

static void put_kept_log(vv_proto_writer *out) {
  size_t first = lines_logged - VV_MIN(lines_logged, VV_LENGTH(kept_log));
  put_json(out, ",\"logs\":[");
  for (size_t i = first; i < lines_logged; i++) {
    const kept_log_line *line = &kept_log[i % VV_LENGTH(kept_log)];
    if (i > first) put_json(out, ",");
    put_json_number(out, "{\"elapsed_realtime_ns\":", line->time);
    put_json_string(out, "level", line->level);
    put_json_string(out, "tag", line->tag);
    put_json_string(out, "message", line->message);
    put_json(out, "}");
  }
  put_json(out, "]");
}

vv_field_reply vv_field_submit(const vv_field_request *request) {
  if (!request) return vv_field_reply_of(VV_FIELD_MALFORMED, "there is no request");
  int saved_errno = errno;
  vv_proto_writer out = {0};
  uint64_t time = request->elapsed_realtime_ns;
  put_json_number(&out, "{\"elapsed_realtime_ns\":", time ? time : vv_boot_time());
  put_json_string(&out, "preset", request->preset);
  put_json_string(&out, "trigger", request->trigger);
  vv_field_label reason;
  clean_label(reason, request->reason);
  put_json_string(&out, "reason", reason);
  put_jank_frames(&out, request);

  vv_field_label path;
  vv_field_lock();
  for (size_t i = 0; i < VV_LENGTH(CONTEXT_KEYS); i++) {
    put_json_string(&out, CONTEXT_KEYS[i], context_values[i]);
  }
  put_kept_log(&out);
  vv_field_label_set(path, chosen_socket);
  vv_field_unlock();
  put_json(&out, "}");

  vv_field_reply reply = out.failed
                             ? vv_field_reply_of(VV_FIELD_UNAVAILABLE, "out of memory")
                             : vv_field_exchange(*path ? path : NULL, vv_proto_written(&out));
  vv_proto_free(&out);
  errno = saved_errno;
  return reply;
}
