#pragma once

#include <stdint.h>

#include "base/error.h"

// Names a socket that a program inherits, which already listens on its port.
#define VV_LISTENER_VARIABLE "VIVACE_LISTENER"

// Returns the socket, or -1. A port of 0 is replaced by one that was free.
int vv_listen_on_loopback(uint16_t *port, vv_error *error);
