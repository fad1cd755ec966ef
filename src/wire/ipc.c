#include "wire/ipc.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"

enum { LENGTH_WORD = 4, BIND_REQUEST = VV_CALL_COUNT + 1 };

typedef union {
  struct cmsghdr header;
  char room[CMSG_SPACE(sizeof(int))];
} fd_message;

const char *vv_call_name(vv_call call) {
  const char *name =
      "InitializeConnection\0RegisterDataSource\0UnregisterDataSource\0CommitData\0"
      "GetAsyncCommand\0RegisterTraceWriter\0UnregisterTraceWriter\0NotifyDataSourceStarted\0"
      "NotifyDataSourceStopped\0ActivateTriggers\0Sync\0UpdateDataSource\0"
      "EnableTracing\0DisableTracing\0ReadBuffers\0FreeBuffers\0Flush\0StartTracing\0Detach\0"
      "Attach\0GetTraceStats\0ObserveEvents\0QueryServiceState\0QueryCapabilities\0CloneSession\0"
      "VivaceQueryMatches";
  for (unsigned i = 0; i < call; i++) name += strlen(name) + 1;
  return name;
}

static void keep_passed_fds(vv_inbox *inbox, const struct cmsghdr *header) {
  if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) return;
  for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
    if (inbox->passed_fd >= 0) close(inbox->passed_fd);
    memcpy(&inbox->passed_fd, CMSG_DATA(header) + at, sizeof(int));
  }
}

bool vv_inbox_receive(vv_inbox *inbox, int socket) {
  if (inbox->is_damaged || (!inbox->data && !(inbox->data = malloc(VV_MAX_FRAME_SIZE)))) {
    return false;
  }
  inbox->end -= inbox->start;
  memmove(inbox->data, inbox->data + inbox->start, inbox->end);
  inbox->start = 0;
  if (inbox->end == VV_MAX_FRAME_SIZE) return true;
  fd_message control;
  struct iovec room = {inbox->data + inbox->end, VV_MAX_FRAME_SIZE - inbox->end};
  struct msghdr message = {
      .msg_iov = &room, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size <= 0) return size && (errno == EAGAIN || errno == EINTR);
  inbox->end += (size_t)size;
  keep_passed_fds(inbox, CMSG_FIRSTHDR(&message));
  return true;
}

bool vv_inbox_next(vv_inbox *inbox, vv_frame *frame) {
  size_t present = inbox->end - inbox->start;
  if (present < LENGTH_WORD || inbox->is_damaged) return false;
  size_t size = vv_load32(inbox->data + inbox->start);
  inbox->is_damaged = size > VV_MAX_FRAME_SIZE - LENGTH_WORD;
  if (size > present - LENGTH_WORD) return false;
  vv_proto_field fields[VV_FRAME_ERROR + 1];
  vv_text bytes = {inbox->data + inbox->start + LENGTH_WORD, size};
  inbox->start += LENGTH_WORD + size;
  bool sound = vv_proto_unpack(bytes, fields, VV_LENGTH(fields));
  frame->request_id = fields[VV_FRAME_REQUEST_ID].value;
  frame->kind = 0;
  for (uint32_t kind = VV_FRAME_BIND; kind <= VV_FRAME_ERROR; kind++) {
    if (fields[kind].number) frame->kind = kind;
  }
  frame->body = fields[frame->kind].bytes;
  sound &= vv_proto_unpack(frame->body, frame->fields, VV_LENGTH(frame->fields));
  inbox->is_damaged = !sound;
  return sound;
}

int vv_inbox_take_fd(vv_inbox *inbox) {
  int fd = inbox->passed_fd;
  inbox->passed_fd = -1;
  return fd;
}

void vv_inbox_free(vv_inbox *inbox) {
  if (inbox->passed_fd >= 0) close(inbox->passed_fd);
  free(inbox->data);
  *inbox = (vv_inbox){.passed_fd = -1};
}

ssize_t vv_socket_send(int socket, struct iovec *parts, size_t count, int fd, int flags) {
  fd_message control = {.room = {0}};
  struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
  if (fd >= 0) {
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    message.msg_control = &control;
    message.msg_controllen = sizeof control;
  }
  return sendmsg(socket, &message, flags | MSG_NOSIGNAL);
}

vv_frame_head vv_frame_head_of(uint64_t request_id, uint32_t kind, vv_text fields,
                               uint32_t payload_field, size_t payload_size) {
  vv_frame_head head;
  uint8_t *at = vv_encode_varint_field(head.bytes + LENGTH_WORD, VV_FRAME_REQUEST_ID, request_id);
  *at++ = (uint8_t)VV_TAG(kind, VV_WIRE_BYTES);
  at = vv_encode_varint(at, fields.size + 1 + vv_varint_size(payload_size) + payload_size);
  at = (uint8_t *)memcpy(at, fields.data, fields.size) + fields.size;
  *at++ = (uint8_t)VV_TAG(payload_field, VV_WIRE_BYTES);
  head.size = (size_t)(vv_encode_varint(at, payload_size) - head.bytes);
  memcpy(head.bytes, &(uint32_t){head.size - LENGTH_WORD + payload_size}, LENGTH_WORD);
  return head;
}

// A frame that went only in part leaves the stream useless, so the connection is ended.
static bool send_frame(int socket, vv_frame_head head, vv_text payload, int fd, int flags) {
  struct iovec parts[] = {{head.bytes, head.size}, {(void *)payload.data, payload.size}};
  uint64_t deadline = vv_after_ms(VV_SEND_TIMEOUT_MS);
  while (parts[0].iov_len || parts[1].iov_len) {
    ssize_t sent = vv_socket_send(socket, parts, VV_LENGTH(parts), fd, flags);
    if (sent < 0 && errno == EINTR && vv_awake_time() < deadline) continue;
    if (sent < 0 && parts[0].iov_len < head.size) shutdown(socket, SHUT_RDWR);
    if (sent < 0) return false;
    for (struct iovec *part = parts; sent; part++) {
      size_t taken = VV_MIN((size_t)sent, part->iov_len);
      *part = (struct iovec){(char *)part->iov_base + taken, part->iov_len - taken};
      sent -= (ssize_t)taken;
    }
    fd = -1;
  }
  return true;
}

bool vv_client_call(const vv_client *client, vv_call call, vv_text arguments, int fd,
                    unsigned flags) {
  if (!client->methods[call] || arguments.size > VV_MAX_PAYLOAD_SIZE) return false;
  uint8_t fields[24];
  vv_proto_writer out = vv_proto_into(fields, sizeof fields);
  vv_put_varint(&out, VV_INVOKE_SERVICE_ID, client->service_id);
  vv_put_varint(&out, VV_INVOKE_METHOD_ID, client->methods[call]);
  vv_put_varint(&out, VV_INVOKE_DROP_REPLY, !(flags & VV_WANTS_REPLY));
  vv_frame_head head = vv_frame_head_of(call + 1, VV_FRAME_INVOKE, vv_proto_written(&out),
                                        VV_INVOKE_ARGUMENTS, arguments.size);
  return send_frame(client->socket, head, arguments, fd,
                    flags & VV_WITHOUT_WAITING ? MSG_DONTWAIT : 0);
}

void vv_client_wait(const vv_client *client, uint64_t deadline) {
  uint64_t now = vv_awake_time(), ms = deadline > now ? (deadline - now) / VV_NS_PER_MS + 1 : 0;
  poll(&(struct pollfd){.fd = client->socket, .events = POLLIN}, 1, ms > INT_MAX ? -1 : (int)ms);
}

bool vv_client_next(vv_client *client, vv_reply *reply) {
  for (vv_frame frame; vv_inbox_next(&client->inbox, &frame);) {
    if (frame.request_id - 1 >= VV_CALL_COUNT) continue;
    *reply =
        (vv_reply){(vv_call)(frame.request_id - 1),
                   frame.kind == VV_FRAME_INVOKE_REPLY && frame.fields[VV_REPLY_SUCCESS].value,
                   frame.fields[VV_REPLY_HAS_MORE].value, frame.fields[VV_REPLY_PAYLOAD].bytes};
    return true;
  }
  return false;
}

static void learn_methods(vv_client *client, const vv_frame *frame) {
  client->service_id = (uint32_t)frame->fields[VV_BIND_REPLY_SERVICE_ID].value;
  vv_proto_reader reader = vv_proto_read(frame->body);
  for (vv_proto_field field, method[VV_METHOD_INFO_NAME + 1]; vv_proto_next(&reader, &field);) {
    vv_proto_unpack(field.bytes, method, VV_LENGTH(method));
    for (vv_call call = 0; call < VV_CALL_COUNT; call++) {
      if (!vv_text_is(method[VV_METHOD_INFO_NAME].bytes, vv_call_name(call))) continue;
      client->methods[call] = (uint32_t)method[VV_METHOD_INFO_ID].value;
    }
  }
}

static const char *bind_to(vv_client *client, vv_port port, uint64_t deadline) {
  vv_text name = vv_text_of(vv_port_name(port));
  vv_frame_head head = vv_frame_head_of(BIND_REQUEST, VV_FRAME_BIND, vv_text_of(""),
                                        VV_BIND_SERVICE_NAME, name.size);
  bool is_open = send_frame(client->socket, head, name, -1, 0);
  vv_frame frame;
  while (!vv_inbox_next(&client->inbox, &frame)) {
    if (!is_open) return "turned the connection down";
    if (vv_awake_time() >= deadline) return "does not answer";
    vv_client_wait(client, deadline);
    is_open = vv_inbox_receive(&client->inbox, client->socket);
  }
  if (frame.kind != VV_FRAME_BIND_REPLY || !frame.fields[VV_BIND_REPLY_SUCCESS].value) {
    return "is another kind of socket";
  }
  learn_methods(client, &frame);
  return NULL;
}

bool vv_client_open(vv_client *client, vv_port port, const char *path, uint64_t deadline,
                    vv_error *error) {
  *client = (vv_client){.socket = vv_socket_connect(path, error), .inbox.passed_fd = -1};
  if (client->socket < 0) return false;
  const char *problem = bind_to(client, port, deadline);
  if (problem) vv_client_close(client);
  return !problem || vv_fail(error, "%s %s", path, problem);
}

void vv_client_close(vv_client *client) {
  if (client->socket >= 0) close(client->socket);
  client->socket = -1;
  vv_inbox_free(&client->inbox);
}
