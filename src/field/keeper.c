#include "field/keeper.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/system.h"
#include "field/package.h"
#include "wire/field_protocol.h"

enum { FIRST_RETRY_MS = 100, LAST_RETRY_MS = 10000, PACKAGING_NICENESS = 10 };

struct vv_keeper {
  const vv_field_setting *setting;
  vv_preset preset;
  pthread_t thread;
  bool has_thread;
  int wakeups;

  // The thread's own.
  void *session;
  int retry_ms;

  pthread_mutex_t mutex;
  pthread_cond_t tried;
  bool has_tried, must_stop, is_packaging;
  vv_error trouble;  // why it is not armed; empty while it is
  vv_capture *capture;
};

// A cause that stays the same is told once.
static void set_trouble(vv_keeper *keeper, const char *cause) {
  if (*cause && strcmp(cause, keeper->trouble.message) != 0) {
    vv_warn(&keeper->setting->warnings, "%s is not armed: %s", keeper->preset.rule->name, cause);
  }
  pthread_mutex_lock(&keeper->mutex);
  vv_fail(&keeper->trouble, "%s", cause);
  keeper->has_tried = true;
  pthread_cond_signal(&keeper->tried);
  pthread_mutex_unlock(&keeper->mutex);
}

static void arm(vv_keeper *keeper) {
  const vv_field_setting *setting = keeper->setting;
  vv_error error;
  keeper->session = setting->recorder.arm(&setting->recorder, &keeper->preset, &error);
  keeper->retry_ms = keeper->session ? FIRST_RETRY_MS : VV_MIN(2 * keeper->retry_ms, LAST_RETRY_MS);
  set_trouble(keeper, keeper->session ? "" : error.message);
  if (keeper->session && setting->on_armed) {
    setting->on_armed(keeper->preset.rule->name, setting->warnings.context);
  }
}

static void check_session(vv_keeper *keeper) {
  const vv_recorder *recorder = &keeper->setting->recorder;
  vv_error error;
  if (!keeper->session || recorder->is_recording(keeper->session, &error)) return;
  recorder->disarm(keeper->session);
  keeper->session = NULL;
  set_trouble(keeper, error.message);
}

static void package(vv_keeper *keeper) {
  const vv_field_setting *setting = keeper->setting;
  vv_capture *capture = keeper->capture;
  const vv_draft *draft = &capture->draft;
  vv_error error = keeper->trouble;
  vv_path path;
  vv_recording_copy recording = {-1, setting->recorder.write_window};
  if (keeper->session)
    recording.fd = setting->recorder.copy(keeper->session, draft->folder.text, &error);
  bool is_made = recording.fd >= 0 && vv_package_make(capture, recording, &path, &error);
  if (recording.fd >= 0) close(recording.fd);
  const vv_id id = draft->id;
  vv_draft_end(&capture->draft);
  check_session(keeper);

  pthread_mutex_lock(&keeper->mutex);
  keeper->capture = NULL;
  keeper->is_packaging = false;
  pthread_mutex_unlock(&keeper->mutex);
  vv_capture_free(capture);
  if (!is_made) vv_warn(&setting->warnings, "package %s is lost: %s", id.text, error.message);
  if (is_made && setting->on_package) setting->on_package(path.text, setting->warnings.context);
}

static void wait_for_news(vv_keeper *keeper, int timeout_ms) {
  const vv_recorder *recorder = &keeper->setting->recorder;
  struct pollfd sources[] = {
      {.fd = keeper->wakeups, .events = POLLIN},
      {.fd = keeper->session ? recorder->descriptor(keeper->session) : -1, .events = POLLIN}};
  poll(sources, VV_LENGTH(sources), keeper->session ? timeout_ms : keeper->retry_ms);
  eventfd_read(keeper->wakeups, &(eventfd_t){0});
}

// A capture whose session has gone is due at once: a new session would not hold its trigger.
static void *keep(void *argument) {
  vv_keeper *keeper = argument;
  arm(keeper);
  // Packaging comes just when the app is slow. On Linux this affects only the calling thread.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + PACKAGING_NICENESS);
  for (;;) {
    pthread_mutex_lock(&keeper->mutex);
    bool must_stop = keeper->must_stop, has_capture = keeper->capture;
    int64_t left_ns = has_capture ? keeper->capture->to_ns - (int64_t)vv_boot_time() : 0;
    bool is_due = has_capture && (left_ns <= 0 || must_stop || !keeper->session);
    keeper->is_packaging = is_due;
    pthread_mutex_unlock(&keeper->mutex);
    if (is_due) package(keeper);
    if (must_stop) break;
    if (is_due) continue;
    wait_for_news(keeper, has_capture ? (int)VV_MIN(left_ns / 1000000 + 1, INT_MAX) : -1);
    if (keeper->session) {
      check_session(keeper);
    } else {
      arm(keeper);
    }
  }
  if (keeper->session) keeper->setting->recorder.disarm(keeper->session);
  return NULL;
}

static bool start_thread(vv_keeper *keeper, vv_error *error) {
  keeper->wakeups = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  keeper->has_thread = keeper->wakeups >= 0 && !pthread_create(&keeper->thread, NULL, keep, keeper);
  if (!keeper->has_thread) return vv_fail(error, "cannot start a thread");
  pthread_mutex_lock(&keeper->mutex);
  while (!keeper->has_tried) pthread_cond_wait(&keeper->tried, &keeper->mutex);
  pthread_mutex_unlock(&keeper->mutex);
  return true;
}

vv_keeper *vv_keeper_start(const vv_field_setting *setting, const vv_preset_rule *rule,
                           vv_error *error) {
  vv_keeper *keeper = calloc(1, sizeof *keeper);
  if (!keeper) return vv_fail(error, VV_OUT_OF_MEMORY), NULL;
  keeper->setting = setting;
  keeper->wakeups = -1;
  keeper->retry_ms = FIRST_RETRY_MS;
  pthread_mutex_init(&keeper->mutex, NULL);
  pthread_cond_init(&keeper->tried, NULL);
  if (vv_preset_load(&keeper->preset, setting->policy, rule, &setting->warnings, error) &&
      start_thread(keeper, error)) {
    return keeper;
  }
  vv_keeper_stop(keeper);
  return NULL;
}

void vv_keeper_stop(vv_keeper *keeper) {
  if (!keeper) return;
  if (keeper->has_thread) {
    pthread_mutex_lock(&keeper->mutex);
    keeper->must_stop = true;
    pthread_mutex_unlock(&keeper->mutex);
    eventfd_write(keeper->wakeups, 1);
    pthread_join(keeper->thread, NULL);
  }
  if (keeper->wakeups >= 0) close(keeper->wakeups);
  vv_preset_free(&keeper->preset);
  free(keeper);
}

const vv_preset *vv_keeper_preset(const vv_keeper *keeper) { return &keeper->preset; }

// A package is redacted for one process's app, so no other may share it.
static vv_field_reply merge(vv_keeper *keeper, vv_capture *later) {
  vv_capture *capture = keeper->capture;
  int64_t time = later->request.elapsed_realtime_ns;
  bool is_same_process = later->peer.pid == capture->peer.pid && later->caller == capture->caller;
  if (!is_same_process || time < capture->from_ns || time > capture->to_ns ||
      keeper->is_packaging) {
    return vv_field_reply_of(VV_FIELD_BUSY, "the preset is taking another capture");
  }
  if (capture->merged_count < VV_MAX_MERGED && time != capture->request.elapsed_realtime_ns) {
    capture->merged[capture->merged_count++] = later->request;
    later->request = (vv_request){0};
  }
  return vv_field_reply_of(VV_FIELD_MERGED, "%s", capture->draft.id.text);
}

vv_field_reply vv_keeper_offer(vv_keeper *keeper, vv_capture *capture) {
  vv_field_reply reply;
  pthread_mutex_lock(&keeper->mutex);
  if (keeper->capture) {
    reply = merge(keeper, capture);
  } else if (*keeper->trouble.message) {
    reply = vv_field_reply_of(VV_FIELD_UNAVAILABLE, "the preset is not armed: %s",
                              keeper->trouble.message);
  } else {
    reply = vv_capture_admit(capture, &keeper->setting->device);
  }
  if (reply.decision == VV_FIELD_ACCEPTED) keeper->capture = capture;
  pthread_mutex_unlock(&keeper->mutex);
  if (reply.decision == VV_FIELD_ACCEPTED) {
    eventfd_write(keeper->wakeups, 1);
  } else {
    vv_capture_free(capture);
  }
  return reply;
}
