// The frames that apps drew, and which of them were late.
#pragma once

#include "model/trace.h"

// What a frame may take where nothing tells the display's rate: 60 a second.
#define VV_DEFAULT_FRAME_BUDGET INT64_C(16666667)

typedef struct {
  int64_t ts, dur;  // the duration may be VV_UNFINISHED
  int64_t budget;   // or -1
  int64_t vsync;    // its id, or -1
  uint32_t upid;
  uint32_t do_frame;    // the Choreographer#doFrame slice, or VV_NONE
  uint32_t draw_frame;  // the last of its finished DrawFrame slices, or VV_NONE
  vv_string jank_type;  // FrameTimeline's words, or 0
  bool is_janky;
  bool app_is_at_fault;  // as opposed to the compositor or the display
  bool from_timeline;
} vv_frame;

// In order of time. A process that FrameTimeline says nothing of has its Choreographer#doFrame
// slices instead. A frame on several layers is one row.
typedef VV_VEC(vv_frame) vv_frames;

const vv_frames *vv_trace_frames(vv_trace *trace);

// Whether the track holds FrameTimeline's slices, which are frames and not work.
bool vv_is_frame_timeline_track(const vv_trace *trace, uint32_t track);

// The number in "Choreographer#doFrame 123" or "DrawFrames 123", or -1.
int64_t vv_vsync_in_name(vv_text name);
