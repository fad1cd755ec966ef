#include "sdk/atrace.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// From libandroid, if the app links it. The last three came with API 29.
__attribute__((weak, visibility("default"))) void ATrace_beginSection(const char *name);
__attribute__((weak, visibility("default"))) void ATrace_endSection(void);
__attribute__((weak, visibility("default"))) void ATrace_beginAsyncSection(const char *name,
                                                                           int32_t cookie);
__attribute__((weak, visibility("default"))) void ATrace_endAsyncSection(const char *name,
                                                                         int32_t cookie);
__attribute__((weak, visibility("default"))) void ATrace_setCounter(const char *name,
                                                                    int64_t value);

enum { LONGEST_ATRACE_NAME = 400 };

static int marker_fd = -1;
static vv_outlet *atrace_outlet;

// Slices with a given time are left out; for each level, whether the open one there was.
static VV_THREAD_LOCAL uint64_t slices_left_out;

typedef struct {
  char text[2 * LONGEST_ATRACE_NAME + 64];
  size_t size;
} marker_line;

// A bar would end the field, and a line break the marker.
static void add_field(marker_line *line, const char *text, bool is_last) {
  line->text[line->size++] = '|';
  for (size_t i = 0; text[i] && i < LONGEST_ATRACE_NAME; i++) {
    bool breaks = text[i] == '\n' || (text[i] == '|' && !is_last);
    line->text[line->size++] = breaks ? ' ' : text[i];
  }
}

// printf is not for signal handlers.
static void add_number(marker_line *line, int64_t number) {
  char digits[24], *first = digits + sizeof digits;
  *--first = '\0';
  uint64_t magnitude = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
  do {
    *--first = (char)('0' + magnitude % 10);
  } while (magnitude /= 10);
  if (number < 0) *--first = '-';
  add_field(line, first, true);
}

// Each part is optional.
static void write_marker(char kind, const char *track, const char *name, const int64_t *number) {
  marker_line line;
  line.text[0] = kind;
  line.size = 1;
  add_number(&line, vv_process.pid);
  if (track) add_field(&line, track, false);
  if (name) add_field(&line, name, !number);
  if (number) add_number(&line, *number);
  line.text[line.size++] = '\n';
  (void)!write(marker_fd, line.text, line.size);
}

static void write_counter(const vv_event *event, const char *name) {
  const vv_arg *integer = vv_event_arg(event, VV_ARG_SAMPLE);
  const vv_arg *real = vv_event_arg(event, VV_ARG_REAL_SAMPLE);
  if (!integer && !(real && __builtin_fabs(real->value.real) < 0x1p62)) return;
  int64_t value = integer ? (int64_t)integer->value.integer
                          : (int64_t)(real->value.real + (real->value.real < 0 ? -0.5 : 0.5));
  if (marker_fd >= 0) {
    write_marker('C', NULL, name, &value);
  } else if (ATrace_setCounter) {
    ATrace_setCounter(name, value);
  }
}

// The NDK pairs by name, which an end does not have, so there the slice takes its track's.
static void write_on_track(vv_event_type type, const vv_arg *track, const char *name) {
  const char *track_name = vv_names_text(track->key);
  int64_t cookie = (int32_t)((track->value.integer ^ track->value.integer >> 32) & INT32_MAX);
  if (marker_fd < 0) {
    if (!ATrace_beginAsyncSection) return;
    if (type != VV_SLICE_END) ATrace_beginAsyncSection(track_name, (int32_t)cookie);
    if (type != VV_SLICE_BEGIN) ATrace_endAsyncSection(track_name, (int32_t)cookie);
  } else if (type == VV_POINT) {
    write_marker('N', track_name, name, NULL);
  } else {
    write_marker(type == VV_SLICE_BEGIN ? 'G' : 'H', track_name,
                 type == VV_SLICE_BEGIN ? name : NULL, &cookie);
  }
}

static void write_on_thread(vv_event_type type, const char *name) {
  if (marker_fd >= 0) {
    write_marker(" BEI"[type], NULL, type == VV_SLICE_END ? NULL : name, NULL);
    return;
  }
  if (type != VV_SLICE_END) ATrace_beginSection(name);
  if (type != VV_SLICE_BEGIN) ATrace_endSection();
}

static bool is_left_out(const vv_event *event, bool on_thread) {
  bool has_time = vv_event_arg(event, VV_ARG_TIME);
  if (!on_thread || event->type > VV_SLICE_END) return has_time && event->type != VV_SLICE_END;
  bool left_out = event->type == VV_SLICE_BEGIN ? has_time : slices_left_out & 1;
  slices_left_out =
      event->type == VV_SLICE_BEGIN ? slices_left_out << 1 | has_time : slices_left_out >> 1;
  return left_out;
}

void vv_atrace_write(const vv_event *event) {
  const vv_arg *track = vv_event_arg(event, VV_ARG_TRACK), *own = vv_event_arg(event, VV_ARG_NAME);
  if (is_left_out(event, !track)) return;
  const char *name = own && own->value.text ? own->value.text : vv_names_text(event->name);
  if (event->type == VV_SAMPLE) {
    write_counter(event, vv_names_text(event->name));
  } else if (track) {
    write_on_track(event->type, track, name);
  } else {
    write_on_thread(event->type, name);
  }
}

static bool open_marker(const char *marker, vv_error *error) {
  const int flags = O_WRONLY | O_APPEND | O_CLOEXEC;
  const char *path = marker ? marker : "/sys/kernel/tracing/trace_marker";
  marker_fd = open(path, flags);
  if (marker_fd >= 0) return true;
  vv_fail(error, "atrace: %s: %s", path, strerror(errno));
  if (!marker) marker_fd = open("/sys/kernel/debug/tracing/trace_marker", flags);
  return marker_fd >= 0;
}

static void open_atrace_outlet(void) {
  atrace_outlet = vv_outlet_open(NULL, (vv_text){0}, NULL, NULL);
}

bool vv_atrace_start(const char *marker, vv_error *error) {
  static vv_backend backend = {.resume_in_child = open_atrace_outlet};
  if (atrace_outlet) return true;
  bool uses_ndk = ATrace_beginSection && !marker;
  if (!uses_ndk && marker_fd < 0 && !open_marker(marker, error)) return false;
  vv_sdk_add_backend(&backend);
  open_atrace_outlet();
  return atrace_outlet || vv_fail(error, "atrace: too many data sources are running");
}
