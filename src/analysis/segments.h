// Cuts a thread's time into segments, in each of which its slices and its state stay the same.
#pragma once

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

// Visits segments that fill the window, in order. In a startup, the first are VV_PART_BEFORE_MAIN
// until the thread wakes or is inside a slice.
void vv_visit_segments(vv_trace *trace, uint32_t utid, vv_window window, bool is_startup,
                       void (*visit)(void *context, const vv_segment *segment), void *context);
