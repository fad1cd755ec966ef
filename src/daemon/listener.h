// A socket that the host listens on, and who may use it.
#pragma once

#include <sys/types.h>

#include "wire/sockets.h"

#define VV_NO_GROUP ((gid_t) - 1)

typedef struct {
  int socket;
  vv_port port;
  gid_t group;
  struct sockaddr_un address;
  ino_t inode;  // of its file, or 0
} vv_listener;

// Anyone may produce. Consumers are this user, root, and the members of `group`, which may be NULL.
// It replaces a socket that nobody listens on. Close the listener after a failure too.
bool vv_listener_open(vv_listener *listener, vv_port port, const char *path, const char *group,
                      vv_error *error);
void vv_listener_close(vv_listener *listener);

// The next connection, which does not block; or -1. Those that are not allowed are closed.
int vv_listener_accept(const vv_listener *listener, struct ucred *peer);
