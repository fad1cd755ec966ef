// The states of all threads take more memory than the trace does, and an analysis needs those of
// only a few.
#pragma once

#include "analysis/groups.h"

// All zeros follows none.
typedef struct {
  bool *is_followed;  // by thread
  vv_thread_states states;
  vv_groups by_thread;
} vv_followed_threads;

// One thread's rows in a table of states.
typedef struct {
  const vv_thread_states *states;
  vv_rows rows;
} vv_thread_history;

// Announces a thread whose history will be asked for. Announce all before asking for any.
void vv_follow_thread(vv_followed_threads *self, const vv_trace *trace, uint32_t utid);

// For a thread that was not announced, it takes the states of all.
vv_thread_history vv_history_of(vv_followed_threads *self, vv_trace *trace, uint32_t utid);

void vv_followed_threads_free(vv_followed_threads *self);
