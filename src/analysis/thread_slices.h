// What a thread was doing in a stretch of time, over all of its tracks.
#pragma once

#include "analysis/groups.h"

typedef struct {
  int64_t from, to;
} vv_window;

typedef struct {
  uint32_t slice;
  uint32_t open_child;  // the last unfinished one, or VV_NONE
  int64_t finished_ns;  // of its finished children
  int64_t limit;        // when the nearest finished slice around it ended, or INT64_MAX
} vv_open_slice;

// The unfinished slices, in order.
typedef VV_VEC(vv_open_slice) vv_open_slices;
const vv_open_slices *vv_trace_open_slices(vv_trace *trace);

// When the slice ended; for an unfinished one, its limit.
int64_t vv_slice_end_ts(vv_trace *trace, uint32_t slice);

// The process's main thread, or VV_NONE.
uint32_t vv_main_thread_of(vv_trace *trace, uint32_t upid);

vv_rows vv_tracks_of_thread(vv_trace *trace, uint32_t utid);

// The track's slices that begin inside the window. `*open` becomes the last that began before it,
// which with its ancestors may reach into it; or VV_NONE.
vv_rows vv_slices_in_window(vv_trace *trace, uint32_t track, vv_window window, uint32_t *open);

// The innermost finished slice that covers at least half of the window, or VV_NONE. Those that only
// wrap a binder reply or repeat a monitor contention are passed over.
uint32_t vv_dominant_slice(vv_trace *trace, uint32_t utid, vv_window window);
