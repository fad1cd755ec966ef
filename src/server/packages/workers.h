// The threads that judge packages, and the one that sweeps away what has expired.
#pragma once

#include "server/server.h"

typedef struct vv_workers vv_workers;

// A server with no workers still sweeps.
vv_workers *vv_workers_start(vv_server *server, vv_error *error);

// Says that there is a new job. Workers in other processes find it when they next look.
void vv_workers_wake(vv_workers *workers);

// Waits for the jobs at hand.
void vv_workers_stop(vv_workers *workers);
