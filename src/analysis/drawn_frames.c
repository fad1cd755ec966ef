#include "analysis/drawn_frames.h"

#include "analysis/frames.h"
#include "analysis/groups.h"
#include "analysis/markers.h"

static int64_t leading_number(vv_text text) {
  int64_t number = 0;
  vv_text_consume_int(&text, &number);
  return number;
}

static void add_thread_parts(vv_frame_parts *parts, vv_trace *trace) {
  const vv_markers *markers = vv_trace_markers(trace);
  VV_EACH (slice, &markers->slices) {
    vv_mark mark = vv_slice_mark(trace, markers, *slice);
    if (mark != VV_MARK_DO_FRAME && mark != VV_MARK_DRAW_FRAME) continue;
    int64_t vsync = vv_vsync_in_name(vv_slice_name(trace, *slice));
    if (vsync == 0 || vsync == -1 || vv_slice_utid(trace, *slice) == VV_NONE) continue;
    vv_vec_push(parts, (vv_frame_part){vsync, vv_slice_upid(trace, *slice), *slice,
                                       mark == VV_MARK_DO_FRAME ? VV_DO_FRAME : VV_DRAW_FRAME});
  }
}

static void add_timeline_parts(vv_frame_parts *parts, vv_trace *trace) {
  vv_string actual = vv_trace_find(trace, "android_actual_frame_timeline");
  for (uint32_t id = 0; id < trace->tracks.count; id++) {
    if (!vv_is_frame_timeline_track(trace, id)) continue;
    const vv_track *track = &trace->tracks.items[id];
    vv_rows slices = vv_group(vv_slices_by_track(trace), id);
    for (const uint32_t *slice = slices.items; slice < slices.items + slices.count; slice++) {
      vv_vec_push(parts,
                  (vv_frame_part){leading_number(vv_slice_name(trace, *slice)), track->upid, *slice,
                                  track->type == actual ? VV_ACTUAL_FRAME : VV_EXPECTED_FRAME});
    }
  }
}

static int by_frame(const void *left, const void *right) {
  const vv_frame_part *a = left, *b = right;
  if (a->vsync != b->vsync) return VV_COMPARE(a->vsync, b->vsync);
  if (a->upid != b->upid) return VV_COMPARE(a->upid, b->upid);
  return a->role != b->role ? VV_COMPARE(a->role, b->role) : VV_COMPARE(a->slice, b->slice);
}

static void build_parts(vv_trace *trace, void *derived) {
  vv_frame_parts *parts = derived;
  add_thread_parts(parts, trace);
  add_timeline_parts(parts, trace);
  vv_vec_sort(parts, by_frame);
}

static void release_parts(void *derived) { vv_vec_free((vv_frame_parts *)derived); }

const vv_frame_parts *vv_trace_frame_parts(vv_trace *trace) {
  static const vv_derivation PARTS = {sizeof(vv_frame_parts), build_parts, release_parts};
  return vv_trace_derive(trace, &PARTS);
}

// The parts of one frame.
typedef struct {
  const vv_frame_part *first[VV_FRAME_ROLES];
  uint32_t counts[VV_FRAME_ROLES];
} frame_group;

static int64_t end_of(const vv_slices *slices, uint32_t slice) {
  return slices->ts[slice] + slices->dur[slice];
}

// FrameTimeline times the frame where it can; else it lasts from doFrame until it is drawn.
static void add_frame(vv_drawn_frames *frames, const vv_slices *slices, const frame_group *group) {
  vv_drawn_frame frame = {.id = group->first[VV_DO_FRAME]->vsync, .dur = INT64_MIN};
  for (size_t role = 0; role < VV_FRAME_ROLES; role++) {
    frame.counts[role] = group->counts[role];
    frame.slices[role] = group->counts[role] ? group->first[role]->slice : VV_NONE;
  }
  frame.upid = group->counts[VV_EXPECTED_FRAME] ? group->first[VV_EXPECTED_FRAME]->upid : VV_NONE;
  bool is_timed = group->counts[VV_ACTUAL_FRAME];
  frame.ts = slices->ts[frame.slices[is_timed ? VV_ACTUAL_FRAME : VV_DO_FRAME]];
  vv_frame_role ending = is_timed ? VV_ACTUAL_FRAME : VV_DRAW_FRAME;
  for (uint32_t i = 0; i < group->counts[ending]; i++) {
    uint32_t slice = group->first[ending][i].slice;
    int64_t dur = is_timed ? slices->dur[slice] : end_of(slices, slice) - frame.ts;
    frame.dur = VV_MAX(frame.dur, dur);
  }
  vv_vec_push(frames, frame);
}

// Steps through every choice of one part in each role, as an odometer does.
static void add_layers(vv_drawn_frames *frames, const vv_slices *slices, const frame_group *group) {
  frame_group choice = *group;
  for (size_t role = 0; role < VV_FRAME_ROLES; role++)
    choice.counts[role] = group->counts[role] > 0;
  for (size_t role = 0; role < VV_FRAME_ROLES;) {
    add_frame(frames, slices, &choice);
    for (role = 0; role < VV_FRAME_ROLES; choice.first[role] = group->first[role], role++) {
      if (group->counts[role] && ++choice.first[role] < group->first[role] + group->counts[role])
        break;
    }
  }
}

typedef void frame_adder(vv_drawn_frames *frames, const vv_slices *slices,
                         const frame_group *group);

// False if the trace has no FrameTimeline.
static bool join_by_vsync(vv_drawn_frames *frames, vv_trace *trace, frame_adder *add) {
  const vv_frame_parts *parts = vv_trace_frame_parts(trace);
  bool has_timeline = false;
  VV_EACH (part, parts) has_timeline |= part->role == VV_ACTUAL_FRAME;
  for (size_t at = 0; has_timeline && at < parts->count;) {
    const vv_frame_part *first = &parts->items[at], *part = first;
    frame_group group = {0};
    for (; at < parts->count && part->vsync == first->vsync && part->upid == first->upid;
         at++, part++) {
      if (!group.counts[part->role]++) group.first[part->role] = part;
    }
    if (group.counts[VV_DO_FRAME] && group.counts[VV_DRAW_FRAME] && first->upid != VV_NONE) {
      add(frames, &trace->slices, &group);
    }
  }
  return has_timeline;
}

typedef struct {
  vv_drawn_frames frames;   // first, as it is what callers see
  vv_map latest_do_frames;  // by process
} frame_builder;

static int by_slices(const void *left, const void *right) {
  const uint32_t *a = ((const vv_drawn_frame *)left)->slices;
  const uint32_t *b = ((const vv_drawn_frame *)right)->slices;
  vv_frame_role role = a[VV_DO_FRAME] != b[VV_DO_FRAME] ? VV_DO_FRAME : VV_DRAW_FRAME;
  return VV_COMPARE(a[role], b[role]);
}

// All the frames of one doFrame last until the last of them is drawn.
static void number_frames(vv_drawn_frames *frames) {
  vv_vec_sort(frames, by_slices);
  vv_drawn_frame *rows = frames->items;
  for (size_t first = 0, end = 0; first < frames->count;) {
    int64_t dur = INT64_MIN;
    for (; end < frames->count && rows[end].slices[VV_DO_FRAME] == rows[first].slices[VV_DO_FRAME];
         end++) {
      dur = VV_MAX(dur, rows[end].dur);
    }
    for (; first < end; first++) rows[first].dur = dur, rows[first].id = (int64_t)first + 1;
  }
}

// A DrawFrame belongs to the latest doFrame of its process's main thread.
static void join_by_time(frame_builder *self, vv_trace *trace) {
  const vv_slices *slices = &trace->slices;
  vv_string do_name = vv_trace_find(trace, "Choreographer#doFrame");
  vv_string draw_name = vv_trace_find(trace, "DrawFrame");
  VV_EACH (slice, &vv_trace_markers(trace)->slices) {
    uint32_t utid = vv_slice_utid(trace, *slice), upid = vv_thread_upid(trace, utid);
    if (slices->name[*slice] == do_name && vv_is_main_thread(trace, utid)) {
      vv_map_put(&self->latest_do_frames, upid, *slice);
    }
    uint32_t begun = vv_map_get(&self->latest_do_frames, upid);
    if (slices->name[*slice] != draw_name || begun == VV_NONE ||
        slices->ts[*slice] >= trace->end_ts)
      continue;
    vv_vec_push(&self->frames, (vv_drawn_frame){.ts = slices->ts[begun],
                                                .dur = end_of(slices, *slice) - slices->ts[begun],
                                                .upid = upid,
                                                .slices = {begun, *slice, VV_NONE, VV_NONE},
                                                .counts = {1, 1, 0, 0}});
  }
  number_frames(&self->frames);
}

static void build_frames(vv_trace *trace, void *derived) {
  if (!join_by_vsync(derived, trace, add_frame)) join_by_time(derived, trace);
}

static void build_layers(vv_trace *trace, void *derived) {
  if (!join_by_vsync(derived, trace, add_layers)) join_by_time(derived, trace);
}

static void release_frames(void *derived) {
  frame_builder *self = derived;
  vv_vec_free(&self->frames);
  vv_map_free(&self->latest_do_frames);
}

const vv_drawn_frames *vv_trace_drawn_frames(vv_trace *trace) {
  static const vv_derivation FRAMES = {sizeof(frame_builder), build_frames, release_frames};
  return vv_trace_derive(trace, &FRAMES);
}

const vv_drawn_frames *vv_trace_frame_layers(vv_trace *trace) {
  static const vv_derivation LAYERS = {sizeof(frame_builder), build_layers, release_frames};
  return vv_trace_derive(trace, &LAYERS);
}
