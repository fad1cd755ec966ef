// The backend that makes the process a producer for a system service, Vivace's or Perfetto's.
#pragma once

#include "sdk/backend.h"

// Under the lock. If a service is there, its running sessions have started by the time this
// returns. Either way a thread goes on looking after the connection.
void vv_system_backend_start(const vv_options *options);
