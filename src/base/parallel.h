#pragma once

#include "base/error.h"

enum { VV_MAX_WORKERS = 16 };

// The cores that this process may use, from 1 to VV_MAX_WORKERS.
unsigned vv_worker_count(void);

// Calls `work` for workers 0 to count - 1, each on its own thread and under its own vv_guard, and
// returns when all have. Worker 0 is the caller. Workers that get no thread run after it, so one
// may wait only for work that another has already begun. On failure the error is that of the
// lowest worker that failed.
bool vv_parallel(unsigned count, bool (*work)(void *context, unsigned worker, vv_error *error),
                 void *context, vv_error *error);
