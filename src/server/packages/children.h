// Runs work on uploaded bytes in a child process, within limits of time and memory and with no
// access to files. Children come from a process that was forked at the start, so they hold no key,
// connection or lock.
#pragma once

#include "server/server.h"

typedef struct vv_children vv_children;

// Runs under a vv_guard. What it allocates needs no freeing.
typedef bool (*vv_child_work)(const vv_text *inputs, size_t count, vv_buffer *output,
                              vv_error *error);

typedef enum {
  VV_CHILD_DONE,
  VV_CHILD_REFUSED,      // the work failed or passed a limit, and would do so again
  VV_CHILD_DIED,         // it crashed, or something else killed it
  VV_CHILD_UNAVAILABLE,  // no fault of the input's
} vv_child_outcome;

typedef struct {
  vv_child_work work;
  const vv_text *inputs;
  size_t count;
} vv_child_task;

// Waits for it, and appends its output. Any outcome but the first fills `error`.
vv_child_outcome vv_child_run(vv_children *children, vv_child_task task, vv_buffer *output,
                              vv_error *error);

// Call it while the process has one thread and no secrets.
vv_children *vv_children_start(const vv_server_settings *settings, vv_error *error);
void vv_children_stop(vv_children *children);

// Whether something has killed the process that they come from, so that no more can start.
bool vv_children_are_gone(const vv_children *children);
