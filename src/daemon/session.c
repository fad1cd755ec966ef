#include "daemon/session.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "daemon/host_state.h"
#include "daemon/producer_port.h"
#include "wire/config_catalog.h"

// With copies, and those that have ended and are still to be read.
enum { MOST_SESSIONS = 64, MOST_OF_ANOTHER_USER = 5 };
enum { TIME_TO_ASK_MS = 1000 };

void vv_session_add_job(vv_hosted_session *session, unsigned job) {
  if ((session->jobs & job) == job) return;
  session->jobs |= job;
  pthread_cond_broadcast(&session->host->changed);
}

void vv_session_free(vv_hosted_session *session) {
  vv_store_release(session->store);
  if (session->file >= 0) close(session->file);
  for (vv_noted_source *source; (source = session->sources); free(source)) {
    session->sources = source->next;
  }
  vv_compressor_free(&session->compressor);
  vv_proto_free(&session->config_bytes);
  vv_proto_free(&session->detach_key);
  free(session);
}

static bool has_room_for_session(const vv_host *host, uint32_t uid, vv_error *error) {
  size_t all = 0, own = 0;
  for (const vv_hosted_session *each = host->sessions; each; each = each->next) {
    all++;
    own += each->uid == uid && !each->is_abandoned;
  }
  if (host->is_ending) return vv_fail(error, "the service is shutting down");
  if (all >= MOST_SESSIONS) return vv_fail(error, "the service already has %zu sessions", all);
  if (own < MOST_OF_ANOTHER_USER || !uid || uid == geteuid()) return true;
  return vv_fail(error, "user %u already has %zu sessions", uid, own);
}

static vv_hosted_session *new_session(const vv_consumer_port *consumer, vv_text config,
                                      vv_error *error) {
  const vv_connection *connection = &consumer->connection;
  if (!has_room_for_session(connection->host, connection->uid, error)) return NULL;
  vv_hosted_session *session = calloc(1, sizeof *session);
  if (session) {
    session->host = connection->host;
    session->uid = connection->uid;
    session->file = -1;
    session->start_realtime = vv_read_clock(CLOCK_REALTIME);
    session->started_by = VV_NEVER;
    session->compressor = vv_compressor_for(config);
    vv_put_raw(&session->config_bytes, config.data, config.size);
  }
  if (!session || session->config_bytes.failed) {
    vv_fail(error, "out of memory");
  } else if (vv_config_decode(&session->config, vv_proto_written(&session->config_bytes), error) &&
             vv_config_check_served(session->config.bytes, &(vv_warnings){0}, error)) {
    return session;
  }
  if (session) vv_session_free(session);
  return NULL;
}

static bool enlist(vv_hosted_session *session, vv_consumer_port *consumer, vv_error *error) {
  if (!vv_session_thread_create(session, error)) return false;
  session->id = ++session->host->service.last_id;
  session->consumer = consumer;
  session->next = session->host->sessions;
  session->host->sessions = session;
  return true;
}

// The service may be root, so it opens a path only for those who could have done so themselves.
static bool create_file(vv_hosted_session *session, vv_error *error) {
  vv_text wanted = session->config.output_path;
  if (session->uid && session->uid != geteuid()) {
    return vv_fail(error, "output_path is only for the service's own user; pass the file instead");
  }
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s", VV_TEXT_ARGS(wanted));
  if (*path != '/') return vv_fail(error, "output_path must be absolute");
  session->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  return session->file >= 0 || vv_fail(error, "%s: %s", path, strerror(errno));
}

static bool choose_file(vv_hosted_session *session, vv_error *error) {
  bool has_path = session->config.output_path.size;
  if (!session->config.write_into_file) {
    if (session->file >= 0) close(session->file);
    session->file = -1;
    return true;
  }
  if (has_path == (session->file >= 0)) {
    return vv_fail(error, "write_into_file needs either output_path or a file from the consumer");
  }
  if (has_path && !create_file(session, error)) return false;
  struct stat status;
  session->file_is_regular = !fstat(session->file, &status) && S_ISREG(status.st_mode);
  return true;
}

static void wake_host(vv_store *store) {
  vv_host_wake(((vv_hosted_session *)store->context)->host);
}

// Answers the consumer's `enable`, if the session has ended.
static void session_report_end(vv_hosted_session *session) {
  vv_consumer_port *consumer = session->consumer;
  if (!consumer || !session->has_ended) return;
  vv_proto_writer reply = {0};
  vv_put_varint(&reply, VV_ENABLE_REPLY_DISABLED, true);
  if (*session->failure.message) {
    vv_put_string(&reply, VV_ENABLE_REPLY_ERROR, session->failure.message);
  }
  vv_connection_reply_with(&consumer->connection, consumer->enable, VV_DONE, &reply);
  consumer->enable = (vv_request){0};
}

void vv_session_begin(vv_hosted_session *session) {
  if (session->recording || session->has_ended) return;
  const vv_store_options options = {
      .fd = -1, .is_drained = session->file >= 0, .wake = wake_host, .context = session};
  vv_error error;
  vv_store *store = vv_store_create(&session->config, &options, &error);
  if (store) {
    session->recording =
        vv_recording_create(&session->host->service, &session->config, store, &error);
  }
  if (!session->recording) {
    session->failure = error;
    session->has_ended = true;
    return;
  }
  session->store = store;
  session->id = session->recording->id;
  session->started_by = 0;
  vv_session_note_all_sources(session);
}

vv_hosted_session *vv_session_enable(vv_consumer_port *consumer, vv_text config, int file,
                                     vv_error *error) {
  vv_hosted_session *session = new_session(consumer, config, error);
  if (!session) {
    if (file >= 0) close(file);
    return NULL;
  }
  session->file = file;
  if (!choose_file(session, error) || !enlist(session, consumer, error)) {
    vv_session_free(session);
    return NULL;
  }
  vv_proto_field fields[VV_CONFIG_DEFERRED_START + 1];
  vv_proto_unpack(config, fields, VV_LENGTH(fields));
  if (!fields[VV_CONFIG_DEFERRED_START].value) vv_session_begin(session);
  if (!session->has_ended) return session;
  *error = session->failure;
  vv_session_abandon(session);
  return NULL;
}

void vv_session_disable(vv_hosted_session *session) {
  if (session->recording) vv_recording_stop(session->recording);
  if (!session->recording) session->has_ended = true;
}

void vv_session_abandon(vv_hosted_session *session) {
  session->consumer = NULL;
  session->original = NULL;
  session->is_abandoned = true;
  pthread_cond_broadcast(&session->host->changed);
}

vv_hosted_session *vv_session_clone(vv_consumer_port *consumer, vv_hosted_session *original,
                                    vv_error *error) {
  vv_hosted_session *copy = new_session(consumer, original->config.bytes, error);
  if (!copy) return NULL;
  if (!enlist(copy, consumer, error)) {
    vv_session_free(copy);
    return NULL;
  }
  copy->is_copy = copy->has_ended = true;
  copy->original = original;
  copy->awaits_flush = original->recording->state == VV_RECORDING_RUNNING;
  if (copy->awaits_flush) vv_recording_flush(original->recording);
  if (!copy->awaits_flush) vv_session_add_job(original, VV_JOB_CLONE);
  return copy;
}

void vv_session_finish_clone(vv_hosted_session *copy, vv_store *store, const char *problem) {
  vv_proto_writer reply = {0};
  vv_put_varint(&reply, VV_CLONE_REPLY_SUCCESS, store != NULL);
  vv_put_string(&reply, VV_CLONE_REPLY_ERROR, store ? NULL : problem);
  vv_connection_reply_with(&copy->consumer->connection, copy->consumer->clone, VV_DONE, &reply);
  copy->store = store;
  copy->original = NULL;
}

void vv_session_report(const vv_hosted_session *session, unsigned type, vv_proto_writer *event) {
  vv_consumer_port *consumer = session->consumer;
  if (consumer && consumer->observed & type) {
    vv_proto_writer reply = {.failed = event->failed};
    vv_put_text(&reply, VV_OBSERVE_REPLY_EVENTS, vv_proto_written(event));
    vv_connection_reply_with(&consumer->connection, consumer->observe, VV_MORE_TO_COME, &reply);
  }
  vv_proto_free(event);
}

// A producer that never says that it has started delays the news only so long.
static void report_start_when_due(vv_hosted_session *session) {
  const vv_recording *recording = session->recording;
  if (session->started_by == VV_NEVER || recording->state == VV_RECORDING_WAITING) return;
  uint64_t now = vv_awake_time();
  if (!session->started_by) {
    session->started_by = now + recording->config.stop_timeout_ms * VV_NS_PER_MS;
  }
  for (const vv_instance *each = recording->instances; each; each = each->next) {
    if (each->owes_start && now < session->started_by) return;
  }
  session->started_by = VV_NEVER;
  vv_proto_writer event = {0};
  vv_put_varint(&event, VV_OBSERVED_ALL_STARTED, true);
  vv_session_report(session, VV_OBSERVE_ALL_STARTED, &event);
}

static void report_snapshot(const vv_hosted_session *session) {
  vv_proto_writer event = {0};
  size_t hit = vv_put_begin(&event, VV_OBSERVED_SNAPSHOT);
  vv_put_varint(&event, VV_OBSERVED_SNAPSHOT_SESSION_ID, session->id);
  vv_put_text(&event, VV_OBSERVED_SNAPSHOT_TRIGGER, session->recording->trigger->name);
  vv_put_end(&event, hit);
  vv_session_report(session, VV_OBSERVE_SNAPSHOTS, &event);
}

static void follow_flush(vv_hosted_session *session) {
  vv_consumer_port *consumer = session->consumer;
  for (size_t i = 0; consumer && i < consumer->flush_count; i++) {
    vv_connection_reply(&consumer->connection, consumer->flushes[i],
                        session->recording->flush_failed ? VV_REFUSED : VV_DONE, (vv_text){0});
  }
  if (consumer) consumer->flush_count = 0;
  for (vv_hosted_session *copy = session->host->sessions; copy; copy = copy->next) {
    if (copy->original != session) continue;
    copy->awaits_flush = false;
    vv_session_add_job(session, VV_JOB_CLONE);
  }
  if (session->file >= 0) session->recording->events |= VV_RECORDING_WANTS_READ;
}

// Draining frees no open chunk, so more of them than a buffer has spare slots would clog it.
static void request_drain(vv_hosted_session *session) {
  if (session->jobs & VV_JOB_DRAIN) return;
  for (const vv_instance *each = session->recording->instances; each; each = each->next) {
    vv_producer_port *port = vv_producer_port_of(each->source->producer);
    if (port && each->buffer->header->writers > each->buffer->spare_slots) {
      vv_producer_memory_finish_chunks(&port->memory, each->buffer_id);
    }
  }
  vv_session_add_job(session, VV_JOB_DRAIN);
}

static uint64_t tick_recording(vv_hosted_session *session) {
  vv_recording *recording = session->recording;
  if (session->file_is_closed || session->is_abandoned) vv_recording_stop(recording);
  uint64_t deadline = vv_recording_tick(recording);
  report_start_when_due(session);
  if (recording->events & VV_RECORDING_FLUSHED) follow_flush(session);
  if (recording->events & VV_RECORDING_WANTS_SNAPSHOT) report_snapshot(session);
  bool writes = session->file >= 0 && vv_recording_has_trace(recording);
  if (recording->events & VV_RECORDING_WANTS_READ && writes && !session->file_is_closed) {
    request_drain(session);
  }
  recording->events = 0;
  if (recording->state == VV_RECORDING_STOPPED && !session->is_finishing) {
    session->is_finishing = true;
    if (writes) vv_session_add_job(session, VV_JOB_FINISH);
    if (!writes) session->has_ended = true;
  }
  if (session->started_by) deadline = VV_MIN(deadline, session->started_by);
  return deadline;
}

// A service that is shutting down still lets a consumer have its trace, if it asks at once.
static bool is_over(vv_hosted_session *session) {
  if (!session->is_abandoned && !session->host->is_ending) return false;
  if (session->recording && session->file >= 0) return session->has_ended;
  if (!session->consumer) return true;
  uint64_t now = vv_awake_time();
  if (!session->leaves_at || !session->has_ended || session->consumer->read.wants_reply) {
    session->leaves_at = VV_MIN(now + TIME_TO_ASK_MS * VV_NS_PER_MS, session->host->ends_by);
  }
  return now >= session->leaves_at;
}

static void retire(vv_hosted_session *session) {
  for (vv_hosted_session *copy = session->host->sessions; copy; copy = copy->next) {
    if (copy->original == session) vv_session_finish_clone(copy, NULL, "the session has gone");
  }
  if (session->consumer) session->consumer->session = NULL;
  vv_session_abandon(session);
  if (session->recording) vv_recording_free(session->recording);
  session->recording = NULL;
  vv_session_add_job(session, VV_JOB_EXIT);
}

uint64_t vv_sessions_tick(vv_host *host) {
  uint64_t next = VV_NEVER;
  for (vv_hosted_session **link = &host->sessions, *session; (session = *link);) {
    if (host->is_ending) vv_session_disable(session);
    uint64_t deadline = session->recording ? tick_recording(session) : VV_NEVER;
    if (session->consumer && session->consumer->enable.wants_reply) session_report_end(session);
    if (is_over(session)) {
      *link = session->next;
      retire(session);
      continue;
    }
    if (session->recording && vv_store_prepare(session->store)) deadline = 0;
    if (session->leaves_at) deadline = VV_MIN(deadline, session->leaves_at);
    next = VV_MIN(next, deadline);
    link = &session->next;
  }
  return next;
}

static bool is_nearly_full(const vv_trace_buffer *buffer) {
  uint32_t open = vv_trace_buffer_open_slots(buffer);
  return atomic_load(&buffer->header->used_slots) > buffer->nominal_slots / 2 + open;
}

// Only a file can be relied on to take what it is given; a pipe could hold up other sessions.
bool vv_sessions_hold_back(const vv_host *host, const vv_producer *producer) {
  for (const vv_hosted_session *session = host->sessions; session; session = session->next) {
    const vv_recording *recording = session->recording;
    if (!recording || !session->file_is_regular || session->file_is_closed ||
        session->is_finishing || !vv_recording_has_trace(recording)) {
      continue;
    }
    for (const vv_instance *each = recording->instances; each; each = each->next) {
      if (each->source->producer == producer && is_nearly_full(each->buffer)) return true;
    }
  }
  return false;
}
