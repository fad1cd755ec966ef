// Finds the time that a trigger complains of, and the thread that was slow in it. A request names
// neither the thread nor, unless it is about frames, when the trouble began.
#include "base/duration.h"
#include "server/judge/judging.h"

enum {
  MOST_FRAMES = 16,
  FITTED_DEPTHS = 32,
  // Background threads always have long work in hand, and users wait for the main thread.
  MAIN_THREAD_WEIGHT = 20,
  WAIT_TOLERANCE = 4,  // the work began within a quarter of a detector's wait of when that did
};

// An app may ask just after the slow work has ended.
static const int64_t LATE_REQUEST_NS = 100000000;
// Shorter work on another thread is not what a user noticed.
static const int64_t LEAST_BACKGROUND_NS = 100000000;
// With no slice to go by, this much of the main thread's time before the trigger is examined.
static const int64_t BLIND_STRETCH_NS = 1000000000;

static int64_t length_of(vv_window window) { return window.to - window.from; }

static int longest_first(const void *left, const void *right) {
  const vv_window *a = left, *b = right;
  return VV_COMPARE(length_of(*b), length_of(*a)) ?: VV_COMPARE(a->from, b->from);
}

static bool is_apps_thread(const vv_judging *self, uint32_t utid) {
  return vv_is_selected(self->analyzer, vv_thread_upid(self->trace, utid));
}

static uint32_t main_thread(const vv_judging *self) {
  for (uint32_t utid = 0; utid < self->trace->threads.count; utid++) {
    if (is_apps_thread(self, utid) && vv_is_main_thread(self->trace, utid)) return utid;
  }
  return VV_NONE;
}

// Merged requests can report one frame twice.
static void take_frames(vv_judging *self) {
  vv_stretch *stretch = &self->stretch;
  int64_t shift = self->match.shift_ns;
  vv_vec_sort(&self->claims.slow_frames, longest_first);
  VV_EACH (frame, &self->claims.slow_frames) {
    const vv_window held = {VV_MAX(frame->from + shift, self->trace->start_ts),
                            VV_MIN(frame->to + shift, self->trace->end_ts)};
    bool is_repeat = frame > self->claims.slow_frames.items && !longest_first(frame - 1, frame);
    if (is_repeat || length_of(held) <= length_of(*frame) / 2) continue;
    stretch->duration_ns = VV_MAX(stretch->duration_ns, length_of(held));
    if (stretch->windows.count < MOST_FRAMES) vv_vec_push(&stretch->windows, held);
  }
  stretch->lacks_worst_frame =
      stretch->duration_ns <= length_of(*self->claims.slow_frames.items) / 2;
}

static void add_fit(vv_trace *trace, uint32_t slice, vv_window frame, double *fits) {
  const vv_window window = vv_slice_window(trace, slice);
  double shared = (double)(VV_MIN(window.to, frame.to) - VV_MAX(window.from, frame.from));
  uint32_t depth = VV_MIN(trace->slices.depth[slice], FITTED_DEPTHS);
  if (shared > 0 && depth < FITTED_DEPTHS)
    fits[depth] += shared * shared / (double)length_of(window);
}

// The frame's length if slices at some depth fill it and stop at its edges. Those that only happen
// to be open at the time count for less, the further they reach beyond it.
static double fit_of_track(vv_trace *trace, uint32_t track, vv_window frame) {
  double fits[FITTED_DEPTHS] = {0}, best = 0;
  uint32_t open;
  vv_rows inside = vv_slices_in_window(trace, track, frame, &open);
  for (; open != VV_NONE; open = trace->slices.parent[open]) add_fit(trace, open, frame, fits);
  for (uint32_t i = 0; i < inside.count; i++) add_fit(trace, inside.items[i], frame, fits);
  for (size_t depth = 0; depth < FITTED_DEPTHS; depth++) best = VV_MAX(best, fits[depth]);
  return best;
}

static double fit_of_thread(const vv_judging *self, uint32_t utid) {
  vv_rows tracks = vv_tracks_of_thread(self->trace, utid);
  double best = 0;
  for (uint32_t i = 0; i < tracks.count; i++) {
    double fit = 0;
    VV_EACH (frame, &self->stretch.windows) {
      fit += fit_of_track(self->trace, tracks.items[i], *frame);
    }
    best = VV_MAX(best, fit);
  }
  return best;
}

// On Android the threads that draw are known, and no other is a candidate.
static void find_drawing_threads(const vv_judging *self, vv_map *utids) {
  const vv_markers *markers = self->analyzer->markers;
  VV_EACH (slice, &markers->slices) {
    vv_mark mark = vv_slice_mark(self->trace, markers, *slice);
    if (mark != VV_MARK_DO_FRAME && mark != VV_MARK_DRAW_FRAME) continue;
    if (vv_is_apps_slice(self, *slice)) vv_map_put(utids, vv_slice_utid(self->trace, *slice), true);
  }
}

static void find_thread_of_frames(vv_judging *self) {
  vv_map drawing = {0};
  find_drawing_threads(self, &drawing);
  double best = 0;
  for (uint32_t utid = 0; utid < self->trace->threads.count; utid++) {
    if (!is_apps_thread(self, utid) || (drawing.count && vv_map_get(&drawing, utid) == VV_NONE)) {
      continue;
    }
    double fit = fit_of_thread(self, utid);
    if (fit > best) self->stretch.utid = utid;
    best = VV_MAX(best, fit);
  }
  vv_map_free(&drawing);
}

// A pool's thread that waits for work is in no trouble.
static bool is_resting(const vv_judging *self, uint32_t slice) {
  vv_mark mark = vv_slice_mark(self->trace, self->analyzer->markers, slice);
  return mark >= VV_MARK_WAIT && mark <= VV_MARK_PARK &&
         !vv_is_main_thread(self->trace, vv_slice_utid(self->trace, slice));
}

// How long a detector had waited, from a reason such as "operation_timeout_500ms"; or 0.
static int64_t waited_ns(const vv_judging *self) {
  const char *last_word = strrchr(self->claims.trigger_reason ?: "", '_');
  int64_t ns = 0;
  if (last_word) vv_parse_duration(vv_text_of(last_word + 1), &ns, &(vv_error){0});
  return VV_MIN(VV_MAX(ns, 0), VV_MAX_TIME / 4);
}

// How likely a slice is to be the work that was slow; 0 if it is not.
static double weight_of(const vv_judging *self, uint32_t slice, int64_t waited) {
  const vv_window window = vv_slice_window(self->trace, slice);
  int64_t trigger = self->match.trigger_ts, lasted = VV_MIN(window.to, trigger) - window.from;
  bool is_main = vv_is_main_thread(self->trace, vv_slice_utid(self->trace, slice));
  if (window.to + LATE_REQUEST_NS < trigger || is_resting(self, slice)) return 0;
  double weight = (double)lasted * (is_main ? MAIN_THREAD_WEIGHT : 1);
  if (waited) return llabs(lasted - waited) <= waited / WAIT_TOLERANCE ? weight : 0;
  // One that was open from the start may be a thread's loop, and not its work.
  if (window.from <= self->window.from && window.to >= trigger) return is_main;
  return is_main || lasted >= LEAST_BACKGROUND_NS ? weight : 0;
}

static void take_longest_work(vv_judging *self, int64_t waited) {
  vv_trace *trace = self->trace;
  uint32_t longest = VV_NONE;
  double best = 0;
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    if (trace->slices.ts[slice] >= self->match.trigger_ts) break;
    if (!is_apps_thread(self, vv_slice_utid(trace, slice))) continue;
    double weight = weight_of(self, slice, waited);
    if (weight > best) longest = slice;
    best = VV_MAX(best, weight);
  }
  if (longest == VV_NONE) return;
  vv_window window = vv_slice_window(trace, longest);
  if (trace->slices.dur[longest] == VV_UNFINISHED) {
    window.to = VV_MIN(vv_slice_end_ts(trace, longest), self->window.to);
  }
  self->stretch.utid = vv_slice_utid(trace, longest);
  self->stretch.duration_ns = length_of(window);
  vv_vec_push(&self->stretch.windows, window);
}

void vv_find_stretch(vv_judging *self) {
  vv_stretch *stretch = &self->stretch;
  int64_t trigger = self->match.trigger_ts, waited = waited_ns(self);
  stretch->utid = main_thread(self);
  stretch->duration_ns = VV_NOT_KNOWN;
  // The frames in a hang's package are those of other requests that were merged into it.
  if (self->claims.slow_frames.count && !waited) {
    take_frames(self);
    find_thread_of_frames(self);
  } else if (trigger != VV_NOT_KNOWN) {
    int64_t start = trigger - (waited ?: BLIND_STRETCH_NS);
    take_longest_work(self, waited);
    const vv_window before = {VV_MAX(start, self->window.from), trigger};
    if (!stretch->windows.count && length_of(before) > 0) vv_vec_push(&stretch->windows, before);
  }
}
