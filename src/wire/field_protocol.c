#include "wire/field_protocol.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <unistd.h>

#include "wire/sockets.h"

static const char DECISION_NAMES[][16] = {"unavailable",  "malformed",   "not_allowed",
                                          "device_unfit", "sampled_out", "over_quota",
                                          "busy",         "merged",      "accepted"};

const char *vv_field_decision_name(vv_field_decision decision) {
  return DECISION_NAMES[decision < VV_LENGTH(DECISION_NAMES) ? decision : VV_FIELD_UNAVAILABLE];
}

vv_field_reply vv_field_reply_of(vv_field_decision decision, const char *format, ...) {
  vv_field_reply reply = {.decision = decision};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reply.text, sizeof reply.text, format, arguments);
  va_end(arguments);
  return reply;
}

const char *vv_field_usual_socket(void) {
  const char *path = getauxval(AT_SECURE) ? NULL : getenv("VIVACE_FIELD_SOCKET");
  return path && *path ? path : VV_FIELD_SOCKET;
}

static vv_field_reply receive_decision(int fd) {
  char line[sizeof(vv_field_reply) + sizeof *DECISION_NAMES];
  // The broker answers once the quota is on disk, and a busy disk can take many seconds.
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60}, sizeof(struct timeval));
  ssize_t size;
  do size = recv(fd, line, sizeof line, 0);
  while (size < 0 && errno == EINTR);
  vv_text rest = {line, size > 0 ? (size_t)size - 1 : 0}, name = vv_text_split(&rest, ' ');
  for (size_t i = 0; rest.data && i < VV_LENGTH(DECISION_NAMES); i++) {
    if (vv_text_is(name, DECISION_NAMES[i])) {
      return vv_field_reply_of((vv_field_decision)i, "%.*s", VV_TEXT_ARGS(rest));
    }
  }
  return vv_field_reply_of(VV_FIELD_UNAVAILABLE, "the broker did not answer");
}

// A broker that refuses a request early may not take all of it, but still answers.
vv_field_reply vv_field_exchange(const char *path, vv_text request) {
  vv_error error;
  int fd = vv_socket_connect(path ? path : vv_field_usual_socket(), &error);
  if (fd < 0) return vv_field_reply_of(VV_FIELD_UNAVAILABLE, "%s", error.message);
  while (request.size) {
    ssize_t sent = send(fd, request.data, request.size, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    if (sent > 0) request = vv_text_skip(request, (size_t)sent);
  }
  shutdown(fd, SHUT_WR);
  vv_field_reply reply = receive_decision(fd);
  close(fd);
  return reply;
}
