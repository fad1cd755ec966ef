#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/deadline.h"
#include "sdk/entry.h"
#include "sdk/in_process.h"

enum { FUTEX_WAIT_UNTIL = 9 | 128, FUTEX_WAKE_ONE = 1 | 128 };

// What there is to do once the lock is released.
typedef struct {
  uint64_t deadline;
  unsigned events;
  vv_snapshot_request *request;
  bool is_stopped, has_trace;
} session_work;

void vv_session_thread_wake(vv_store *store) {
  syscall(SYS_futex, &store->wakeups, FUTEX_WAKE_ONE, 1);
}

static void sleep_until(vv_store *store, uint32_t wakeups, uint64_t deadline) {
  const struct timespec until = vv_timespec_of(deadline);
  syscall(SYS_futex, &store->wakeups, FUTEX_WAIT_UNTIL, wakeups,
          deadline == VV_NEVER ? NULL : &until, NULL, -1);
}

static void announce(const vv_session *session, const char *path) {
  if (session->options.on_trace) session->options.on_trace(path, session->options.context);
}

static bool save_snapshot(vv_session *session, vv_store *store, const char *path, vv_error *error) {
  if (session->trace.is_stream && session->trace.sink.size) {
    return vv_fail(error, "the start of the trace has already gone to %s", session->trace.path);
  }
  vv_store *clone = vv_store_clone(store, error);
  bool saved = clone && vv_trace_file_save(path, clone, session->trace.written_path,
                                           session->trace.sink.limit, error);
  vv_store_release(clone);
  return saved;
}

// The first has the session's own name, and the others a number in it.
static bool save_triggered_snapshot(vv_session *session, vv_store *store, vv_error *error) {
  char numbered[PATH_MAX];
  vv_path_with_word(numbered, session->trace.path, '-', ++session->snapshots);
  const char *path =
      session->snapshots > 1 && !session->trace.is_stream ? numbered : session->trace.path;
  if (!save_snapshot(session, store, path, error)) return false;
  announce(session, path);
  return true;
}

static void answer(vv_session *session, vv_store *store, vv_snapshot_request *request) {
  request->is_saved = save_snapshot(session, store, request->path, request->error);
  vv_sdk_lock();
  request->is_done = true;
  session->request = NULL;
  vv_sdk_notify();
  vv_sdk_unlock();
}

static session_work take_work(vv_session *session, bool must_stop) {
  vv_sdk_lock();
  vv_recording *recording = session->recording;
  if (must_stop) vv_recording_stop(recording);
  if (session->request && recording->state == VV_RECORDING_RUNNING) vv_recording_flush(recording);
  session_work work = {.deadline = vv_recording_tick(recording)};
  work.events = recording->events;
  work.request = session->request;
  work.is_stopped = recording->state == VV_RECORDING_STOPPED;
  work.has_trace = vv_recording_has_trace(recording);
  recording->events = 0;
  vv_sdk_unlock();
  return work;
}

static void report(const vv_session *session, const char *message) {
  vv_warn(&(vv_warnings){session->options.on_warning, session->options.context}, "%s", message);
}

// Returns when the recording has stopped; false if its trace cannot be written.
static bool record(vv_session *session, vv_store *store, bool *has_trace, vv_error *error) {
  for (bool healthy = true;;) {
    uint32_t wakeups = atomic_load(&store->wakeups);
    session_work work = take_work(session, !healthy || session->trace.sink.is_full);
    if (work.request) answer(session, store, work.request);
    if (work.events & VV_RECORDING_WANTS_SNAPSHOT &&
        !save_triggered_snapshot(session, store, error)) {
      report(session, error->message);
    }
    *has_trace = work.has_trace;
    if (work.is_stopped) return healthy;
    if (work.events & VV_RECORDING_WANTS_READ && healthy) {
      healthy = vv_store_read(store, &session->trace.sink, false, error);
      if (!healthy || session->trace.sink.is_full) continue;
    }
    if (!vv_store_prepare(store)) sleep_until(store, wakeups, work.deadline);
  }
}

// A buffer file whose trace could not be written stays, so that nothing is lost.
static bool finish(vv_session *session, vv_store *store, vv_error *error) {
  bool has_trace, has_buffer_file = session->buffer.fd >= 0;
  bool healthy = record(session, store, &has_trace, error);
  if (healthy && has_trace) {
    healthy = vv_store_read(store, &session->trace.sink, true, error) &&
              vv_trace_file_commit(&session->trace, error);
  }
  vv_trace_file_close(&session->trace);
  if (!healthy && has_buffer_file) {
    vv_store_disown(store);
    return vv_fail(error, "%s; 'vivace recover' can read %s", error->message, session->buffer.path);
  }
  if (!healthy) vv_trace_file_discard(&session->trace);
  if (has_buffer_file) unlink(session->buffer.path);
  if (atomic_load(&vv_has_forked)) vv_recover_family(session->trace.path, session->family);
  if (healthy && session->trace.sink.is_full)
    report(session, "the trace reached max_file_size_bytes");
  if (healthy && has_trace) announce(session, session->trace.path);
  if (!healthy || has_trace || session->snapshots) return healthy;
  return vv_fail(error, "%s: not written, since no trigger fired", session->trace.path);
}

void vv_session_thread_run(void *argument) {
  vv_session *session = argument;
  vv_sdk_lock();
  vv_store *store = session->recording->store;
  vv_buffer_file displaced = session->buffer;
  vv_sdk_unlock();
  // With no idle core, this thread has taken its creator's, which should have it back first.
  sleep_until(store, 0, vv_after_ms(1));
  vv_buffer_file_close_displaced(&displaced);

  vv_error error;
  bool written = finish(session, store, &error);
  if (!written && session->is_unattended) report(session, error.message);

  vv_sdk_lock();
  vv_recording_free(session->recording);
  session->recording = NULL;
  vv_sdk_unlock();
  vv_store_release(store);

  vv_sdk_lock();
  session->has_ended = true;
  session->has_failed = !written;
  if (!written) session->failure = error;
  vv_sdk_notify();
  vv_sdk_unlock();
}
