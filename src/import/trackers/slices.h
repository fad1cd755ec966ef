// Nests the slices of each track, to any depth.
#pragma once

#include "import/trackers/more_args.h"
#include "import/trackers/tracks.h"

// Aligned to fill two registers; at 12 bytes, GCC builds it on the stack and stalls reading it
// back.
typedef struct __attribute__((aligned(8))) {
  vv_string name, category;
  vv_arg_set args;
} vv_slice_label;

// These return the new slice.
uint32_t vv_slice_begin(vv_trackers *trackers, uint32_t track, int64_t ts, vv_slice_label label);
uint32_t vv_slice_instant(vv_trackers *trackers, uint32_t track, int64_t ts, vv_slice_label label);
// VV_NONE, and nothing is added, if it would outlast a slice in which it begins.
uint32_t vv_slice_complete(vv_trackers *trackers, uint32_t track, int64_t ts, int64_t dur,
                           vv_slice_label label);

// Ends the innermost open slice that has the label's name and category, where those are given, and
// adds the label's arguments. Returns the slice, or VV_NONE. The track may be VV_NONE.
uint32_t vv_slice_end(vv_trackers *trackers, uint32_t track, int64_t ts, vv_slice_label label);

// The slice that such an end would pick, or VV_NONE.
uint32_t vv_slice_open(vv_trackers *trackers, uint32_t track, vv_string name, vv_string category);
// The innermost slice that the track has begun and not yet seen the back of, or VV_NONE.
uint32_t vv_slice_innermost(vv_trackers *trackers, uint32_t track);

// The slice may be VV_NONE. The clocks are read at its start, or else at its end.
void vv_slice_add_clocks(vv_trackers *trackers, uint32_t slice, vv_thread_clocks clocks,
                         bool at_end);

// Async slices, on the cookie's lane in a group.
uint32_t vv_async_begin(vv_trackers *trackers, uint32_t group, uint64_t cookie, int64_t ts,
                        vv_slice_label label);
uint32_t vv_async_instant(vv_trackers *trackers, uint32_t group, uint64_t cookie, int64_t ts,
                          vv_slice_label label);
uint32_t vv_async_end(vv_trackers *trackers, uint32_t group, uint64_t cookie, int64_t ts,
                      vv_slice_label label);
