#include "sdk/in_process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"
#include "sdk/background.h"
#include "sdk/entry.h"
#include "wire/quoted.h"

// It is drained into the file as it goes, so only a burst needs the buffer, or touches its pages.
static const char DEFAULT_CONFIG[] =
    "buffers { size_kb: 262144 } data_sources { config { name: 'track_event' } }"
    "max_file_size_bytes: 4294967296 file_write_period_ms: 1000";

static vv_session *all_sessions;

static vv_warnings warnings_of(const vv_session *session) {
  return (vv_warnings){session->options.on_warning, session->options.context};
}

// A process that finds the name taken, as a child does, puts its pid in it.
static bool choose_files(vv_session *session, bool in_place, bool is_child, vv_error *error) {
  char path[PATH_MAX];
  for (int tries = is_child; tries < 2; tries++) {
    vv_path_with_word(path, session->given_path, '.', (unsigned)vv_process.pid);
    if (!vv_trace_file_init(&session->trace, tries ? path : session->given_path, in_place, error)) {
      return false;
    }
    if (!tries) strcpy(session->given_path, session->trace.path);
    vv_buffer_file_create(&session->buffer, &session->trace);
    if (!session->buffer.is_taken) return true;
  }
  return vv_fail(error, "%s: another session is recording to it", session->given_path);
}

static vv_store *create_store(vv_session *session, const vv_config *config, vv_error *error) {
  const vv_store_options options = {
      .fd = session->buffer.fd,
      .is_drained = config->write_into_file || session->has_default_config,
      .wake = vv_session_thread_wake,
  };
  vv_store *store = vv_store_create(config, &options, error);
  if (options.fd >= 0 && (!store || store->fd < 0)) unlink(session->buffer.path);
  session->buffer.fd = store ? store->fd : -1;
  if (!store) return NULL;
  store->header->family = session->family;
  store->header->writes_in_place = session->trace.in_place;
  const vv_warnings warnings = warnings_of(session);
  if (store->fd < 0 && !session->trace.is_stream) {
    vv_warn(&warnings, "%s cannot be set up, so a crash would leave nothing to recover",
            session->buffer.path);
  }
  return store;
}

static bool launch(vv_session *session, const vv_config *config, bool is_child, vv_error *error) {
  vv_local_producer();
  if (!choose_files(session, config->write_into_file, is_child, error)) return false;
  session->trace.sink.limit = config->max_file_size;
  vv_store *store = create_store(session, config, error);
  session->recording = store ? vv_recording_create(&vv_local_service, config, store, error) : NULL;
  session->has_thread =
      session->recording &&
      vv_background_start(&session->thread, vv_session_thread_run, session, error);
  if (session->has_thread) return true;
  if (session->recording) vv_store_release(vv_recording_free(session->recording));
  session->recording = NULL;
  if (session->buffer.fd >= 0) unlink(session->buffer.path);
  vv_buffer_file_close_displaced(&session->buffer);
  return false;
}

static void warn_of_idle_sources(const vv_session *session, const vv_config *config) {
  const vv_warnings warnings = warnings_of(session);
  const vv_producer *self = vv_local_producer();
  bool wants_events = false;
  for (size_t i = 0; i < config->source_count; i++) {
    const vv_source_config *source = &config->sources[i];
    if (vv_text_starts(source->name, "linux.") || vv_text_starts(source->name, "android.")) {
      vv_warn(&warnings, "%s is not recorded in-process; use 'vivace record'",
              vv_quoted(source->name).text);
      continue;
    }
    wants_events = true;
    if (vv_producer_is_admitted(self, source)) continue;
    vv_warn(&warnings, "%s: its producer name filter leaves out this process, '%s'",
            vv_quoted(source->name).text, self->alias);
  }
  if (!wants_events) vv_warn(&warnings, "the config does not ask for " VV_TRACK_EVENT_SOURCE);
}

static bool read_config(vv_session *session, const char *origin, vv_config *config,
                        vv_error *error) {
  static const vv_config_schema SERVED = {.tables = {vv_sdk_config_names}};
  const vv_session_options *options = &session->options;
  const vv_warnings warnings = warnings_of(session);
  session->has_default_config = !options->config;
  vv_text given = {options->config, options->config_size};
  if (!given.data || !given.size) given = vv_text_of(given.data ? given.data : DEFAULT_CONFIG);
  if (!vv_config_parse(given, origin, &SERVED, &warnings, &session->config, error)) return false;
  if (!vv_config_decode(config, vv_proto_written(&session->config), error)) {
    return vv_fail(error, "%s: %s", origin, error->message);
  }
  vv_text path = options->output ? vv_text_of(options->output) : config->output_path;
  if (!path.data)
    return vv_fail(error, "no output: set VIVACE_OUTPUT, or the config's output_path");
  snprintf(session->given_path, sizeof session->given_path, "%.*s", VV_TEXT_ARGS(path));
  return true;
}

static void free_session(vv_session *session) {
  vv_session **link = &all_sessions;
  while (*link && *link != session) link = &(*link)->next;
  if (*link) *link = session->next;
  vv_proto_free(&session->config);
  free(session);
}

static bool is_own_thread(const vv_session *session) {
  return session->has_thread && pthread_equal(session->thread, pthread_self());
}

static void ask_to_stop(const vv_session *session) {
  if (!session->recording) return;
  vv_recording_stop(session->recording);
  vv_store_wake(session->recording->store);
}

static bool wait_for_end(const vv_session *session, uint64_t deadline) {
  while (!session->has_ended && vv_sdk_wait(deadline)) {
  }
  return session->has_ended;
}

// The list can change while this waits, so it starts over each time.
static void stop_all_sessions(void) {
  for (bool waiting = true; waiting;) {
    waiting = false;
    for (const vv_session *session = all_sessions; session; session = session->next) {
      ask_to_stop(session);
      waiting |= !session->has_ended && !is_own_thread(session);
    }
    if (waiting) vv_sdk_wait(VV_NEVER);
  }
}

static vv_trigger_outcome trigger_locally(const char *name) {
  return vv_service_trigger(&vv_local_service, vv_local_producer(), vv_text_of(name));
}

static void leave_parents_files(void) {
  for (vv_session *session = all_sessions; session; session = session->next) {
    session->has_thread = false;
    session->request = NULL;
    if (session->recording) vv_store_disown(session->recording->store);
    vv_trace_file_close(&session->trace);
  }
}

static bool restart_in_child(vv_session *session) {
  vv_config *config = malloc(sizeof *config);
  if (config) *config = session->recording->config;
  bool goes_on =
      config && session->recording->state <= VV_RECORDING_RUNNING && !session->trace.is_stream;
  vv_store_release(vv_recording_free(session->recording));
  session->recording = NULL;
  session->snapshots = 0;
  goes_on = goes_on && launch(session, config, true, &session->failure);
  free(config);
  return goes_on;
}

static void restart_all_in_child(void) {
  vv_local_forget_outlets();
  for (vv_session *session = all_sessions; session; session = session->next) {
    vv_fail(&session->failure, "the session belongs to the parent process");
    session->has_ended = session->has_failed = !session->recording || !restart_in_child(session);
  }
}

vv_session *vv_in_process_start(const vv_session_options *options, const char *origin,
                                bool is_unattended, vv_error *error) {
  static vv_backend backend = {.add_source = vv_local_add_source,
                               .remove_source = vv_local_remove_source,
                               .trigger = trigger_locally,
                               .shut_down = stop_all_sessions,
                               .leave_parent = leave_parents_files,
                               .resume_in_child = restart_all_in_child};
  vv_sdk_add_backend(&backend);
  vv_session *session = calloc(1, sizeof *session);
  vv_config *config = malloc(sizeof *config);
  bool started = (session && config) || vv_fail(error, "out of memory");
  if (started) {
    session->options = *options;
    session->is_unattended = is_unattended;
    session->family = vv_random();
    started = read_config(session, origin ? origin : "config", config, error) &&
              launch(session, config, false, error);
  }
  if (started) {
    warn_of_idle_sources(session, config);
    session->next = all_sessions;
    all_sessions = session;
  }
  if (!started && session) free_session(session);
  free(config);
  return started ? session : NULL;
}

// What each of the public functions does first and last.
typedef struct {
  int saved_errno;
  vv_error *error;
  vv_error unread;
} session_call;

static bool begin_call(session_call *call, const vv_session *session, vv_error *error) {
  call->saved_errno = errno;
  call->error = error ? error : &call->unread;
  vv_sdk_catch_up();
  vv_sdk_lock();
  if (vv_sdk_lock_depth() == 1 && !(session && !session->has_ended && is_own_thread(session))) {
    return true;
  }
  return vv_fail(call->error, "a callback of the SDK cannot start, read or stop this session");
}

static void end_call(const session_call *call) {
  vv_sdk_unlock();
  errno = call->saved_errno;
}

vv_session *vv_session_start(const vv_session_options *options, vv_error *error) {
  VV_FORWARD(session_start, options, error);
  if (options->on_trace || options->on_warning) atomic_store(&vv_calls_back, true);
  session_call call;
  vv_session *session = NULL;
  if (begin_call(&call, NULL, error))
    session = vv_in_process_start(options, NULL, false, call.error);
  end_call(&call);
  return session;
}

static bool request_snapshot(vv_session *session, vv_snapshot_request *request) {
  while (session->request && !session->has_ended) vv_sdk_wait(VV_NEVER);
  if (session->recording) {
    session->request = request;
    vv_store_wake(session->recording->store);
    while (!request->is_done && !session->has_ended) vv_sdk_wait(VV_NEVER);
  }
  return request->is_done ? request->is_saved : vv_fail(request->error, "the session has ended");
}

bool vv_session_snapshot(vv_session *session, const char *path, vv_error *error) {
  VV_FORWARD(session_snapshot, session, path, error);
  if (!session) return error && vv_fail(error, "the session never started");
  session_call call;
  bool saved = begin_call(&call, session, error) &&
               request_snapshot(session, &(vv_snapshot_request){.path = path, .error = call.error});
  end_call(&call);
  return saved;
}

bool vv_session_wait(vv_session *session, uint32_t timeout_ms) {
  VV_FORWARD(session_wait, session, timeout_ms);
  if (!session) return true;
  session_call call;
  bool ended = begin_call(&call, session, NULL) && wait_for_end(session, vv_after_ms(timeout_ms));
  end_call(&call);
  return ended;
}

bool vv_session_stop(vv_session *session, vv_error *error) {
  VV_FORWARD(session_stop, session, error);
  if (!session) return error && vv_fail(error, "the session never started");
  session_call call;
  bool written = false;
  if (begin_call(&call, session, error)) {
    ask_to_stop(session);
    wait_for_end(session, VV_NEVER);
    written = !session->has_failed;
    if (!written) *call.error = session->failure;
    free_session(session);
  }
  end_call(&call);
  return written;
}
