// Runs a session on a service, ours or Perfetto's. One thread at a time may use a consumer.
#pragma once

#include "service/store_reader.h"

typedef struct vv_consumer vv_consumer;

// A data source of one producer that the session's config names.
typedef struct vv_match {
  char *source, *producer;
  // Only our service tells these.
  int32_t pid;
  bool is_filtered_out;  // by the producer name filters
  int64_t bytes;         // that the producer sent to the source's buffer; -1 if that is not known
  struct vv_match *next;
} vv_match;

// It changes during any call on the consumer.
typedef struct {
  bool is_vivace;      // the service is ours
  bool has_started;    // every source that was there at the start is recording
  bool has_ended;      // read the trace now, unless it has gone into the file
  unsigned snapshots;  // CLONE_SNAPSHOT triggers whose copy is still to be taken
  char trigger[128];   // the latest of them
  vv_match *matches;
} vv_consumer_status;

// `path` is NULL for the usual socket (wire/sockets.h). NULL on failure.
vv_consumer *vv_consumer_connect(const char *path, vv_error *error);

// Closing ends the session and frees its buffers. Accepts NULL.
void vv_consumer_close(vv_consumer *consumer);

const vv_consumer_status *vv_consumer_status_of(const vv_consumer *consumer);

// Starts a session with a binary TraceConfig, and fails if the service refuses it. From then on, a
// producer that connects joins it. `file` is for write_into_file and stays the caller's; or -1.
bool vv_consumer_enable(vv_consumer *consumer, vv_text config, int file, vv_error *error);

// Waits up to `timeout_ms` for news, or for a signal. Fails if the service has gone or the session
// has failed. To wait for other things too, poll vv_consumer_socket and call it with 0.
bool vv_consumer_wait(vv_consumer *consumer, int timeout_ms, vv_error *error);
int vv_consumer_socket(const vv_consumer *consumer);

// Fails if some producer did not answer in time; the session goes on.
bool vv_consumer_flush(vv_consumer *consumer, vv_error *error);

// Flushes, disables, and waits until the session has ended. It may have ended already.
bool vv_consumer_stop(vv_consumer *consumer, vv_error *error);

// Moves what the buffers hold to the sink. A session whose trigger never fired gives no byte.
bool vv_consumer_read(vv_consumer *consumer, vv_trace_sink *sink, vv_error *error);

// Takes the copy that a CLONE_SNAPSHOT trigger asked for, while the session goes on.
bool vv_consumer_read_snapshot(vv_consumer *consumer, vv_trace_sink *sink, vv_error *error);

// The same for this user's session with that unique_session_name, on a consumer that has none.
bool vv_consumer_read_copy(vv_consumer *fresh, const char *session_name, vv_trace_sink *sink,
                           vv_error *error);

// Brings `matches` up to date. With Perfetto's service they are only those that have started.
bool vv_consumer_update_matches(vv_consumer *consumer, vv_error *error);

// The bytes that have gone into the session's buffers, for a display of progress.
bool vv_consumer_bytes_written(vv_consumer *consumer, uint64_t *bytes, vv_error *error);

// Appends a TracingServiceState (wire/fields/ipc.h): producers, data sources and sessions.
bool vv_consumer_query(vv_consumer *consumer, vv_proto_writer *state, vv_error *error);
