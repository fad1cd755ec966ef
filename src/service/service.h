// The tracing service's core: producers, their data sources, sessions and triggers. The SDK hosts
// it for in-process sessions, and the daemon for the whole system.
//
// It is a state machine with no thread, lock, socket or output of its own. The host calls it from
// one thread at a time, calls vv_recording_tick when that asks for it or the store wakes, and does
// the writing: on a recording's events it reads the store (service/store_reader.h) into a file
// (service/trace_file.h) or a socket, which needs no lock.
//
// Data does not pass through here. A producer in the host's process opens a vv_chunk_writer on its
// instance's buffer; chunks from another process go through service/remote_writer.h.
#pragma once

#include "service/store.h"
#include "vivace/session.h"

enum { VV_MAX_RECORDINGS = 15 };

typedef struct vv_producer vv_producer;
typedef struct vv_recording vv_recording;

// All zeros is a service with nothing in it.
typedef struct {
  vv_producer *producers;
  vv_recording *recordings;
  struct vv_trigger_use *trigger_uses;
  uint64_t last_id;  // of recordings, instances and flushes
  uint16_t last_buffer_id;
} vv_service;

// The host fills in the first part of each of the next two, and owns their memory.

typedef struct vv_data_source {
  const char *name;
  bool acknowledges_stop;  // with vv_instance_stopped
  bool handles_clear, skips_flush;
  void *context;

  vv_producer *producer;
  struct vv_data_source *next;
} vv_data_source;

// A data source at work for one session.
typedef struct vv_instance {
  uint64_t id;
  vv_data_source *source;
  vv_recording *recording;
  const vv_source_config *wanted;  // the entry of the TraceConfig
  vv_proto_writer config;          // the DataSourceConfig for the producer, with `buffer_id` in it
  vv_trace_buffer *buffer;
  uint16_t buffer_id;
  void *context;  // the producer's

  enum { VV_INSTANCE_SET_UP, VV_INSTANCE_STARTED, VV_INSTANCE_STOPPING, VV_INSTANCE_STOPPED } state;
  bool owes_start;  // a producer in another process has yet to say that it has started
  uint64_t awaited_flush;
  uint32_t epoch;         // of the buffer, when last cleared
  int64_t reported_loss;  // in packets, by a producer in another process
  struct vv_instance *next;
} vv_instance;

// Of the service's functions, these may call only the two acknowledgements. All are optional. An
// instance that was set up is always told to stop.
typedef struct {
  void (*set_up)(vv_instance *instance);
  void (*start)(vv_instance *instance);
  void (*flush)(vv_instance *instance, uint64_t flush_id);  // answer with vv_producer_flushed
  void (*clear)(vv_instance *instance);  // by clear_period_ms, and as a ring moves on
  void (*stop)(vv_instance *instance);
  // After a flush and after the stop, answered or not: the time to read open chunks.
  void (*scrape)(vv_instance *instance);
  // The instance is about to be freed. Close the writers of its buffer, or hold its source.
  void (*forget)(vv_instance *instance);
} vv_producer_calls;

struct vv_producer {
  const char *name;
  const char *alias;  // optional: a second name for filters to match
  uint32_t uid;
  const vv_producer_calls *calls;
  void *context;

  vv_service *service;
  vv_data_source *sources;
  vv_producer *next;
};

void vv_service_connect(vv_service *service, vv_producer *producer);
// Removes its sources too. What it has written stays.
void vv_service_disconnect(vv_producer *producer);

// Running sessions that want the source start it at once.
void vv_producer_add_source(vv_producer *producer, vv_data_source *source);
void vv_producer_remove_source(vv_data_source *source);

// Whether the filters of a config's source let in its name or its alias.
bool vv_producer_is_admitted(const vv_producer *producer, const vv_source_config *wanted);

// One answer covers all lower ids. Tick the recordings after either.
void vv_producer_flushed(vv_producer *producer, uint64_t flush_id);
void vv_instance_stopped(vv_instance *instance);

// NULL unless the producer has such an instance, so it reaches no one else's.
vv_instance *vv_producer_instance(const vv_producer *producer, uint64_t instance_id);
vv_instance *vv_producer_instance_for_buffer(const vv_producer *producer, uint32_t buffer_id);

// The producer need not be connected; only its names and uid are read.
vv_trigger_outcome vv_service_trigger(vv_service *service, const vv_producer *producer,
                                      vv_text name);

// For a service that has no recordings left. The quotas start afresh.
void vv_service_free(vv_service *service);

typedef enum {
  VV_RECORDING_WAITING,  // for a START trigger
  VV_RECORDING_RUNNING,
  VV_RECORDING_FINISHING,  // the last flush
  VV_RECORDING_STOPPING,
  VV_RECORDING_STOPPED,  // read the store, if vv_recording_has_trace
} vv_recording_state;

// What the host has to do, as bits.
enum {
  VV_RECORDING_WANTS_READ = 1,      // the store is drained, and it is time
  VV_RECORDING_WANTS_SNAPSHOT = 2,  // a CLONE trigger's delay is over, and the sources are flushed
  VV_RECORDING_FLUSHED = 4,         // a flush is over; see `flush_failed`
};

// A session, as the service sees it.
struct vv_recording {
  uint64_t id;
  vv_service *service;
  vv_store *store;
  vv_recording_state state;
  unsigned events;  // the host clears those that it has dealt with
  bool flush_failed;
  const vv_trigger_rule *trigger;  // the latest that was accepted
  vv_instance *instances;
  vv_chunk_writer journal;
  uint16_t first_buffer_id;

  // Times on the clock of vv_awake_time, or VV_NEVER.
  uint64_t stop_at, flush_ends_at, stop_ends_at, next_flush, next_clear, next_read, next_clocks;
  uint64_t snapshot_at;
  bool snapshot_follows_flush;

  vv_recording *next;
  vv_config config;  // the host keeps the bytes behind it
};

// Starts a session on a store made for this config, and takes the store over, also on failure.
vv_recording *vv_recording_create(vv_service *service, const vv_config *config, vv_store *store,
                                  vv_error *error);

// Does what is due, and returns when it is next needed. Look at `state` and `events` afterwards.
uint64_t vv_recording_tick(vv_recording *recording);

// Both take effect over the next ticks. Stopping flushes first.
void vv_recording_flush(vv_recording *recording);
void vv_recording_stop(vv_recording *recording);

// False while a trigger has not fired, and always for a CLONE session, which gives only snapshots.
bool vv_recording_has_trace(const vv_recording *recording);

// Stops its sources without waiting. Returns the store, for the host to release.
vv_store *vv_recording_free(vv_recording *recording);
