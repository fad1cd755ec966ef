// The socket that the server listens on.
#pragma once

#include "server/server.h"

typedef struct {
  int fd;
  bool is_loopback;
  char host[256];       // without an IPv6 address's brackets
  char authority[300];  // HOST:PORT, with the port that the kernel chose for 0
} vv_address;

// Refuses to listen beyond loopback with neither TLS nor a proxy. `fd` is -1 if it fails.
bool vv_address_listen(vv_address *address, const vv_server_settings *settings, vv_error *error);
