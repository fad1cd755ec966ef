// Finds the owner and the track of each Track Event descriptor, when an event first needs them.
#pragma once

#include "import/trackers/slices.h"

// The descriptor with its utid or upid filled in, if it or an ancestor has one.
const vv_tracked_descriptor *vv_descriptor_owner(vv_trackers *trackers, uint32_t index);

// With its track or lanes too. An unnamed track takes the name of its first event.
const vv_tracked_descriptor *vv_descriptor_place_slowly(vv_trackers *trackers, uint32_t index,
                                                        vv_string event_name);

VV_INLINE const vv_tracked_descriptor *vv_descriptor_place(vv_trackers *trackers, uint32_t index,
                                                           vv_string event_name) {
  const vv_tracked_descriptor *tracked = &trackers->descriptors[index];
  if (VV_LIKELY(tracked->is_placed)) return tracked;
  return vv_descriptor_place_slowly(trackers, index, event_name);
}

// The track for an event that needs no lane of its own.
uint32_t vv_descriptor_track(vv_trackers *trackers, uint32_t index);
