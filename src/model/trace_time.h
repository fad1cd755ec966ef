// A moment of a trace, as a user gives it.
#pragma once

#include "model/trace.h"

typedef struct {
  int64_t ns;        // or VV_NO_TIME if none was given
  bool is_absolute;  // a timestamp, and not a time since the trace began
} vv_trace_time;

VV_INLINE int64_t vv_clamp_time(int64_t ts) {
  return VV_MAX(-VV_MAX_TIME, VV_MIN(ts, VV_MAX_TIME));
}

VV_INLINE int64_t vv_timestamp_of(const vv_trace *trace, vv_trace_time time, int64_t otherwise) {
  if (time.ns == VV_NO_TIME) return otherwise;
  return vv_clamp_time(vv_clamp_time(time.ns) + (time.is_absolute ? 0 : trace->start_ts));
}
