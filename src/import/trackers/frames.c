// FrameTimeline: when each frame was meant to be drawn and shown, and when it was.
#include "import/trackers/flows.h"
#include "import/trackers/handlers.h"
#include "import/trackers/slices.h"
#include "wire/fields/frame_timeline.h"

// Marks the cookie of a frame that repeats another, and so has no slice.
static const uint32_t REPEATED = VV_NONE - 1;

static void replay_end(vv_trackers *trackers, const vv_frame_event *frame) {
  uint32_t group = vv_map_take(&trackers->frames.groups_by_cookie, frame->cookie);
  if (group == VV_NONE) {
    trackers->trace->stats.totals[VV_STAT_frame_timeline_unpaired_end_event]++;
  } else if (group != REPEATED) {
    vv_async_end(trackers, group, frame->cookie, frame->event.ts, (vv_slice_label){0});
  }
}

// A process that draws several layers for one vsync has one expectation for them all.
static bool repeats_expectation(vv_frame_tracker *self, uint32_t upid, uint64_t token) {
  size_t known = self->expected.keys.count;
  return vv_keyset_add(&self->expected, (vv_key){upid, token, 0}) < known;
}

static void link_to_display(vv_trackers *trackers, const vv_frame_event *frame, uint32_t slice) {
  vv_frame_tracker *self = &trackers->frames;
  bool is_surface = frame->event.detail == VV_FRAME_ACTUAL_SURFACE;
  uint64_t token = is_surface ? frame->display_token : frame->token;
  uint32_t link = vv_map_take(&self->surface_frames, token);
  if (link == VV_NONE) link = 0;
  if (is_surface) {
    vv_map_put(&self->surface_frames, token, vv_chain_push(&self->chains, link, slice));
    return;
  }
  for (; link; link = self->chains.items[link].next) {
    vv_flow_link(trackers, self->chains.items[link].value, slice);
  }
}

void vv_replay_frame(vv_trackers *trackers, const vv_frame_event *frame) {
  vv_frame_tracker *self = &trackers->frames;
  unsigned kind = frame->event.detail;
  if (kind == VV_FRAME_END) {
    replay_end(trackers, frame);
    return;
  }
  uint32_t upid = vv_process_of(trackers, frame->event.subject);
  if (kind == VV_FRAME_EXPECTED_SURFACE && repeats_expectation(self, upid, frame->token)) {
    vv_map_put(&self->groups_by_cookie, frame->cookie, REPEATED);
    return;
  }
  bool is_actual = kind == VV_FRAME_ACTUAL_DISPLAY || kind == VV_FRAME_ACTUAL_SURFACE;
  vv_track model = is_actual ? vv_process_track_model(VV_WORD(trackers, actual_frames),
                                                      VV_WORD(trackers, actual_timeline), upid)
                             : vv_process_track_model(VV_WORD(trackers, expected_frames),
                                                      VV_WORD(trackers, expected_timeline), upid);
  uint32_t group = vv_lane_group_of(trackers, model, 0);
  vv_map_put(&self->groups_by_cookie, frame->cookie, group);
  uint32_t slice = vv_async_begin(trackers, group, frame->cookie, frame->event.ts,
                                  (vv_slice_label){frame->name, 0, frame->args});
  if (is_actual) link_to_display(trackers, frame, slice);
}
