// The host's side of one socket. It never waits: what the peer does not take is queued.
#pragma once

#include "wire/ipc.h"

typedef struct vv_connection vv_connection;

// A call that can be answered later. All zeros is none, and answers to it go nowhere.
typedef struct {
  uint64_t id;
  bool wants_reply;
} vv_request;

// What serves a socket. Its struct starts with the vv_connection.
typedef struct {
  vv_port port;
  size_t size;
  void (*invoke)(vv_connection *connection, vv_call call, vv_request request, vv_text arguments);
  bool (*is_held)(vv_connection *connection);  // optional: its next calls have to wait
  void (*settle)(vv_connection *connection);   // optional: runs at the end of each round
  void (*close)(vv_connection *connection);
} vv_port_calls;

struct vv_connection {
  struct vv_host *host;
  const vv_port_calls *calls;
  int socket;
  int32_t pid;  // with the uid, as the kernel gives them
  uint32_t uid;
  vv_inbox inbox;
  vv_proto_writer outbox;
  size_t sent;     // of the outbox
  int fd_to_pass;  // goes with the next bytes, and stays its owner's; or -1
  bool is_held, is_deaf, is_closing;
  uint32_t watched;  // epoll's events
  vv_connection *next;
};

// Handles the calls that have come, as far as it is not held.
void vv_connection_read(vv_connection *connection);

// Sends what the socket takes.
void vv_connection_write(vv_connection *connection);

VV_INLINE size_t vv_connection_backlog(const vv_connection *connection) {
  return connection->outbox.size - connection->sent;
}

// The host closes it at the end of the round. `reason` is for the log, and may be NULL.
void vv_connection_drop(vv_connection *connection, const char *reason);

typedef enum { VV_REFUSED, VV_DONE, VV_MORE_TO_COME } vv_reply_kind;

void vv_connection_reply(vv_connection *connection, vv_request request, vv_reply_kind kind,
                         vv_text payload);

// The same, and frees the payload.
void vv_connection_reply_with(vv_connection *connection, vv_request request, vv_reply_kind kind,
                              vv_proto_writer *payload);
