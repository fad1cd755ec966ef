// The cycles that threads and slices took, from scheduling and the CPUs' frequencies.
#pragma once

#include "model/trace.h"

// The finished runs of all threads but the idle one, cut wherever the frequency was sampled. Those
// of one thread or CPU are in order of time.
typedef struct {
  uint32_t count;
  int64_t *ts, *dur;
  uint32_t *utid;
  uint32_t *khz;  // or VV_NONE
  uint16_t *cpu;
} vv_clocked_runs;

const vv_clocked_runs *vv_trace_clocked_runs(vv_trace *trace);

// One thread on one CPU. Until a frequency is known, the cycles and frequencies are VV_NO_TIME.
typedef struct {
  int64_t millicycles, runtime, lowest_khz, highest_khz;
  uint32_t utid, cpu;
} vv_cycle_sum;

typedef VV_VEC(vv_cycle_sum) vv_cycle_sums;

const vv_cycle_sums *vv_trace_cycle_sums(vv_trace *trace);

// By slice; VV_NO_TIME unless its thread ran throughout, at known frequencies.
const int64_t *vv_slice_millicycles(vv_trace *trace);
