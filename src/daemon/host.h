// Serves Perfetto's producer and consumer protocols on sockets, over the service core. `vivace
// daemon` runs one for good, and `vivace record` one on private sockets.
//
// One thread does the serving and waits for nobody. Each session is read out on a thread of its
// own. All of them block every signal.
#pragma once

#include "service/service.h"

typedef struct vv_host vv_host;

typedef struct {
  // Paths, or '@' and an abstract name. Producers may have several, with commas between them.
  const char *producer_socket, *consumer_socket;
  const char *group;  // optional: its members may consume, as the host's own user and root may
  void (*log)(const char *message);  // optional
} vv_host_options;

// The sockets take connections from when it returns. NULL on failure.
vv_host *vv_host_create(const vv_host_options *options, vv_error *error);

// Built-in data sources join with vv_service_connect and vv_producer_add_source, before
// vv_host_start or under the lock, and must outlive the host. Their vv_producer_calls run on the
// host's thread with the lock held, outside any vv_guard. They write from any thread, through a
// vv_chunk_writer on `instance->buffer->source` that they close by `forget`.
vv_service *vv_host_service(vv_host *host);

bool vv_host_start(vv_host *host, vv_error *error);

// For a built-in source that answers a flush or a stop later, from its own thread. A callback must
// not wait for a thread that takes the lock.
void vv_host_lock(vv_host *host);
void vv_host_unlock(vv_host *host);

// Stops the sessions, finishes the files that they write into, and removes the sockets. Accepts
// NULL.
void vv_host_destroy(vv_host *host);
