// The rows of a big table, listed by track or by thread. Within a group they keep their order.
#pragma once

#include "model/trace.h"

typedef struct {
  uint32_t *starts;  // group n is the rows from starts[n] up to starts[n + 1]
  uint32_t *rows;
} vv_groups;

typedef struct {
  const uint32_t *items;
  uint32_t count;
} vv_rows;

// Rows whose key is VV_NONE are left out.
void vv_groups_build(vv_groups *groups, const uint32_t *keys, size_t row_count, size_t group_count);
void vv_groups_free(vv_groups *groups);

VV_INLINE vv_rows vv_group(const vv_groups *groups, uint32_t key) {
  return (vv_rows){groups->rows + groups->starts[key],
                   groups->starts[key + 1] - groups->starts[key]};
}

const vv_groups *vv_slices_by_track(vv_trace *trace);
const vv_groups *vv_states_by_thread(vv_trace *trace);

// How many of the rows, which are in order of time, begin before `ts`. It takes time logarithmic in
// the answer.
VV_INLINE uint32_t vv_rows_before(vv_rows rows, const int64_t *times, int64_t ts) {
  size_t low = 0, high = 0;
  while (high < rows.count && times[rows.items[high]] < ts) {
    low = high + 1;
    high = 2 * high + 1;
  }
  high = VV_MIN(high, rows.count);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (times[rows.items[middle]] < ts) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return (uint32_t)low;
}

// The same for a whole column.
uint32_t vv_times_before(const int64_t *times, uint32_t count, int64_t ts);

VV_INLINE vv_rows vv_rows_skip(vv_rows rows, uint32_t count) {
  return (vv_rows){rows.items + count, rows.count - count};
}

// A track's slices lie far apart among those of the other tracks. This starts to fetch one that a
// walk will soon reach from `at`, and returns it.
VV_INLINE uint32_t vv_look_ahead(const vv_slices *slices, vv_rows rows, uint32_t at) {
  enum { DISTANCE = 8 };
  uint32_t slice = rows.items[VV_MIN(at + DISTANCE, rows.count - 1)];
  __builtin_prefetch(&slices->ts[slice]);
  __builtin_prefetch(&slices->dur[slice]);
  __builtin_prefetch(&slices->name[slice]);
  __builtin_prefetch(&slices->parent[slice]);
  return slice;
}

// For sorting row numbers.
int vv_compare_rows(const void *a, const void *b);

// In a list whose items begin with a slice and are in its order, one with this slice, or NULL.
#define VV_FIND_BY_SLICE(list, slice) \
  vv_find_by_slice((list)->items, (list)->count, sizeof *(list)->items, slice)
const void *vv_find_by_slice(const void *items, size_t count, size_t item_size, uint32_t slice);

// The thread that a slice is on, or VV_NONE.
VV_INLINE uint32_t vv_slice_utid(const vv_trace *trace, uint32_t slice) {
  return trace->tracks.items[trace->slices.track[slice]].utid;
}

// The process of a thread, either of which may be VV_NONE.
VV_INLINE uint32_t vv_thread_upid(const vv_trace *trace, uint32_t utid) {
  return utid == VV_NONE ? VV_NONE : trace->threads.items[utid].upid;
}

VV_INLINE bool vv_is_main_thread(const vv_trace *trace, uint32_t utid) {
  return vv_thread_upid(trace, utid) != VV_NONE && trace->threads.items[utid].is_main;
}

// The process that owns a track, directly or through a thread; or VV_NONE.
VV_INLINE uint32_t vv_track_upid(const vv_trace *trace, uint32_t track) {
  const vv_track *row = &trace->tracks.items[track];
  return row->utid == VV_NONE ? row->upid : vv_thread_upid(trace, row->utid);
}

VV_INLINE uint32_t vv_slice_upid(const vv_trace *trace, uint32_t slice) {
  return vv_track_upid(trace, trace->slices.track[slice]);
}

VV_INLINE vv_text vv_slice_name(const vv_trace *trace, uint32_t slice) {
  return vv_trace_text(trace, trace->slices.name[slice]);
}
