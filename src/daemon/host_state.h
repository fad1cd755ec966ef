// The inside of a host, for the files of this folder. All of it is under the host's lock.
#pragma once

#include <pthread.h>

#include "daemon/connection.h"
#include "daemon/host.h"
#include "daemon/listener.h"

enum { VV_MAX_LISTENERS = 16 };

struct vv_host {
  vv_service service;
  vv_connection *connections;
  struct vv_hosted_session *sessions;
  void (*log)(const char *message);

  vv_listener listeners[VV_MAX_LISTENERS];  // the first is the consumers'
  size_t listener_count;
  size_t most_connections;
  uint32_t last_producer_id;

  pthread_mutex_t lock;
  pthread_cond_t changed;  // a session has work, or a consumer has room, or a thread has ended
  pthread_t thread;
  size_t session_threads;
  int epoll, wakeup;
  bool has_thread;
  _Atomic bool is_ending;
  uint64_t ends_by;  // for the consumers that are still to read
};

extern const vv_port_calls vv_producer_port_calls, vv_consumer_port_calls;

// Has the host's thread go round. Needs no lock.
void vv_host_wake(vv_host *host);

void vv_host_log(const vv_host *host, const char *format, ...) VV_PRINTF(2);

// Appends TracingServiceState in pieces that each fit a frame, each as VV_QUERY_REPLY_STATE. It
// has only the sessions that the user may see.
void vv_host_describe(const vv_host *host, uint32_t uid, bool sessions_only, vv_proto_writer *out);
