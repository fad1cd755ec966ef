// Makes tracks. Async slices, which may overlap, get a group of like tracks called lanes: each
// cookie holds one lane for as long as it has a slice open.
#pragma once

#include "import/trackers/threads.h"

// A model for a track of the whole trace. Set its owner or parent afterwards, if it has one.
VV_INLINE vv_track vv_track_model(vv_string type, vv_string name) {
  return (vv_track){.type = type,
                    .name = name,
                    .parent = VV_NONE,
                    .utid = VV_NONE,
                    .upid = VV_NONE,
                    .cpu = VV_NONE};
}

VV_INLINE vv_track vv_process_track_model(vv_string type, vv_string name, uint32_t upid) {
  vv_track model = vv_track_model(type, name);
  model.upid = upid;
  return model;
}

uint32_t vv_track_add(vv_trackers *trackers, vv_track model);
// The one track with the model's type, name and owner, and this `variant`.
uint32_t vv_track_shared(vv_trackers *trackers, vv_track model, uint32_t variant);

uint32_t vv_thread_track_add(vv_trackers *trackers, uint32_t utid);

VV_INLINE uint32_t vv_thread_track(vv_trackers *trackers, uint32_t utid) {
  uint32_t track = vv_tracked(trackers, utid)->track;
  return VV_LIKELY(track != VV_NONE) ? track : vv_thread_track_add(trackers, utid);
}

// The group with the model's type and owner, and this key.
uint32_t vv_lane_group_of(vv_trackers *trackers, vv_track model, uint64_t key);
// A lane to stand for the whole group.
uint32_t vv_lane_first(vv_trackers *trackers, uint32_t group);
// The cookie's lane, or VV_NONE.
uint32_t vv_lane_held(vv_trackers *trackers, uint32_t group, uint64_t cookie);
// The cookie's lane, which may be a newly given one.
uint32_t vv_lane_acquire(vv_trackers *trackers, uint32_t group, uint64_t cookie);
// Undoes one acquisition. The last frees the lane.
void vv_lane_release(vv_trackers *trackers, uint32_t group, uint64_t cookie);

VV_INLINE void vv_counter_add(vv_trackers *trackers, uint32_t track, int64_t ts, double value) {
  vv_counters *counters = &trackers->trace->counters;
  if (VV_UNLIKELY(counters->count == counters->capacity)) vv_counters_reserve(counters, 256);
  uint32_t row = counters->count++;
  counters->ts[row] = ts;
  counters->value[row] = value;
  counters->track[row] = track;
}

void vv_tracks_free(vv_track_tracker *tracker);
