// Each session's thread, which reads its store out. It may wait for a slow file or consumer, and
// holds the host's lock only between such waits.
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "daemon/host_state.h"
#include "daemon/session.h"

enum {
  BACKLOG_WHILE_SENDING = 1 << 20,
  REPLY_SIZE = 96 << 10,
  LARGEST_SLICE = 24 << 10,
  PIPE_PATIENCE_MS = 1000,
};

typedef struct {
  vv_trace_sink sink;
  vv_hosted_session *session;
  bool is_framed;
  vv_proto_writer reply;
} session_sink;

// A pipe gets no more than it is sure to take, so that a session nobody wants can end.
static ssize_t write_some(const vv_hosted_session *session, vv_text bytes) {
  if (session->file_is_regular) return write(session->file, bytes.data, bytes.size);
  struct pollfd pipe = {.fd = session->file, .events = POLLOUT};
  while (!poll(&pipe, 1, PIPE_PATIENCE_MS)) {
    errno = ETIMEDOUT;
    if (session->is_abandoned || session->host->is_ending) return -1;
  }
  return write(session->file, bytes.data, VV_MIN(bytes.size, PIPE_BUF));
}

static bool write_to_file(vv_trace_sink *sink, vv_text packets, vv_error *error) {
  vv_hosted_session *session = ((session_sink *)sink)->session;
  if (!vv_compress(&session->compressor, &packets, error)) return false;
  sink->size += packets.size;
  while (packets.size) {
    ssize_t written = write_some(session, packets);
    if (written < 0) return vv_fail(error, "cannot write the trace: %s", strerror(errno));
    packets = vv_text_skip(packets, (size_t)written);
  }
  return true;
}

static void drain(vv_hosted_session *session, session_sink *file, bool is_last) {
  vv_error error;
  bool written = !*session->failure.message;
  if (written && (is_last || !file->sink.is_full)) {
    pthread_mutex_unlock(&session->host->lock);
    written = vv_store_read(session->store, &file->sink, is_last, &error);
    pthread_mutex_lock(&session->host->lock);
    if (!written) session->failure = error;
  }
  session->file_is_closed = !written || file->sink.is_full;
  session->has_ended |= is_last;
}

static bool send_reply(session_sink *out, vv_error *error) {
  vv_hosted_session *session = out->session;
  vv_host *host = session->host;
  pthread_mutex_lock(&host->lock);
  while (session->consumer &&
         vv_connection_backlog(&session->consumer->connection) > BACKLOG_WHILE_SENDING) {
    pthread_cond_wait(&host->changed, &host->lock);
  }
  vv_consumer_port *consumer = out->reply.failed ? NULL : session->consumer;
  if (consumer) {
    vv_connection_reply(&consumer->connection, consumer->read, VV_MORE_TO_COME,
                        vv_proto_written(&out->reply));
    vv_connection_write(&consumer->connection);
    if (vv_connection_backlog(&consumer->connection)) vv_host_wake(host);
  }
  pthread_mutex_unlock(&host->lock);
  out->reply.size = 0;
  return consumer || vv_fail(error, "the trace could not be sent");
}

static bool send_framed(session_sink *out, vv_text packets, vv_error *error) {
  while (packets.size) {
    size_t size = VV_MIN(packets.size, REPLY_SIZE);
    vv_put_bytes(&out->reply, VV_READ_REPLY_FRAMED, packets.data, size);
    packets = vv_text_skip(packets, size);
    vv_put_varint(&out->reply, VV_READ_REPLY_ENDS_PACKET, !packets.size);
    if (!send_reply(out, error)) return false;
  }
  return true;
}

static bool send_sliced(session_sink *out, vv_text packets, vv_error *error) {
  vv_proto_reader reader = vv_proto_read(packets);
  for (vv_proto_field packet; vv_proto_next(&reader, &packet);) {
    for (vv_text rest = packet.bytes; rest.size;) {
      size_t size = VV_MIN(rest.size, LARGEST_SLICE);
      size_t slice = vv_put_begin(&out->reply, VV_READ_REPLY_SLICES);
      vv_put_bytes(&out->reply, VV_SLICE_DATA, rest.data, size);
      rest = vv_text_skip(rest, size);
      vv_put_varint(&out->reply, VV_SLICE_ENDS_PACKET, !rest.size);
      vv_put_end(&out->reply, slice);
      if (out->reply.size >= REPLY_SIZE && !send_reply(out, error)) return false;
    }
  }
  return !out->reply.size || send_reply(out, error);
}

static bool write_to_consumer(vv_trace_sink *sink, vv_text packets, vv_error *error) {
  session_sink *out = (session_sink *)sink;
  if (!vv_compress(&out->session->compressor, &packets, error)) return false;
  sink->size += packets.size;
  return (out->is_framed ? send_framed : send_sliced)(out, packets, error);
}

static void send_trace(vv_hosted_session *session) {
  if (!session->consumer) return;
  session_sink out = {.sink.write = write_to_consumer,
                      .session = session,
                      .is_framed = session->consumer->reads_framed};
  bool is_last = session->has_ended && !session->has_sent_statistics;
  session->has_sent_statistics |= is_last;
  vv_error error;
  pthread_mutex_unlock(&session->host->lock);
  bool sent = vv_store_read(session->store, &out.sink, is_last, &error);
  vv_proto_free(&out.reply);
  pthread_mutex_lock(&session->host->lock);
  vv_consumer_port *consumer = session->consumer;
  if (!consumer) return;
  vv_connection_reply(&consumer->connection, consumer->read, sent ? VV_DONE : VV_REFUSED,
                      (vv_text){0});
  consumer->read = (vv_request){0};
}

static vv_hosted_session *next_copy_of(const vv_hosted_session *session, uint64_t id) {
  vv_hosted_session *copy = session->host->sessions;
  while (copy && (copy->original != session || copy->awaits_flush || (id && copy->id != id))) {
    copy = copy->next;
  }
  return copy;
}

// A copy's consumer can leave while the lock is not held, so it is looked up again.
static void make_copies(vv_hosted_session *session) {
  for (vv_hosted_session *copy; (copy = next_copy_of(session, 0));) {
    uint64_t id = copy->id;
    vv_error error;
    pthread_mutex_unlock(&session->host->lock);
    vv_store *store = vv_store_clone(session->store, &error);
    pthread_mutex_lock(&session->host->lock);
    if ((copy = next_copy_of(session, id))) vv_session_finish_clone(copy, store, error.message);
    if (!copy) vv_store_release(store);
  }
}

static void *do_jobs(void *argument) {
  vv_hosted_session *session = argument;
  vv_host *host = session->host;
  session_sink file = {.sink = {.write = write_to_file, .limit = session->config.max_file_size},
                       .session = session};
  pthread_setname_np(pthread_self(), "vivace-session");
  pthread_mutex_lock(&host->lock);
  for (;;) {
    while (!session->jobs) pthread_cond_wait(&host->changed, &host->lock);
    unsigned jobs = session->jobs;
    session->jobs = 0;
    if (jobs & VV_JOB_EXIT) break;
    if (jobs & VV_JOB_CLONE) make_copies(session);
    if (jobs & (VV_JOB_DRAIN | VV_JOB_FINISH)) drain(session, &file, jobs & VV_JOB_FINISH);
    if (jobs & VV_JOB_SEND) send_trace(session);
    vv_host_wake(host);
  }
  pthread_mutex_unlock(&host->lock);
  vv_session_free(session);
  pthread_mutex_lock(&host->lock);
  host->session_threads--;
  pthread_cond_broadcast(&host->changed);
  pthread_mutex_unlock(&host->lock);
  return NULL;
}

bool vv_session_thread_create(vv_hosted_session *session, vv_error *error) {
  pthread_t thread;
  int cause = pthread_create(&thread, NULL, do_jobs, session);
  if (cause) return vv_fail(error, "cannot start the session's thread: %s", strerror(cause));
  pthread_detach(thread);
  session->host->session_threads++;
  return true;
}
