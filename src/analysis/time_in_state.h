// The time that each thread slice spent in each scheduling state.
#pragma once

#include "model/trace.h"

typedef struct {
  vv_string state, blocked_function;
  uint8_t io_wait;  // a vv_tristate
} vv_state_kind;

// `thread_slice_time_in_state`: a row for each finished slice and each kind of finished state that
// overlaps it, in order of slice.
typedef struct {
  uint32_t count, capacity;
  uint32_t *slice;
  uint32_t *kind;  // an index into `kinds`
  int64_t *dur;
  VV_VEC(vv_state_kind) kinds;
} vv_time_in_state;

const vv_time_in_state *vv_trace_time_in_state(vv_trace *trace);
