// A session as the host has it: the recording, the consumer that owns it, and its way out.
#pragma once

#include "daemon/compression.h"
#include "daemon/connection.h"
#include "service/service.h"

typedef struct vv_hosted_session vv_hosted_session;

// A consumer at the other end of a socket, with the calls that await their answers.
typedef struct {
  vv_connection connection;
  vv_hosted_session *session;
  vv_request enable, read, observe, clone;
  vv_request flushes[16];
  size_t flush_count;
  unsigned observed;  // the VV_OBSERVE types
  bool reads_framed;
} vv_consumer_port;

// A producer's data source that the config names. It stays when the producer has gone.
typedef struct vv_noted_source {
  struct vv_noted_source *next;
  uint32_t producer_id;  // 0 if it is built in
  int32_t pid;
  uint32_t buffer;
  bool is_filtered_out;
  uint64_t bytes;  // counted in the first of those with the same producer and buffer
  const char *producer;
  char source[];
} vv_noted_source;

// What the session's thread has to do, as bits.
enum {
  VV_JOB_DRAIN = 1,   // into the file
  VV_JOB_FINISH = 2,  // the file
  VV_JOB_SEND = 4,    // to the consumer
  VV_JOB_CLONE = 8,   // for the sessions that wait for a copy of this one
  VV_JOB_EXIT = 16,   // and free the session
};

struct vv_hosted_session {
  struct vv_host *host;
  vv_consumer_port *consumer;  // NULL once it has detached or gone
  vv_proto_writer detach_key;  // empty unless detached
  uint32_t uid;
  uint64_t id, start_realtime;
  vv_proto_writer config_bytes;
  vv_config config;
  vv_recording *recording;  // NULL in a copy, and until a deferred start
  vv_store *store;
  vv_hosted_session *original;  // of a copy that is still to be made
  bool is_copy, awaits_flush;

  vv_noted_source *sources;
  size_t source_count;
  uint64_t started_by;  // the deadline for telling the consumer; VV_NEVER once that is done

  uint64_t leaves_at;  // once the service is shutting down

  int file;  // or -1
  bool file_is_regular;
  unsigned jobs;
  bool is_finishing, has_ended, has_sent_statistics;
  bool file_is_closed;  // it is full, or writing failed
  vv_error failure;     // empty if there is none
  _Atomic bool is_abandoned;

  // Its thread's own.
  vv_compressor compressor;

  vv_hosted_session *next;
};

// Takes over `file`, also on failure. NULL on failure.
vv_hosted_session *vv_session_enable(vv_consumer_port *consumer, vv_text config, int file,
                                     vv_error *error);

// For one with deferred_start; it does nothing to others.
void vv_session_begin(vv_hosted_session *session);
void vv_session_disable(vv_hosted_session *session);

// Flushes the original and copies its buffers, and then answers the consumer's `clone`.
vv_hosted_session *vv_session_clone(vv_consumer_port *consumer, vv_hosted_session *original,
                                    vv_error *error);
void vv_session_finish_clone(vv_hosted_session *copy, vv_store *store, const char *problem);

// Its consumer has no more use for it. A file that it writes into is finished first.
void vv_session_abandon(vv_hosted_session *session);

void vv_session_add_job(vv_hosted_session *session, unsigned job);

// The thread that does the jobs. It frees the session at its end.
bool vv_session_thread_create(vv_hosted_session *session, vv_error *error);
void vv_session_free(vv_hosted_session *session);

// Does what is due in every session, and returns when it is next needed.
uint64_t vv_sessions_tick(struct vv_host *host);

// Whether the producer writes to a buffer that is nearly full, and that is being emptied.
bool vv_sessions_hold_back(const struct vv_host *host, const vv_producer *producer);

// Which sources matched, and what they wrote.
void vv_sessions_note_source(struct vv_host *host, const vv_data_source *source);
void vv_session_note_all_sources(vv_hosted_session *session);
uint64_t *vv_session_tally(const vv_instance *instance);  // may be NULL
void vv_session_send_matches(vv_consumer_port *consumer, vv_request request);

// Tell a consumer that observes such events. `event` holds fields of ObservableEvents.
void vv_session_report(const vv_hosted_session *session, unsigned type, vv_proto_writer *event);
void vv_session_report_instance(const vv_instance *instance, unsigned state);
