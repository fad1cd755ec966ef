// Time on a CPU: each scheduling interval counts for the part of it that lies inside the question.
#pragma once

#include "model/trace.h"

// By slice, as `thread_slice_cpu_time` has it: only finished slices and finished scheduling
// intervals count. It is 0 where that table has no row.
const int64_t *vv_slice_cpu_times(vv_trace *trace);

// Answers for any thread and stretch of time, and knows where the scheduling data is blind.
typedef struct vv_cpu_index vv_cpu_index;
const vv_cpu_index *vv_trace_cpu_index(vv_trace *trace);

typedef struct {
  int64_t running;  // includes a run that was still going on when the trace ended
  int64_t unseen;   // for this long, the data does not tell whether the thread ran
} vv_cpu_time;

// A thread and how far questions about it have come; they are fastest in order of `from`.
typedef struct {
  uint32_t utid, runs_passed;
} vv_cpu_cursor;

vv_cpu_time vv_cpu_time_between(const vv_cpu_index *index, vv_cpu_cursor *cursor, int64_t from,
                                int64_t to);

// Until when the scheduling data follows the thread, or VV_NO_TIME if it never mentions it.
int64_t vv_cpu_seen_until(const vv_cpu_index *index, uint32_t utid);
