// The SDK's own threads.
#pragma once

#include <pthread.h>

#include "base/error.h"

// Starts a detached thread that takes none of the app's signals, so a full disk or a closed pipe is
// only an error there.
bool vv_background_start(pthread_t *thread, void (*run)(void *argument), void *argument,
                         vv_error *error);

// A process whose main thread calls pthread_exit ends with its last thread. From this call on, the
// SDK's threads do not count.
void vv_background_outlive_no_one(void);

void vv_background_after_fork(void);
