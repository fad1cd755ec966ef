// Each process's memory over time: its separate counters, cut wherever any of them changes.
#pragma once

#include "model/trace.h"

typedef enum {
  VV_MEMORY_ANON,
  VV_MEMORY_FILE,
  VV_MEMORY_SHARED,
  VV_MEMORY_SWAP,
  VV_MEMORY_OOM_SCORE,
  VV_MEMORY_COUNTERS
} vv_memory_counter;

typedef struct {
  int64_t ts, dur;
  uint32_t upid;
  uint32_t samples[VV_MEMORY_COUNTERS];  // the rows of the counters in force, or VV_NONE
} vv_memory_span;

// By process, and then in order of time.
typedef VV_VEC(vv_memory_span) vv_memory_spans;

const vv_memory_spans *vv_trace_memory_spans(vv_trace *trace);
// The same, but also cut at the intervals of the OOM score.
const vv_memory_spans *vv_trace_scored_memory_spans(vv_trace *trace);
