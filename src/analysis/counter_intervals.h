// A counter as the stretches of time for which its values held.
#pragma once

#include "analysis/groups.h"

typedef struct {
  int64_t dur;
  uint32_t sample, next;  // where this interval and the next begin; the last has VV_NONE
} vv_counter_interval;

// Writes the intervals of one track, for which there must be room for each sample, and returns
// their count. Of a run of equal values only the first two begin one, and the last if a change
// follows: that keeps every step where it was. The last interval lasts until `end`.
size_t vv_counter_intervals(vv_counter_interval *out, vv_rows samples, const vv_counters *counters,
                            int64_t end);

const vv_groups *vv_counters_by_track(vv_trace *trace);

// The nearest integer toward zero. False if there is none.
VV_INLINE bool vv_counter_integer(double value, int64_t *integer) {
  bool fits = value > -0x1p62 && value < 0x1p62;
  *integer = fits ? (int64_t)value : 0;
  return fits;
}
