// Each process's count of late frames, and the worst of them with what they were spent on.
#include "analysis/analyzer.h"
#include "analysis/frames.h"

typedef struct {
  vv_analyzer *analyzer;
  VV_VEC(const vv_frame *) frames, janky;
  VV_VEC(vv_frame_summary) summaries;
} builder;

static int compare_by_process(const void *left, const void *right) {
  const vv_frame *a = *(const vv_frame *const *)left, *b = *(const vv_frame *const *)right;
  return a->upid != b->upid ? VV_COMPARE(a->upid, b->upid) : VV_COMPARE(a->dur, b->dur);
}

// The frames are one process's, shortest first.
static vv_frame_summary summarize(vv_trace *trace, const vv_frame **frames, size_t count) {
  vv_frame_summary summary = {.where = vv_process_actor(trace, frames[0]->upid),
                              .from_timeline = frames[0]->from_timeline,
                              .frames = (int64_t)count,
                              .median_ns = frames[count / 2]->dur,
                              .longest_ns = frames[count - 1]->dur};
  for (size_t i = 0; i < count; i++) {
    const vv_frame *frame = frames[i];
    summary.janky += frame->is_janky;
    summary.janky_by_app += frame->app_is_at_fault;
    int64_t budget = frame->budget < 0 ? VV_DEFAULT_FRAME_BUDGET : frame->budget;
    if (frame->app_is_at_fault) vv_add_time(&summary.overrun_ns, VV_MAX(frame->dur - budget, 0));
  }
  return summary;
}

static int compare_summaries(const void *left, const void *right,
                             __attribute__((unused)) void *context) {
  const vv_frame_summary *a = left, *b = right;
  if (a->overrun_ns != b->overrun_ns) return VV_COMPARE(b->overrun_ns, a->overrun_ns);
  if (a->janky != b->janky) return VV_COMPARE(b->janky, a->janky);
  return a->frames != b->frames ? VV_COMPARE(b->frames, a->frames)
                                : vv_compare_actors(&a->where, &b->where);
}

static int compare_worst_first(const void *left, const void *right,
                               __attribute__((unused)) void *context) {
  const vv_frame *a = *(const vv_frame *const *)left, *b = *(const vv_frame *const *)right;
  if (a->app_is_at_fault != b->app_is_at_fault) return b->app_is_at_fault - a->app_is_at_fault;
  return a->dur != b->dur ? VV_COMPARE(b->dur, a->dur) : VV_COMPARE(a, b);
}

static int64_t known_dur(const vv_trace *trace, uint32_t slice) {
  return slice == VV_NONE || trace->slices.dur[slice] < 0 ? VV_NOT_KNOWN : trace->slices.dur[slice];
}

// The main thread's share starts with the frame, so that work which delayed doFrame is blamed too.
static void blame_slice(vv_analyzer *analyzer, const vv_frame *frame, vv_janky_frame *row) {
  vv_trace *trace = analyzer->trace;
  const int64_t *ts = trace->slices.ts;
  if (!frame->app_is_at_fault) return;
  uint32_t utid = vv_main_thread_of(trace, frame->upid);
  vv_window window = {frame->ts, frame->ts + frame->dur};
  if (row->do_frame_ns != VV_NOT_KNOWN) {
    utid = vv_slice_utid(trace, frame->do_frame);
    window =
        (vv_window){VV_MIN(frame->ts, ts[frame->do_frame]), ts[frame->do_frame] + row->do_frame_ns};
  }
  if (frame->from_timeline && row->draw_frame_ns > window.to - window.from) {
    utid = vv_slice_utid(trace, frame->draw_frame);
    window = (vv_window){ts[frame->draw_frame], ts[frame->draw_frame] + row->draw_frame_ns};
  }
  row->slice = vv_activity_name(analyzer, utid, window);
  if (row->slice) row->slice_thread = vv_thread_actor(trace, utid);
}

static vv_janky_frame janky_frame_from(vv_analyzer *analyzer, const vv_frame *frame) {
  vv_trace *trace = analyzer->trace;
  vv_janky_frame row = {.where = vv_process_actor(trace, frame->upid),
                        .ts = frame->ts,
                        .dur_ns = frame->dur,
                        .budget_ns = frame->budget < 0 ? VV_NOT_KNOWN : frame->budget,
                        .vsync_id = frame->vsync < 0 ? VV_NOT_KNOWN : frame->vsync,
                        .do_frame_ns = known_dur(trace, frame->do_frame),
                        .draw_frame_ns = known_dur(trace, frame->draw_frame),
                        .jank_type = vv_name(analyzer, frame->jank_type),
                        .app_is_at_fault = frame->app_is_at_fault,
                        .slice_thread = vv_thread_actor(trace, VV_NONE)};
  blame_slice(analyzer, frame, &row);
  return row;
}

static void build(void *scratch) {
  builder *self = scratch;
  vv_analyzer *analyzer = self->analyzer;
  const vv_frames *all = vv_trace_frames(analyzer->trace);
  VV_EACH (frame, all) {
    if (frame->dur == VV_UNFINISHED || !vv_is_selected(analyzer, frame->upid)) continue;
    vv_vec_push(&self->frames, frame);
    if (frame->is_janky) vv_vec_push(&self->janky, frame);
  }
  vv_vec_sort(&self->frames, compare_by_process);
  const vv_frame **frames = self->frames.items;
  for (size_t first = 0, end = 0; first < self->frames.count; first = end) {
    while (end < self->frames.count && frames[end]->upid == frames[first]->upid) end++;
    vv_vec_push(&self->summaries, summarize(analyzer->trace, frames + first, end - first));
  }
  size_t kept = VV_RANK(analyzer, &self->summaries, compare_summaries);
  VV_LIST_COPY(analyzer, &analyzer->result.frames, &self->summaries, kept);

  kept = VV_RANK(analyzer, &self->janky, compare_worst_first);
  vv_janky_frame *rows =
      VV_LIST_ALLOCATE(analyzer, &analyzer->result.janky_frames, kept, self->janky.count);
  for (size_t i = 0; i < kept; i++) rows[i] = janky_frame_from(analyzer, self->janky.items[i]);
}

static void release(void *scratch) {
  builder *self = scratch;
  vv_vec_free(&self->frames);
  vv_vec_free(&self->janky);
  vv_vec_free(&self->summaries);
}

void vv_analyze_frames(vv_analyzer *self) {
  vv_with_scratch(&(builder){.analyzer = self}, build, release);
}
