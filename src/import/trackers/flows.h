// Links slices that share a flow's id, each to the one before.
#pragma once

#include "import/trackers/state.h"

// A link that the file gives no id.
void vv_flow_link(vv_trackers *trackers, uint32_t slice_out, uint32_t slice_in);

// Track Event: the first use of an id begins its flow.
void vv_flow_pass(vv_trackers *trackers, uint64_t id, uint32_t slice, bool terminates);

// Chrome's bind_id, with its VV_CHROME_FLOW_ flags.
void vv_flow_bind(vv_trackers *trackers, uint64_t id, uint32_t slice, uint32_t flags);

// Chrome's s, t and f events, on a track.
void vv_flow_replay_named(vv_trackers *trackers, const vv_full_chrome_event *event, uint32_t track);

// Ends the flows that were waiting for the track's next slice.
void vv_flows_arrive(vv_trackers *trackers, vv_tracked_track *track, uint32_t slice);

void vv_flows_free(vv_flow_tracker *tracker);
