// Deletes what has outlived its TTL.
#pragma once

#include <stdatomic.h>

#include "server/server.h"

// Does nothing if any process has swept within the interval. It warns of what fails, and goes on.
void vv_sweep_if_due(vv_server *server, const atomic_bool *is_stopping);
