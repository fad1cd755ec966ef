// Where a tracing service listens, and how to reach it safely.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"

#define VV_PRODUCER_SOCKET_VARIABLE "PERFETTO_PRODUCER_SOCK_NAME"
#define VV_CONSUMER_SOCKET_VARIABLE "PERFETTO_CONSUMER_SOCK_NAME"
#define VV_SOCKET_FOLDER "/run/perfetto"

typedef enum { VV_PRODUCER_PORT, VV_CONSUMER_PORT } vv_port;

// Perfetto's choice, given the port's variable (or NULL) and whether VV_SOCKET_FOLDER is there.
const char *vv_socket_choose(vv_port port, const char *setting, bool has_folder);

// The port's variable, or "".
const char *vv_socket_setting(vv_port port);

// The choice for this process, now.
const char *vv_socket_path(vv_port port);

// A leading '@' means the abstract namespace. Returns the address's size, or 0 if it does not fit.
socklen_t vv_socket_address(const char *path, struct sockaddr_un *address);

// Returns a socket on which a send waits at most VV_SEND_TIMEOUT_MS, or -1. It refuses a service
// that another user could have planted: one must run as root or as this user, or listen in a folder
// that only root could have given to it.
int vv_socket_connect(const char *path, vv_error *error);

enum { VV_SEND_TIMEOUT_MS = 1000 };
