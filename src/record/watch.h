// Runs the user's command, and decides when a recording should end: when the command and all its
// children have, or on a signal.
#pragma once

#include <signal.h>
#include <spawn.h>

#include "base/error.h"
#include "base/system.h"

typedef struct {
  int signals;
  sigset_t first_mask;
  uint64_t stop_at;    // on the clock of vv_awake_time, or VV_NEVER
  uint64_t linger_ns;  // how long to go on after the command
  unsigned interrupts;

  const char *name;  // of the command
  pid_t command;     // 0 once it has ended
  bool has_children;
  int status;  // as from waitpid; 0 if we cut it short
} vv_watch;

// Blocks the signals, so call it before there are threads.
bool vv_watch_open(vv_watch *watch, vv_error *error);
void vv_watch_close(vv_watch *watch);

// Starts a program with the signal mask that we began with. `variables` are NAME=VALUE, with NULL
// at the end, and `flags` those of posix_spawn. Returns 0 on failure, with errno set.
pid_t vv_watch_spawn(const vv_watch *watch, char *const *argv, const char *const *variables,
                     const posix_spawn_file_actions_t *actions, short flags);

bool vv_watch_run(vv_watch *watch, char *const *command, const char *const *variables,
                  bool keeps_off_stdout, vv_error *error);

// Waits a moment, or until `fd` is readable; it may be -1. False when it is time to stop.
bool vv_watch_wait(vv_watch *watch, int fd);

// Asks the command and its children to end. False if some are still there after a while.
bool vv_watch_end_command(vv_watch *watch);

// Whether the command failed of its own accord, and how.
bool vv_watch_command_failed(const vv_watch *watch, vv_error *how);
