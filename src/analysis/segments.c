// One sweep over the thread's slices and states. A thread can have several tracks, whose slices
// need not nest, so the innermost slice is the open one that began last.
#include "analysis/segments.h"

#include "analysis/analyzer.h"
#include "analysis/cpu_time.h"

typedef struct {
  uint32_t slice, wait, work;
  int64_t end, wait_end;
} open_slice;

typedef struct {
  vv_trace *trace;
  uint32_t utid;
  vv_window window;
  bool before_main;
  void (*visit)(void *context, const vv_segment *segment);
  void *context;

  const vv_markers *markers;
  VV_VEC(uint32_t) slices;  // all that reach into the window, in order
  size_t next_slice;
  VV_VEC(open_slice) stack;  // one that has ended stays until it is on top
  size_t lowest_open;

  const vv_thread_states *states;
  vv_rows later_states;
  uint32_t state;
  int64_t seen_until;
} sweep;

static const vv_part WAIT_PARTS[VV_MARK_COUNT] = {
    [VV_MARK_MONITOR_CONTENTION] = VV_PART_LOCK,
    [VV_MARK_LOCK_CONTENTION] = VV_PART_LOCK,
    [VV_MARK_BINDER_CALL] = VV_PART_BINDER,
    [VV_MARK_WAIT] = VV_PART_OBJECT_WAIT,
    [VV_MARK_SLEEP] = VV_PART_THREAD_SLEEP,
    [VV_MARK_JOIN] = VV_PART_THREAD_JOIN,
    [VV_MARK_PARK] = VV_PART_PARK,
};

static void gather_slices(sweep *self) {
  vv_trace *trace = self->trace;
  vv_rows tracks = vv_tracks_of_thread(trace, self->utid);
  bool ordered = true;
  for (uint32_t i = 0; i < tracks.count; i++) {
    uint32_t open;
    vv_rows inside = vv_slices_in_window(trace, tracks.items[i], self->window, &open);
    for (; open != VV_NONE; open = trace->slices.parent[open]) {
      if (vv_slice_end_ts(trace, open) > self->window.from) vv_vec_push(&self->slices, open);
    }
    ordered = ordered && !self->slices.count;
    vv_vec_reserve(&self->slices, inside.count);
    for (uint32_t at = 0; at < inside.count; at++) {
      self->slices.items[self->slices.count++] = inside.items[at];
    }
  }
  if (!ordered) vv_vec_sort(&self->slices, vv_compare_rows);
}

static void close_slices(sweep *self, int64_t now) {
  while (self->stack.count && vv_vec_last(&self->stack)->end <= now) self->stack.count--;
  self->lowest_open = VV_MIN(self->lowest_open, self->stack.count);
}

static void open_next_slice(sweep *self, int64_t now) {
  uint32_t slice = self->slices.items[self->next_slice++];
  open_slice opened = {slice, VV_NONE, slice, vv_slice_end_ts(self->trace, slice), 0};
  if (opened.end <= now) return;
  const open_slice *outer = self->stack.count ? vv_vec_last(&self->stack) : NULL;
  vv_mark mark = vv_slice_mark(self->trace, self->markers, slice);
  bool in_wait = outer && outer->wait != VV_NONE && outer->wait_end > now;
  // A server can call back into the waiting thread, which then works again.
  bool calls_back = mark == VV_MARK_BINDER_REPLY;
  if (in_wait && !calls_back) {
    opened = (open_slice){slice, outer->wait, outer->work, opened.end, outer->wait_end};
  } else if (WAIT_PARTS[mark]) {
    opened = (open_slice){slice, slice, outer ? outer->work : VV_NONE, opened.end, opened.end};
  }
  vv_vec_push(&self->stack, opened);
}

// Fills in the slices at the segment's start, and cuts it short where they next change.
static void place_in_slices(sweep *self, vv_segment *segment) {
  const int64_t *starts = self->trace->slices.ts;
  int64_t now = segment->window.from, *to = &segment->window.to;
  close_slices(self, now);
  while (self->next_slice < self->slices.count) {
    int64_t start = starts[self->slices.items[self->next_slice]];
    if (start > now) {
      *to = VV_MIN(*to, start);
      break;
    }
    open_next_slice(self, now);
  }
  segment->root = segment->innermost = segment->wait = segment->work = VV_NONE;
  if (!self->stack.count) return;
  while (self->stack.items[self->lowest_open].end <= now) self->lowest_open++;
  const open_slice *root = &self->stack.items[self->lowest_open], *top = vv_vec_last(&self->stack);
  *to = VV_MIN(*to, VV_MIN(root->end, top->end));
  segment->root = root->slice;
  segment->innermost = segment->work = top->slice;
  if (top->wait == VV_NONE || top->wait_end <= now) return;
  *to = VV_MIN(*to, top->wait_end);
  segment->wait = top->wait;
  segment->work = top->work;
}

// The same for its state. The last lasts as long as the scheduling data; any other that is
// unfinished came before lost events, and tells nothing.
static void place_in_states(sweep *self, vv_segment *segment) {
  const vv_thread_states *states = self->states;
  int64_t now = segment->window.from, *to = &segment->window.to;
  vv_rows *later = &self->later_states;
  uint32_t passed = vv_rows_before(*later, states->ts, now + 1);
  if (passed) self->state = later->items[passed - 1];
  *later = vv_rows_skip(*later, passed);
  segment->next_state = later->count ? *later->items : VV_NONE;
  segment->state = VV_NONE;
  if (later->count) {
    *to = VV_MIN(*to, states->ts[segment->next_state]);
    if (self->state != VV_NONE && states->dur[self->state] != VV_UNFINISHED)
      segment->state = self->state;
  } else if (now < self->seen_until) {
    *to = VV_MIN(*to, self->seen_until);
    segment->state = self->state;
  }
}

static vv_part part_of_state(const sweep *self, const vv_segment *segment) {
  if (segment->state == VV_NONE) return VV_PART_UNKNOWN;
  vv_text state = vv_trace_text(self->trace, self->states->state[segment->state]);
  if (!state.size) return VV_PART_UNKNOWN;
  if (*state.data == 'R') return vv_text_is(state, "Running") ? VV_PART_RUNNING : VV_PART_RUNNABLE;
  if (*state.data == 'W') return VV_PART_RUNNABLE;  // it is being woken
  if (*state.data == 'D') {
    return self->states->io_wait[segment->state] == VV_YES ? VV_PART_IO : VV_PART_UNINTERRUPTIBLE;
  }
  return segment->innermost == VV_NONE ? VV_PART_IDLE : VV_PART_SLEEPING;
}

static void run(void *scratch) {
  sweep *self = scratch;
  vv_trace *trace = self->trace;
  self->markers = vv_trace_markers(trace);
  self->seen_until = vv_cpu_seen_until(vv_trace_cpu_index(trace), self->utid);
  gather_slices(self);
  for (int64_t now = self->window.from; now < self->window.to;) {
    vv_segment segment = {.window = {now, self->window.to}};
    place_in_slices(self, &segment);
    place_in_states(self, &segment);
    segment.part = part_of_state(self, &segment);
    segment.running = segment.part == VV_PART_RUNNING;
    // A thread that never does anything visible is not known to be waiting for the system.
    bool wakes_later = self->next_slice < self->slices.count || segment.next_state != VV_NONE;
    self->before_main =
        self->before_main && segment.innermost == VV_NONE &&
        (segment.part == VV_PART_IDLE || (segment.part == VV_PART_UNKNOWN && wakes_later));
    if (self->before_main) segment.part = VV_PART_BEFORE_MAIN;
    if (segment.wait != VV_NONE) {
      segment.part = WAIT_PARTS[vv_slice_mark(trace, self->markers, segment.wait)];
    }
    self->visit(self->context, &segment);
    now = segment.window.to;
  }
}

static void release(void *scratch) {
  sweep *self = scratch;
  vv_vec_free(&self->slices);
  vv_vec_free(&self->stack);
}

void vv_visit_segments(vv_trace *trace, const vv_thread_stretch *stretch,
                       void (*visit)(void *context, const vv_segment *segment), void *context) {
  sweep self = {.trace = trace,
                .utid = stretch->utid,
                .window = stretch->window,
                .before_main = stretch->is_startup,
                .states = stretch->history.states,
                .later_states = stretch->history.rows,
                .visit = visit,
                .context = context,
                .state = VV_NONE};
  vv_with_scratch(&self, run, release);
}
