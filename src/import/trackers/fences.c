// A graphics driver's fences. Those of a timeline signal in turn, and each has a slice for as long
// as it is the next to.
#include "import/trackers/handlers.h"
#include "import/trackers/slices.h"

static vv_fence_timeline *timeline_of(vv_trackers *trackers, const vv_kernel_event *fence) {
  vv_fence_tracker *self = &trackers->fences;
  uint32_t *index = vv_map_at(&self->by_context, fence->value);
  if (*index == VV_NONE) {
    *index = (uint32_t)self->timelines.count;
    vv_track model = vv_track_model(VV_WORD(trackers, fence_track), fence->name);
    vv_vec_push(&self->timelines, (vv_fence_timeline){.track = vv_track_add(trackers, model)});
  }
  return &self->timelines.items[*index];
}

static void begin_next(vv_trackers *trackers, const vv_fence_timeline *timeline, int64_t ts) {
  vv_arg_set args = vv_single_arg(trackers, VV_WORD(trackers, fence_seqno), VV_ARG_UINT,
                                  timeline->numbers.items[timeline->signalled]);
  vv_slice_begin(trackers, timeline->track, ts,
                 (vv_slice_label){VV_WORD(trackers, fence), 0, args});
}

void vv_replay_fence(vv_trackers *trackers, const vv_kernel_event *fence) {
  vv_fence_timeline *timeline = timeline_of(trackers, fence);
  int64_t ts = fence->event.ts;
  size_t pending = timeline->numbers.count - timeline->signalled;
  if (fence->event.detail == VV_FENCE_SIGNAL) {
    if (!pending || fence->extra < timeline->numbers.items[timeline->signalled]) return;
    vv_slice_end(trackers, timeline->track, ts, (vv_slice_label){0});
    if (++timeline->signalled < timeline->numbers.count) begin_next(trackers, timeline, ts);
    return;
  }
  // A fence counts from when it is handed to the GPU, if the driver says that; else from its birth.
  bool is_emitted = fence->event.detail == VV_FENCE_EMIT;
  if (timeline->tells_emission && !is_emitted) return;
  if (is_emitted && !timeline->tells_emission && pending) {
    vv_slice_end(trackers, timeline->track, ts, (vv_slice_label){0});
    pending = 0;
  }
  timeline->tells_emission = is_emitted;
  if (!pending) timeline->numbers.count = timeline->signalled = 0;
  vv_vec_push(&timeline->numbers, fence->extra);
  if (!pending) begin_next(trackers, timeline, ts);
}

void vv_fences_free(vv_fence_tracker *tracker) {
  VV_EACH (timeline, &tracker->timelines) vv_vec_free(&timeline->numbers);
  vv_vec_free(&tracker->timelines);
  vv_map_free(&tracker->by_context);
}
