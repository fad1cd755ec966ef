#include "analysis/frames.h"

#include "analysis/groups.h"
#include "analysis/markers.h"
#include "base/keyset.h"

static const char ACTUAL[] = "android_actual_frame_timeline";
static const char EXPECTED[] = "android_expected_frame_timeline";

typedef struct {
  vv_frames frames;  // first, as it is what callers see
  vv_trace *trace;
  vv_keyset vsyncs;  // of upid and vsync id; numbered as the timeline's frames are
  struct process_frames {
    bool has_timeline;
    uint32_t latest_plus_one;
  } *processes;
  vv_string token_key, tag_key, type_key;
} builder;

bool vv_is_frame_timeline_track(const vv_trace *trace, uint32_t track) {
  vv_text type = vv_trace_text(trace, trace->tracks.items[track].type);
  return vv_text_is(type, ACTUAL) || vv_text_is(type, EXPECTED);
}

static vv_string string_arg(const vv_trace *trace, uint32_t slice, vv_string key) {
  const vv_arg *arg = vv_args_find(&trace->args, trace->slices.args[slice], key);
  return arg && arg->type == VV_ARG_STRING ? (vv_string)arg->integer : 0;
}

static void add_actual(builder *self, uint32_t slice, vv_key key) {
  const vv_trace *trace = self->trace;
  vv_text tag = vv_trace_text(trace, string_arg(trace, slice, self->tag_key));
  vv_frame frame = {.ts = trace->slices.ts[slice],
                    .dur = trace->slices.dur[slice],
                    .budget = -1,
                    .vsync = (int64_t)key.b,
                    .upid = (uint32_t)key.a,
                    .do_frame = VV_NONE,
                    .draw_frame = VV_NONE,
                    .jank_type = string_arg(trace, slice, self->type_key),
                    .app_is_at_fault = vv_text_is(tag, "Self Jank"),
                    .from_timeline = true};
  frame.is_janky =
      frame.app_is_at_fault || vv_text_is(tag, "Other Jank") || vv_text_is(tag, "Dropped Frame");
  self->processes[frame.upid].has_timeline = true;

  uint32_t row = vv_keyset_add(&self->vsyncs, key);
  if (row == self->frames.count) vv_vec_push(&self->frames, frame);
  // Of its layers, the worst speaks for it.
  vv_frame *kept = &self->frames.items[row];
  int worse =
      VV_COMPARE(frame.is_janky + frame.app_is_at_fault, kept->is_janky + kept->app_is_at_fault);
  if (worse > 0 || (!worse && frame.dur > kept->dur)) *kept = frame;
}

static void add_expected(builder *self, uint32_t slice, vv_key key) {
  uint32_t row = vv_keyset_find(&self->vsyncs, key);
  if (row != VV_NONE) self->frames.items[row].budget = self->trace->slices.dur[slice];
}

// Only surface frames are an app's; the others are the compositor's.
static void read_timeline(builder *self, const char *track_type,
                          void (*add)(builder *self, uint32_t slice, vv_key key)) {
  vv_trace *trace = self->trace;
  vv_string type = vv_trace_find(trace, track_type);
  for (uint32_t id = 0; type && id < trace->tracks.count; id++) {
    const vv_track *track = &trace->tracks.items[id];
    if (track->type != type || track->upid == VV_NONE) continue;
    vv_rows slices = vv_group(vv_slices_by_track(trace), id);
    for (uint32_t i = 0; i < slices.count; i++) {
      uint32_t slice = slices.items[i];
      const vv_arg *token = vv_args_find(&trace->args, trace->slices.args[slice], self->token_key);
      if (token) add(self, slice, (vv_key){track->upid, token->integer, 0});
    }
  }
}

int64_t vv_vsync_in_name(vv_text name) {
  int64_t vsync;
  vv_text_split(&name, ' ');
  return vv_text_consume_int(&name, &vsync) ? vsync : -1;
}

static vv_frame *timeline_frame(builder *self, uint32_t upid, uint32_t slice) {
  int64_t vsync = vv_vsync_in_name(vv_slice_name(self->trace, slice));
  uint32_t row = vv_keyset_find(&self->vsyncs, (vv_key){upid, vsync, 0});
  return row == VV_NONE ? NULL : &self->frames.items[row];
}

static void add_do_frame(builder *self, uint32_t upid, uint32_t slice) {
  const vv_slices *slices = &self->trace->slices;
  vv_text name = vv_slice_name(self->trace, slice);
  if (vv_text_find(name, "resynced")) return;  // a note inside the real one
  if (self->processes[upid].has_timeline) {
    vv_frame *frame = timeline_frame(self, upid, slice);
    if (frame) frame->do_frame = slice;
    return;
  }
  bool late = slices->dur[slice] > VV_DEFAULT_FRAME_BUDGET;
  vv_vec_push(&self->frames, (vv_frame){.ts = slices->ts[slice],
                                        .dur = slices->dur[slice],
                                        .budget = VV_DEFAULT_FRAME_BUDGET,
                                        .vsync = vv_vsync_in_name(name),
                                        .upid = upid,
                                        .do_frame = slice,
                                        .draw_frame = VV_NONE,
                                        .is_janky = late,
                                        .app_is_at_fault = late});
  self->processes[upid].latest_plus_one = (uint32_t)self->frames.count;
}

static void add_draw_frame(builder *self, uint32_t upid, uint32_t slice) {
  const vv_slices *slices = &self->trace->slices;
  uint32_t latest = self->processes[upid].latest_plus_one;
  vv_frame *frame = latest ? &self->frames.items[latest - 1] : timeline_frame(self, upid, slice);
  if (frame && slices->dur[slice] != VV_UNFINISHED) frame->draw_frame = slice;
}

static int compare_frames(const void *left, const void *right) {
  const vv_frame *a = left, *b = right;
  if (a->ts != b->ts) return VV_COMPARE(a->ts, b->ts);
  if (a->upid != b->upid) return VV_COMPARE(a->upid, b->upid);
  return a->vsync != b->vsync ? VV_COMPARE(a->vsync, b->vsync)
                              : VV_COMPARE(a->do_frame, b->do_frame);
}

static void build(vv_trace *trace, void *derived) {
  builder *self = derived;
  self->trace = trace;
  self->processes = vv_alloc(trace->processes.count, sizeof *self->processes);
  self->token_key = vv_trace_intern(trace, "Surface frame token");
  self->tag_key = vv_trace_intern(trace, "Jank tag");
  self->type_key = vv_trace_intern(trace, "Jank type");
  read_timeline(self, ACTUAL, add_actual);
  read_timeline(self, EXPECTED, add_expected);

  const vv_markers *markers = vv_trace_markers(trace);
  VV_EACH (slice, &markers->slices) {
    vv_mark mark = vv_slice_mark(trace, markers, *slice);
    if (mark != VV_MARK_DO_FRAME && mark != VV_MARK_DRAW_FRAME) continue;
    uint32_t upid = vv_thread_upid(trace, vv_slice_utid(trace, *slice));
    if (upid != VV_NONE)
      (mark == VV_MARK_DO_FRAME ? add_do_frame : add_draw_frame)(self, upid, *slice);
  }
  vv_vec_sort(&self->frames, compare_frames);
}

static void release(void *derived) {
  builder *self = derived;
  vv_vec_free(&self->frames);
  vv_keyset_free(&self->vsyncs);
  free(self->processes);
}

const vv_frames *vv_trace_frames(vv_trace *trace) {
  static const vv_derivation FRAMES = {sizeof(builder), build, release};
  return vv_trace_derive(trace, &FRAMES);
}
