// Notices what users feel: runs of slow frames, and work that goes on for too long.
#include <stdio.h>
#include <stdlib.h>

#include "base/system.h"
#include "sdk/background.h"
#include "sdk/field_client.h"

enum { MAX_WATCHED = 64, HANG_FIRST_MS = 2000, HANG_ALARMS = 3, STOPPED_AFTER_MS = 500 };

typedef struct {
  uint64_t token;   // 0 if the place is free
  uint64_t start;   // of vv_awake_time
  uint32_t alarms;  // that it has raised
} watched_work;

typedef struct {
  uint64_t time;  // 0 if there is none
  char reason[48];
  vv_jank_frame frames[VV_FIELD_MAX_FRAMES];
} detector_alarm;

struct vv_detector {
  vv_detector_options options;
  vv_field_label preset, trigger;
  unsigned generation;
  pthread_cond_t changed;
  bool must_stop, has_stopped, is_parked;
  detector_alarm alarm;

  uint32_t run_needed, run_length;
  vv_jank_frame run[VV_FIELD_MAX_FRAMES];

  // Each further alarm comes at twice the time of the last.
  uint32_t first_alarm_ms, alarm_count;
  uint64_t begun;
  watched_work watched[MAX_WATCHED];
};

// Takes the lock, if the detector works in this process.
static bool enter_detector(const vv_detector *detector) {
  if (!detector || detector->generation != vv_field_generation) return false;
  vv_field_lock();
  return true;
}

static void submit_alarm(vv_detector *detector) {
  const detector_alarm alarm = detector->alarm;
  detector->alarm.time = 0;
  vv_field_unlock();
  const vv_field_reply reply =
      vv_field_submit(&(vv_field_request){detector->preset, detector->trigger, alarm.reason,
                                          alarm.time, alarm.frames, detector->run_needed});
  if (detector->options.on_reply) detector->options.on_reply(&reply, detector->options.context);
  vv_field_lock();
}

// Raises an alarm that is due, or else returns when the next could be.
static uint64_t check_watched(vv_detector *detector, uint64_t now) {
  uint64_t next = VV_NEVER;
  for (watched_work *work = detector->watched; work < detector->watched + MAX_WATCHED; work++) {
    if (!work->token || work->alarms == detector->alarm_count) continue;
    uint32_t limit_ms = detector->first_alarm_ms << work->alarms;
    next = VV_MIN(next, work->start + limit_ms * VV_NS_PER_MS);
    if (next > now) continue;
    work->alarms++;
    detector->alarm.time = vv_boot_time();
    snprintf(detector->alarm.reason, sizeof detector->alarm.reason, "%s_%ums",
             detector->alarm_count > 1 ? "main_thread_blocked" : "operation_timeout", limit_ms);
    break;
  }
  return next;
}

// If this thread is long overdue, the whole process stood still, as it does under a debugger or a
// freezer. Work from before then starts its current period afresh.
static void sleep_watching(vv_detector *detector, uint64_t deadline) {
  const struct timespec until = vv_timespec_of(deadline);
  pthread_cond_timedwait(&detector->changed, &vv_field_mutex, &until);
  uint64_t now = vv_awake_time();
  if (now < deadline + STOPPED_AFTER_MS * VV_NS_PER_MS) return;
  for (size_t i = 0; i < MAX_WATCHED; i++) {
    watched_work *work = &detector->watched[i];
    uint64_t served_ms = work->alarms ? detector->first_alarm_ms << (work->alarms - 1) : 0;
    if (work->start < deadline) work->start = now - served_ms * VV_NS_PER_MS;
  }
}

// While work keeps coming it looks once a period, so that beginning some need not wake it.
static void run_detector(void *argument) {
  vv_detector *detector = argument;
  vv_field_lock();
  for (uint64_t seen = 0; !detector->must_stop || detector->alarm.time;) {
    uint64_t now = vv_awake_time(), next = check_watched(detector, now);
    if (detector->alarm.time) {
      submit_alarm(detector);
    } else if (next == VV_NEVER && seen == detector->begun) {
      detector->is_parked = true;
      pthread_cond_wait(&detector->changed, &vv_field_mutex);
    } else {
      seen = detector->begun;
      sleep_watching(detector, VV_MIN(next, now + detector->first_alarm_ms * VV_NS_PER_MS));
    }
  }
  detector->has_stopped = true;
  pthread_cond_broadcast(&detector->changed);
  vv_field_unlock();
}

static vv_detector *start_detector(const vv_detector_options *options, uint32_t run_needed,
                                   uint32_t first_alarm_ms, uint32_t alarm_count) {
  vv_detector *detector = options ? calloc(1, sizeof *detector) : NULL;
  if (!detector) return NULL;
  detector->options = *options;
  vv_field_label_set(detector->preset, options->preset);
  vv_field_label_set(detector->trigger, options->trigger);
  detector->generation = vv_field_generation;
  detector->run_needed = run_needed;
  detector->first_alarm_ms = first_alarm_ms;
  detector->alarm_count = alarm_count;
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&detector->changed, &attributes);
  // The first use of the lock prepares it for forks.
  vv_field_lock();
  vv_field_unlock();
  pthread_t thread;
  vv_error unread;
  if (vv_background_start(&thread, run_detector, detector, &unread)) return detector;
  free(detector);
  return NULL;
}

vv_detector *vv_detect_slow_frames(const vv_detector_options *options, uint32_t count) {
  return count && count <= VV_FIELD_MAX_FRAMES ? start_detector(options, count, 0, 0) : NULL;
}

vv_detector *vv_detect_hangs(const vv_detector_options *options) {
  return start_detector(options, 0, HANG_FIRST_MS, HANG_ALARMS);
}

vv_detector *vv_detect_timeouts(const vv_detector_options *options, uint32_t timeout_ms) {
  return timeout_ms ? start_detector(options, 0, timeout_ms, 1) : NULL;
}

static void extend_run(vv_detector *detector, vv_jank_frame frame) {
  detector->run[detector->run_length++] = frame;
  if (detector->run_length < detector->run_needed || detector->alarm.time) return;
  detector->alarm.time = vv_boot_time();
  memcpy(detector->alarm.frames, detector->run, sizeof detector->run);
  snprintf(detector->alarm.reason, sizeof detector->alarm.reason, "%u_consecutive_slow_frames",
           detector->run_needed);
  pthread_cond_broadcast(&detector->changed);
}

void vv_detector_frame(vv_detector *detector, vv_jank_frame frame) {
  if (!enter_detector(detector)) return;
  if (frame.duration_ns <= frame.expected_duration_ns) {
    detector->run_length = 0;
  } else if (detector->run_length < detector->run_needed) {
    extend_run(detector, frame);
  }
  vv_field_unlock();
}

uint64_t vv_detector_begin(vv_detector *detector) {
  if (!enter_detector(detector)) return 0;
  uint64_t token = 0;
  for (size_t i = 0; detector->alarm_count && !token && i < MAX_WATCHED; i++) {
    if (detector->watched[i].token) continue;
    token = ++detector->begun * MAX_WATCHED + i;
    detector->watched[i] = (watched_work){.token = token, .start = vv_awake_time()};
    if (detector->is_parked) pthread_cond_broadcast(&detector->changed);
    detector->is_parked = false;
  }
  vv_field_unlock();
  return token;
}

void vv_detector_end(vv_detector *detector, uint64_t token) {
  if (!enter_detector(detector)) return;
  watched_work *work = &detector->watched[token % MAX_WATCHED];
  if (work->token == token) work->token = 0;
  vv_field_unlock();
}

void vv_detector_free(vv_detector *detector) {
  if (enter_detector(detector)) {
    detector->must_stop = true;
    pthread_cond_broadcast(&detector->changed);
    while (!detector->has_stopped) pthread_cond_wait(&detector->changed, &vv_field_mutex);
    vv_field_unlock();
    pthread_cond_destroy(&detector->changed);
  }
  free(detector);
}
