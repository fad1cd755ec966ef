// The HTTP endpoints that Perfetto's clients call. Each client has a thread, and they take turns
// with the session.
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "rpc/http.h"
#include "rpc/session.h"

typedef struct {
  vv_rpc_session session;
  const char *trace_name;  // of the session's first trace, or NULL
  const char *origins;     // see vv_rpc_refusal
  // The rest is filled in.
  vv_http http;
  struct MHD_Daemon *daemon;
  sem_t turn;
  pthread_mutex_t lock;  // for what follows, and for `trace_name`
  int client;            // the socket of the request that has the turn, or -1
  vv_sql *running;       // the connection, if that request uses it
  bool is_stopping;
} vv_rpc_server;

// Takes over the socket. SIGPIPE must be ignored. Call vv_rpc_stop whether or not this succeeds.
bool vv_rpc_start(vv_rpc_server *server, int listener, vv_error *error);

// Interrupts the running query if its client has gone. Call it every so often. Returns whether a
// request has the turn.
bool vv_rpc_watch(vv_rpc_server *server);

void vv_rpc_stop(vv_rpc_server *server);
