// The in-process backend: the SDK hosts the service core, and is its only producer. Each session
// has a thread, which keeps its timers, faults its pages in and writes its files.
#pragma once

#include <pthread.h>

#include "sdk/backend.h"
#include "service/buffer_file.h"
#include "service/service.h"
#include "wire/config_text.h"

typedef struct {
  const char *path;
  vv_error *error;
  bool is_done, is_saved;
} vv_snapshot_request;

struct vv_session {
  vv_session_options options;  // only the callbacks remain valid
  bool is_unattended;  // no one will ask how it ended, so a failure is reported as a warning
  bool has_default_config;
  vv_proto_writer config;
  uint64_t family;
  char given_path[PATH_MAX];  // the first process's; the others put their pid in it

  // The session's thread has these to itself.
  vv_trace_file trace;
  vv_buffer_file buffer;
  unsigned snapshots;

  // Under the lock.
  vv_recording *recording;  // NULL once it has ended
  vv_snapshot_request *request;
  pthread_t thread;
  bool has_thread, has_ended, has_failed;
  vv_error failure;

  vv_session *next;
};

// Under the lock. `origin` names the config in messages.
vv_session *vv_in_process_start(const vv_session_options *options, const char *origin,
                                bool is_unattended, vv_error *error);

// The session's thread (sdk/session_thread.c).
void vv_session_thread_run(void *argument);
void vv_session_thread_wake(vv_store *store);

// The process as a producer (sdk/local_producer.c), under the lock.
extern vv_service vv_local_service;
vv_producer *vv_local_producer(void);
void vv_local_add_source(vv_source *source);
void vv_local_remove_source(vv_source *source);
void vv_local_forget_outlets(void);
