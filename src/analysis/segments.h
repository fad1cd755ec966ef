// Cuts a thread's time into segments, in each of which its slices and its state stay the same.
#pragma once

#include "analysis/followed_threads.h"
#include "analysis/thread_slices.h"
#include "vivace/analyze.h"

// Slices and states are VV_NONE where there is none.
typedef struct {
  vv_window window;
  vv_part part;
  uint32_t root, innermost;
  uint32_t wait;  // the lock, binder or wait slice that decided the part
  uint32_t work;  // the innermost slice that is not such a wait, nor inside one
  uint32_t state, next_state;
  bool running;
} vv_segment;

// A stretch of one thread's time.
typedef struct {
  uint32_t utid;
  vv_thread_history history;
  vv_window window;
  bool is_startup;  // it begins with VV_PART_BEFORE_MAIN, until the thread wakes or is in a slice
} vv_thread_stretch;

// Visits segments that fill the stretch, in order.
void vv_visit_segments(vv_trace *trace, const vv_thread_stretch *stretch,
                       void (*visit)(void *context, const vv_segment *segment), void *context);
