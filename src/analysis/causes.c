#include "analysis/causes.h"

#include "analysis/waits.h"
#include "analysis/wording.h"

// One unbroken wait, or the running inside one slice.
typedef struct {
  uint32_t id;  // the slice or state that it stands for
  uint32_t work, root, wait, other;
  int64_t dur;
  vv_window window;
} episode;

typedef struct vv_cause_tally {
  vv_part part;
  vv_string detail;
  int64_t dur, count;
  episode current, longest;
} tally;

static void charge(vv_causes *self, const vv_segment *segment, vv_window window, vv_blame blamed) {
  // Where a thread was when it lost the CPU has nothing to do with why.
  bool by_slice = segment->work != VV_NONE && segment->part != VV_PART_RUNNABLE;
  vv_string name = by_slice ? vv_method_of(self->analyzer, segment->work) : VV_NONE;
  vv_key key = {vv_pack(segment->part, name), vv_pack(blamed.other_group, blamed.detail), 0};
  uint32_t row = vv_keyset_add(&self->keys, key);
  if (row == self->tallies.count) {
    vv_vec_push(&self->tallies, (tally){.part = segment->part, .detail = blamed.detail});
  }
  tally *sum = &self->tallies.items[row];
  bool is_work = segment->part == VV_PART_RUNNING || segment->part == VV_PART_UNKNOWN;
  uint32_t id = is_work ? segment->work : segment->wait != VV_NONE ? segment->wait : segment->state;
  if (!sum->count || sum->current.id != id) {
    sum->count++;
    sum->current =
        (episode){id, segment->work, segment->root, segment->wait, blamed.other, 0, window};
  }
  sum->dur += window.to - window.from;
  sum->current.dur += window.to - window.from;
  sum->current.window.to = window.to;
  if (sum->current.dur > sum->longest.dur) sum->longest = sum->current;
}

static void charge_thread(vv_causes *self, const vv_segment *segment, vv_window window,
                          uint32_t utid) {
  charge(self, segment, window, (vv_blame){utid, utid, 0});
}

// Blames whoever held the CPU that the thread got in the end. Each switch there names who left.
static void charge_competitors(vv_causes *self, const vv_segment *segment) {
  vv_trace *trace = self->analyzer->trace;
  const vv_sched *sched = &trace->sched;
  const vv_thread_states *states = self->history.states;
  vv_window left = segment->window;
  uint16_t cpu = segment->next_state == VV_NONE ? VV_NO_CPU : states->cpu[segment->next_state];
  uint32_t row =
      cpu == VV_NO_CPU ? sched->count : vv_times_before(sched->ts, sched->count, left.from + 1);
  for (; row < sched->count && left.from < left.to; row++) {
    if (sched->cpu[row] != cpu || sched->ts[row] == left.from) continue;
    int64_t until = VV_MIN(sched->ts[row], left.to);
    charge_thread(self, segment, (vv_window){left.from, until}, sched->prev_utid[row]);
    left.from = until;
  }
  if (left.from < left.to) charge_thread(self, segment, left, VV_NONE);
}

static uint32_t waker_after(const vv_thread_states *states, uint32_t next_state) {
  if (next_state == VV_NONE) return VV_NONE;
  // An interrupt borrows whichever thread was running.
  return states->irq_context[next_state] == VV_YES ? 0 : states->waker_utid[next_state];
}

// A wait slice begins and ends with some running, so its waker is the last one inside it.
static uint32_t waker_of_wait(const vv_causes *self, uint32_t wait) {
  vv_trace *trace = self->analyzer->trace;
  const vv_thread_states *states = self->history.states;
  vv_rows rows = self->history.rows;
  uint32_t at =
      vv_rows_before(rows, states->ts, VV_MIN(vv_slice_end_ts(trace, wait), VV_MAX_TIME) + 1);
  for (; at && states->ts[rows.items[at - 1]] > trace->slices.ts[wait]; at--) {
    uint32_t row = rows.items[at - 1];
    if (states->waker_utid[row] != VV_NONE) return waker_after(states, row);
  }
  return VV_NONE;
}

static vv_blame blame_for_wait(const vv_causes *self, vv_part part, uint32_t wait) {
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  if (part == VV_PART_BINDER) {
    const vv_binder_txn *txn = vv_binder_txn_of(vv_trace_binder_txns(trace), wait);
    if (!txn) return (vv_blame){VV_NONE, VV_NONE, 0};
    return (vv_blame){vv_slice_utid(trace, txn->server_slice),
                      vv_slice_upid(trace, txn->server_slice), vv_binder_method(analyzer, txn)};
  }
  if (part != VV_PART_LOCK) {
    uint32_t waker = waker_of_wait(self, wait);
    return (vv_blame){waker, waker, 0};
  }
  const vv_contention *lock = vv_contention_of(vv_trace_contentions(trace), wait);
  if (!lock) return (vv_blame){VV_NONE, VV_NONE, vv_method_of(analyzer, wait)};
  return (vv_blame){lock->owner_utid, lock->blocking_thread_name, lock->short_blocking_method};
}

void vv_causes_add(vv_causes *self, const vv_segment *segment) {
  if (segment->wait != VV_NONE) {
    if (self->wait_plus_one != segment->wait + 1) {
      self->wait_blame = blame_for_wait(self, segment->part, segment->wait);
      self->wait_plus_one = segment->wait + 1;
    }
    charge(self, segment, segment->window, self->wait_blame);
    return;
  }
  const vv_thread_states *states = self->history.states;
  switch (segment->part) {
    case VV_PART_RUNNABLE:
      charge_competitors(self, segment);
      break;
    case VV_PART_IO:
    case VV_PART_UNINTERRUPTIBLE:
      charge(self, segment, segment->window,
             (vv_blame){VV_NONE, VV_NONE, states->blocked_function[segment->state]});
      break;
    case VV_PART_SLEEPING:
    case VV_PART_IDLE:
      charge_thread(self, segment, segment->window, waker_after(states, segment->next_state));
      break;
    default:
      charge_thread(self, segment, segment->window, VV_NONE);
  }
}

// The system_server slice that covers most of the time before the app had work, if any covers much.
static void blame_system(vv_analyzer *analyzer, vv_window window, vv_cause *cause) {
  vv_trace *trace = analyzer->trace;
  const vv_slices *slices = &trace->slices;
  const char *system_server = vv_name(analyzer, vv_trace_find(trace, "system_server"));
  int64_t most = (window.to - window.from) / 4;
  uint32_t slice = vv_times_before(slices->ts, slices->count, window.from);
  for (; system_server && slice < slices->count && slices->ts[slice] < window.to; slice++) {
    int64_t covered = VV_MIN(slices->dur[slice], window.to - slices->ts[slice]);
    if (covered <= most || vv_slice_mark(trace, analyzer->markers, slice) != VV_MARK_NONE) continue;
    vv_actor thread = vv_thread_actor(trace, vv_slice_utid(trace, slice));
    if (thread.process_label != system_server) continue;
    most = covered;
    cause->other = thread;
    cause->other_slice = vv_method_name(analyzer, slice);
  }
}

static vv_cause cause_from(vv_analyzer *analyzer, const tally *sum, const vv_actor *subject) {
  vv_trace *trace = analyzer->trace;
  const episode *longest = &sum->longest;
  uint32_t work = sum->part == VV_PART_RUNNABLE ? VV_NONE : longest->work;
  uint32_t other = longest->other ? longest->other : VV_NONE;
  uint32_t parent = work == VV_NONE ? VV_NONE : trace->slices.parent[work];
  uint32_t own = longest->wait != VV_NONE ? longest->wait : work;
  vv_cause cause = {
      .part = sum->part,
      .dur_ns = sum->dur,
      .count = sum->count,
      .longest_ns = longest->dur,
      .longest_ts = longest->window.from,
      .slice = vv_method_name(analyzer, work),
      .parent = vv_method_name(analyzer, parent),
      .root = vv_method_name(analyzer, work == VV_NONE ? VV_NONE : longest->root),
      .slice_unfinished = own != VV_NONE && trace->slices.dur[own] == VV_UNFINISHED,
      .other = vv_thread_actor(trace, other),
      // A recording of one command has no wakings, and shows all other work as an idle CPU.
      .other_is_kernel = !longest->other && analyzer->has_wakeups,
      .detail = vv_name(analyzer, sum->detail),
      .other_slice = vv_activity_name(analyzer, other, longest->window),
  };
  const vv_contention *lock = vv_contention_of(vv_trace_contentions(trace), longest->wait);
  if (lock) cause.other = vv_lock_owner(analyzer, lock);
  if (cause.other_slice == cause.detail) cause.other_slice = NULL;
  if (sum->part == VV_PART_BEFORE_MAIN) blame_system(analyzer, longest->window, &cause);
  vv_say_cause(&analyzer->text, &cause, subject);
  cause.text = vv_take_text(analyzer);
  return cause;
}

static int compare_tallies(const void *left, const void *right,
                           __attribute__((unused)) void *context) {
  const tally *a = left, *b = right;
  if (a->dur != b->dur) return VV_COMPARE(b->dur, a->dur);
  return VV_COMPARE(a->longest.window.from, b->longest.window.from);
}

void vv_causes_publish(vv_causes *self, vv_breakdown *breakdown) {
  vv_analyzer *analyzer = self->analyzer;
  size_t counts[VV_PART_COUNT] = {0}, kept = 0;
  VV_EACH (sum, &self->tallies) counts[sum->part]++;
  for (vv_part part = 0; part < VV_PART_COUNT; part++) kept += vv_top(analyzer, counts[part]);
  vv_cause *next = VV_LIST_ALLOCATE(analyzer, &breakdown->causes, kept, self->tallies.count);

  tally *rest = self->tallies.items, *end = rest + self->tallies.count;
  for (vv_part part = 0; part < VV_PART_COUNT; part++) {
    tally *first = rest;
    for (tally *sum = rest; sum < end && rest < first + counts[part]; sum++) {
      if (sum->part != part) continue;
      tally displaced = *rest;
      *rest++ = *sum;
      *sum = displaced;
    }
    kept = vv_top(analyzer, counts[part]);
    vv_sort_top(first, counts[part], sizeof *first, kept, compare_tallies, NULL);
    for (size_t i = 0; i < kept; i++) *next++ = cause_from(analyzer, &first[i], &breakdown->where);
  }
}

void vv_causes_free(vv_causes *self) {
  vv_keyset_free(&self->keys);
  vv_vec_free(&self->tallies);
}
