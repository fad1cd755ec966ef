#include "daemon/connection.h"

#include <errno.h>

#include "daemon/host_state.h"

enum { SERVICE_ID = 1, LARGEST_BACKLOG = 64 << 20, LARGEST_PRODUCER_BACKLOG = 2 << 20 };

void vv_connection_drop(vv_connection *connection, const char *reason) {
  if (reason && !connection->is_closing) {
    vv_host_log(connection->host, "dropped process %d of user %u: %s", connection->pid,
                connection->uid, reason);
  }
  connection->is_closing = true;
}

// A peer that has gone may have left calls behind, so only reading ends a connection.
void vv_connection_write(vv_connection *connection) {
  vv_proto_writer *outbox = &connection->outbox;
  while (vv_connection_backlog(connection) && !connection->is_deaf) {
    struct iovec rest = {outbox->data + connection->sent, vv_connection_backlog(connection)};
    ssize_t sent = vv_socket_send(connection->socket, &rest, 1, connection->fd_to_pass, 0);
    if (sent < 0 && errno == EAGAIN) break;
    connection->is_deaf = sent < 0;
    connection->sent += sent < 0 ? 0 : (size_t)sent;
    connection->fd_to_pass = -1;
  }
  size_t left = connection->is_deaf ? 0 : vv_connection_backlog(connection);
  if (left > connection->sent) return;
  if (left) memmove(outbox->data, outbox->data + connection->sent, left);
  outbox->size = left;
  connection->sent = 0;
}

static void queue(vv_connection *connection, vv_frame_head head, vv_text payload) {
  if (connection->is_deaf || connection->is_closing) return;
  vv_put_raw(&connection->outbox, head.bytes, head.size);
  vv_put_raw(&connection->outbox, payload.data, payload.size);
  bool produces = connection->calls->port == VV_PRODUCER_PORT;
  if (connection->outbox.failed || payload.size > VV_MAX_PAYLOAD_SIZE) {
    vv_connection_drop(connection, "a reply to it does not fit");
  } else if (vv_connection_backlog(connection) >
             (produces ? LARGEST_PRODUCER_BACKLOG : LARGEST_BACKLOG)) {
    vv_connection_drop(connection, "it does not read its socket");
  }
}

void vv_connection_reply(vv_connection *connection, vv_request request, vv_reply_kind kind,
                         vv_text payload) {
  if (!request.wants_reply) return;
  uint8_t fields[8];
  uint8_t *end = vv_encode_varint_field(fields, VV_REPLY_SUCCESS, kind != VV_REFUSED);
  end = vv_encode_varint_field(end, VV_REPLY_HAS_MORE, kind == VV_MORE_TO_COME);
  queue(connection,
        vv_frame_head_of(request.id, VV_FRAME_INVOKE_REPLY,
                         vv_text_between((char *)fields, (char *)end), VV_REPLY_PAYLOAD,
                         payload.size),
        payload);
}

void vv_connection_reply_with(vv_connection *connection, vv_request request, vv_reply_kind kind,
                              vv_proto_writer *payload) {
  if (payload->failed) vv_connection_drop(connection, "out of memory");
  vv_connection_reply(connection, request, kind, vv_proto_written(payload));
  vv_proto_free(payload);
}

static void put_methods(vv_proto_writer *out, vv_port port) {
  vv_put_varint(out, VV_BIND_REPLY_SERVICE_ID, SERVICE_ID);
  for (vv_call call = 0; call < VV_CALL_COUNT; call++) {
    if (vv_call_port(call) != port) continue;
    size_t method = vv_put_begin(out, VV_BIND_REPLY_METHODS);
    vv_put_varint(out, VV_METHOD_INFO_ID, call + 1);
    vv_put_string(out, VV_METHOD_INFO_NAME, vv_call_name(call));
    vv_put_end(out, method);
  }
}

// Each socket serves its own port alone, which is what keeps a producer from reading.
static void answer_bind(vv_connection *connection, const vv_frame *frame) {
  vv_port port = connection->calls->port;
  bool is_served = vv_text_is(frame->fields[VV_BIND_SERVICE_NAME].bytes, vv_port_name(port));
  uint8_t memory[1024];
  vv_proto_writer out = vv_proto_into(memory, sizeof memory);
  vv_put_varint(&out, VV_FRAME_REQUEST_ID, frame->request_id);
  size_t reply = vv_put_begin(&out, VV_FRAME_BIND_REPLY);
  vv_put_varint(&out, VV_BIND_REPLY_SUCCESS, is_served);
  if (is_served) put_methods(&out, port);
  vv_put_end(&out, reply);
  vv_frame_head length = {.size = sizeof(uint32_t)};
  memcpy(length.bytes, &(uint32_t){out.size}, length.size);
  queue(connection, length, vv_proto_written(&out));
}

static void invoke(vv_connection *connection, const vv_frame *frame) {
  vv_request request = {frame->request_id, !frame->fields[VV_INVOKE_DROP_REPLY].value};
  uint64_t call = frame->fields[VV_INVOKE_METHOD_ID].value - 1;
  if (call >= VV_CALL_COUNT || vv_call_port((vv_call)call) != connection->calls->port) {
    vv_connection_reply(connection, request, VV_REFUSED, (vv_text){0});
    return;
  }
  connection->calls->invoke(connection, (vv_call)call, request,
                            frame->fields[VV_INVOKE_ARGUMENTS].bytes);
}

// Returns whether the inbox has been emptied.
static bool handle_frames(vv_connection *connection) {
  const vv_port_calls *calls = connection->calls;
  for (vv_frame frame; !connection->is_closing;) {
    connection->is_held = calls->is_held && calls->is_held(connection);
    if (connection->is_held) return false;
    if (!vv_inbox_next(&connection->inbox, &frame)) return true;
    if (frame.kind == VV_FRAME_BIND) answer_bind(connection, &frame);
    if (frame.kind == VV_FRAME_INVOKE) invoke(connection, &frame);
  }
  return false;
}

// One read a round, so that a busy peer cannot starve the others.
void vv_connection_read(vv_connection *connection) {
  if (connection->is_held && !handle_frames(connection)) return;
  bool is_open = vv_inbox_receive(&connection->inbox, connection->socket);
  if (is_open) handle_frames(connection);
  if (connection->inbox.is_damaged) vv_connection_drop(connection, "it sent a malformed frame");
  if (!is_open) vv_connection_drop(connection, NULL);
}
