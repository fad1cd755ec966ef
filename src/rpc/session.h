// The one trace that a server's clients share, and its connection. One thread uses it at a time.
#pragma once

#include "rpc/upload.h"
#include "vivace/query.h"

// What the program decides.
typedef struct {
  vv_sql *(*connect)(vv_trace *trace, void *context, vv_error *error);
  void (*warn)(const char *message);  // of damage in a trace that a client sent
  void *context;
} vv_rpc_host;

// Set the host, and the trace if there is one to begin with. The session takes it over.
typedef struct {
  vv_rpc_host host;
  vv_trace *trace;
  vv_sql *sql;
  vv_upload *upload;
  unsigned sender;  // of the upload
  bool has_failed;  // the last upload held no trace
  vv_error failure;
} vv_rpc_session;

// A piece begins a new trace, unless its sender is in the middle of one.
void vv_rpc_begin_piece(vv_rpc_session *session, unsigned sender);
void vv_rpc_append(vv_rpc_session *session, vv_text bytes);
bool vv_rpc_end_piece(vv_rpc_session *session, vv_error *error);
void vv_rpc_end_upload(vv_rpc_session *session);

// Drops the upload, whose sender left in the middle of a piece.
void vv_rpc_abandon(vv_rpc_session *session);

// NULL during an upload, or after one that failed. Before any trace, its tables are empty.
vv_sql *vv_rpc_connection(vv_rpc_session *session, vv_error *error);

// Forgets what statements have created and included.
void vv_rpc_disconnect(vv_rpc_session *session);

// Drops the trace too. The session can be used again.
void vv_rpc_clear(vv_rpc_session *session);
