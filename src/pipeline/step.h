// Runs one command to its end, its timeout, or an interruption.
#pragma once

#include <signal.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
  const char *const *arguments;
  const char *const *environment;  // NAME=VALUE to add, up to a NULL
  const char *directory;
  const char *log;  // all that it prints is appended here
  int64_t timeout_ns;
  bool ends_stragglers;  // what it leaves running would disturb the next run
} vv_step_request;

// Holds back SIGINT, SIGTERM and SIGHUP until a step can act on them; `saved` restores the mask.
void vv_steps_begin(sigset_t *saved);

// Whether it exited with 0. `*interruption` becomes the signal that stopped it, if one did.
bool vv_step_run(const vv_step_request *step, int *interruption, vv_error *error);
