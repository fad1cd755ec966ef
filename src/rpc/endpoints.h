// What each path does.
#pragma once

#include "rpc/results.h"
#include "rpc/server.h"

enum { VV_RPC_MAX_BODY_MB = 64 };  // a piece of a trace has no limit

typedef struct vv_rpc_request {
  vv_rpc_server *server;
  struct MHD_Connection *connection;
  const struct vv_rpc_endpoint *endpoint;
  bool has_turn;
  vv_proto_writer body;  // `failed` if it was too large
  vv_results results;
  unsigned status;  // 200 unless the endpoint changes it
  vv_error failure;
} vv_rpc_request;

typedef enum {
  VV_RPC_USES_NOTHING,
  VV_RPC_USES_SESSION,  // from the end of its body to the end of its answer
  VV_RPC_SENDS_PIECE,   // from the start of its body, which goes to the session as it comes
} vv_rpc_use;

typedef struct vv_rpc_endpoint {
  const char *path;
  vv_rpc_use use;
  struct MHD_Response *(*answer)(vv_rpc_request *request);
} vv_rpc_endpoint;

// NULL if there is none.
const vv_rpc_endpoint *vv_rpc_endpoint_at(const char *path);
