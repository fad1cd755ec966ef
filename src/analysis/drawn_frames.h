// Frames as `android.frames.timeline` defines them: a Choreographer#doFrame together with what the
// render thread drew for it. frames.h, which is about lateness, also has those that drew nothing.
#pragma once

#include "model/trace.h"

// In this order in vv_frame_parts.
typedef enum {
  VV_DO_FRAME,
  VV_DRAW_FRAME,
  VV_ACTUAL_FRAME,
  VV_EXPECTED_FRAME,
  VV_FRAME_ROLES
} vv_frame_role;

// A slice whose name gives the id of a vsync.
typedef struct {
  int64_t vsync;
  uint32_t upid, slice;
  vv_frame_role role;
} vv_frame_part;

typedef struct {
  int64_t id, ts, dur;
  uint32_t upid;  // as in Perfetto, VV_NONE if FrameTimeline is there but did not expect it
  uint32_t slices[VV_FRAME_ROLES];  // the first of each role, or VV_NONE
  uint32_t counts[VV_FRAME_ROLES];
} vv_drawn_frame;

typedef VV_VEC(vv_frame_part) vv_frame_parts;
typedef VV_VEC(vv_drawn_frame) vv_drawn_frames;

// By vsync, process, role and time.
const vv_frame_parts *vv_trace_frame_parts(vv_trace *trace);

// One for each vsync and process. A trace without FrameTimeline has no vsync ids; there each
// DrawFrame is a frame, and they are numbered from 1.
const vv_drawn_frames *vv_trace_drawn_frames(vv_trace *trace);

// The same, but one for each choice of a frame's slices, as when it is on several layers.
const vv_drawn_frames *vv_trace_frame_layers(vv_trace *trace);
