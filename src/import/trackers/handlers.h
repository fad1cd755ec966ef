// What replays each kind of event, by the file that defines it.
#pragma once

#include "import/trackers/state.h"

// sched.c
vv_tracked_cpu *vv_tracked_cpu_of(vv_trackers *trackers, uint32_t cpu);
void vv_replay_compact_switch(vv_trackers *trackers, const vv_compact_switch *event);
void vv_replay_switch(vv_trackers *trackers, const vv_switch *event);
void vv_replay_compact_waking(vv_trackers *trackers, const vv_event *event);
void vv_replay_task_change(vv_trackers *trackers, const vv_task_change *change);
void vv_replay_blocked_reason(vv_trackers *trackers, const vv_kernel_event *reason);

// marks.c
void vv_replay_mark(vv_trackers *trackers, const vv_mark *mark);
void vv_replay_valued_mark(vv_trackers *trackers, const vv_valued_mark *valued);

// kernel.c
void vv_replay_kernel_event(vv_trackers *trackers, const vv_kernel_event *kernel);

// fences.c
void vv_replay_fence(vv_trackers *trackers, const vv_kernel_event *fence);
void vv_fences_free(vv_fence_tracker *tracker);

// system_calls.c
void vv_replay_system_call(vv_trackers *trackers, const vv_kernel_event *call);
void vv_end_write(vv_trackers *trackers, uint32_t utid, int64_t ts);

// samples.c
void vv_replay_sample(vv_trackers *trackers, const vv_sample *sample);
void vv_samples_finish(vv_trackers *trackers);

// raw_events.c. Before a CPU's first switch, `prev_utid` is VV_NONE.
void vv_replay_unabridged(vv_trackers *trackers, const vv_unabridged_event *unabridged);
void vv_expand_compact_switch(vv_trackers *trackers, const vv_compact_switch *compact,
                              uint32_t prev_utid);

// binder.c
void vv_replay_binder(vv_trackers *trackers, const vv_binder_event *event);

// track_events.c
void vv_replay_track_slice(vv_trackers *trackers, const vv_track_slice *event);
void vv_replay_bare_end(vv_trackers *trackers, const vv_event *event);
void vv_replay_track_counter(vv_trackers *trackers, const vv_track_counter *counter);
void vv_replay_slice_clocks(vv_trackers *trackers, const vv_slice_clocks *event);
void vv_replay_trigger(vv_trackers *trackers, const vv_track_slice *trigger);

// chrome.c. The event may be a vv_full_chrome_event.
void vv_replay_chrome(vv_trackers *trackers, const vv_chrome_event *event);

// frames.c
void vv_replay_frame(vv_trackers *trackers, const vv_frame_event *frame);
