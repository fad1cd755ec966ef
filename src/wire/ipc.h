// The frames on a service's sockets, and the client's side of a connection.
#pragma once

#include <sys/uio.h>

#include "wire/fields/ipc.h"
#include "wire/proto_writer.h"
#include "wire/sockets.h"

enum {
  VV_MAX_FRAME_SIZE = 128 << 10,  // with its length
  VV_MAX_PAYLOAD_SIZE = VV_MAX_FRAME_SIZE - 64,
  // Linux queues a message of up to this size whole or not at all, so threads need no lock to send.
  VV_ATOMIC_PAYLOAD_SIZE = 30 << 10,
};

// In the order of their names in ipc.c. A service numbers them as it likes.
typedef enum {
  VV_CALL_INITIALIZE,
  VV_CALL_REGISTER_SOURCE,
  VV_CALL_UNREGISTER_SOURCE,
  VV_CALL_COMMIT,
  VV_CALL_GET_COMMANDS,
  VV_CALL_REGISTER_WRITER,
  VV_CALL_UNREGISTER_WRITER,
  VV_CALL_SOURCE_STARTED,
  VV_CALL_SOURCE_STOPPED,
  VV_CALL_TRIGGER,
  VV_CALL_SYNC,
  VV_CALL_UPDATE_SOURCE,

  VV_CALL_ENABLE,
  VV_CALL_DISABLE,
  VV_CALL_READ,
  VV_CALL_FREE,
  VV_CALL_FLUSH,
  VV_CALL_START,
  VV_CALL_DETACH,
  VV_CALL_ATTACH,
  VV_CALL_GET_STATS,
  VV_CALL_OBSERVE,
  VV_CALL_QUERY_STATE,
  VV_CALL_QUERY_CAPABILITIES,
  VV_CALL_CLONE,
  VV_CALL_QUERY_MATCHES,  // Vivace's own
  VV_CALL_COUNT,
} vv_call;

const char *vv_call_name(vv_call call);

VV_INLINE vv_port vv_call_port(vv_call call) {
  return call < VV_CALL_ENABLE ? VV_PRODUCER_PORT : VV_CONSUMER_PORT;
}

VV_INLINE const char *vv_port_name(vv_port port) {
  return port == VV_PRODUCER_PORT ? "ProducerPort" : "ConsumerPort";
}

// What has come in on a socket. Start it with `{.passed_fd = -1}`.
typedef struct {
  char *data;
  size_t start, end;
  int passed_fd;  // the latest, until it is taken
  bool is_damaged;
} vv_inbox;

typedef struct {
  uint64_t request_id;
  uint32_t kind;  // a VV_FRAME field, or 0
  vv_text body;
  vv_proto_field fields[VV_INVOKE_DROP_REPLY + 1];  // of the body
} vv_frame;

// Reads what is there without waiting, which ends the life of earlier frames. False once the peer
// has gone, or has sent what is no frame.
bool vv_inbox_receive(vv_inbox *inbox, int socket);
bool vv_inbox_next(vv_inbox *inbox, vv_frame *frame);
int vv_inbox_take_fd(vv_inbox *inbox);
void vv_inbox_free(vv_inbox *inbox);

// One sendmsg, which also passes `fd` unless that is -1.
ssize_t vv_socket_send(int socket, struct iovec *parts, size_t count, int fd, int flags);

// Everything of a frame before its payload. `fields` are the body's others, at most 24 bytes.
typedef struct {
  uint8_t bytes[64];
  size_t size;
} vv_frame_head;

vv_frame_head vv_frame_head_of(uint64_t request_id, uint32_t kind, vv_text fields,
                               uint32_t payload_field, size_t payload_size);

typedef struct {
  int socket;
  uint32_t service_id;
  uint32_t methods[VV_CALL_COUNT];  // 0 for those that the service lacks
  vv_inbox inbox;
} vv_client;

// Connects and binds, by a deadline on the clock of vv_awake_time. A client that failed is closed.
bool vv_client_open(vv_client *client, vv_port port, const char *path, uint64_t deadline,
                    vv_error *error);
void vv_client_close(vv_client *client);

enum { VV_WANTS_REPLY = 1, VV_WITHOUT_WAITING = 2 };

// Safe in a signal handler. `fd` is passed along unless it is -1. False if the service lacks the
// call, has gone, or takes nothing in.
bool vv_client_call(const vv_client *client, vv_call call, vv_text arguments, int fd,
                    unsigned flags);

// Replies say which call they answer, so make one of a kind at a time.
typedef struct {
  vv_call call;
  bool succeeded, has_more;
  vv_text payload;
} vv_reply;

// Waits until the socket has something, the deadline passes or a signal comes.
void vv_client_wait(const vv_client *client, uint64_t deadline);

// The next of those that vv_inbox_receive has read.
bool vv_client_next(vv_client *client, vv_reply *reply);
