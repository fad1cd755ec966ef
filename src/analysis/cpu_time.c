// Keeps a running total of each thread's time on a CPU, so that any stretch is a subtraction.
#include "analysis/cpu_time.h"

#include "analysis/groups.h"

// One of a thread's disjoint intervals. Its length is the next one's total less its own.
typedef struct {
  int64_t ts, total_before;
} span;

// In order of time, with room for one more that closes the total.
typedef struct {
  span *items;
  uint32_t count;
} spans;

typedef struct {
  spans runs, gaps;               // gaps are where its events were lost
  int64_t seen_from, seen_until;  // or VV_NO_TIME
  bool still_running;             // since `last_event`
  int64_t last_event;
  uint32_t last_row;  // of the run that it is in, or VV_NONE
} thread_record;

struct vv_cpu_index {
  thread_record *threads;
  span *storage;
};

// Without storage it only counts.
static void add_span(spans *list, int64_t from, int64_t to) {
  if (to <= from) return;
  if (list->items) {
    span *added = &list->items[list->count];
    added->ts = from;
    added[1].total_before = added->total_before + (to - from);
  }
  list->count++;
}

// Called at each switch of the thread. Whatever does not alternate in and out was lost in part.
VV_INLINE void note_switch(thread_record *thread, const vv_sched *sched, int64_t ts, bool leaving) {
  uint32_t row = thread->last_row;
  if (thread->seen_from == VV_NO_TIME) {
    thread->seen_from = ts;
  } else if (row != VV_NONE && sched->dur[row] != VV_UNFINISHED) {
    int64_t end = VV_MIN(sched->ts[row] + sched->dur[row], ts);
    add_span(&thread->runs, sched->ts[row], end);
    if (leaving) add_span(&thread->gaps, end, ts);
  } else if (row != VV_NONE || leaving) {
    add_span(&thread->gaps, thread->last_event, ts);
  }
  thread->last_event = ts;
  thread->last_row = VV_NONE;
}

// A coarse clock can put a thread's arrival on one CPU before its departure from another.
static bool has_just_moved(const thread_record *thread, const vv_sched *sched, uint32_t leaving) {
  uint32_t run = thread->last_row;
  return run != VV_NONE && sched->ts[run] == sched->ts[leaving] &&
         sched->cpu[run] != sched->cpu[leaving];
}

static void replay_switches(vv_cpu_index *index, const vv_trace *trace) {
  const vv_sched *sched = &trace->sched;
  for (size_t utid = 0; utid < trace->threads.count; utid++) {
    thread_record *thread = &index->threads[utid];
    thread->runs.count = thread->gaps.count = 0;
    thread->seen_from = thread->seen_until = VV_NO_TIME;
    thread->last_row = VV_NONE;
  }
  for (uint32_t row = 0; row < sched->count; row++) {
    uint32_t prev = sched->prev_utid[row], next = sched->utid[row];
    if (prev && !has_just_moved(&index->threads[prev], sched, row))
      note_switch(&index->threads[prev], sched, sched->ts[row], true);
    if (!next) continue;
    note_switch(&index->threads[next], sched, sched->ts[row], false);
    index->threads[next].last_row = row;
  }
  for (size_t utid = 0; utid < trace->threads.count; utid++) {
    thread_record *thread = &index->threads[utid];
    uint32_t row = thread->last_row;
    if (row != VV_NONE) add_span(&thread->runs, sched->ts[row], sched->ts[row] + sched->dur[row]);
  }
}

// Whether the kernel's events may have stopped while others went on.
static bool ends_early(const vv_trace *trace) {
  return trace->stats.totals[VV_STAT_trace_truncated] ||
         trace->stats.totals[VV_STAT_traced_buf_chunks_discarded];
}

static void find_ends(vv_cpu_index *index, const vv_trace *trace) {
  const vv_sched *sched = &trace->sched;
  uint32_t last_rows[VV_MAX_CPUS];
  for (uint32_t row = 0; row < sched->count; row++) last_rows[sched->cpu[row]] = row;
  for (size_t utid = 0; utid < trace->threads.count; utid++) {
    thread_record *thread = &index->threads[utid];
    if (thread->seen_from == VV_NO_TIME) continue;
    uint32_t row = thread->last_row;
    thread->seen_until = sched->ts[sched->count - 1];
    if (row == VV_NONE || sched->dur[row] != VV_UNFINISHED) continue;
    thread->still_running = last_rows[sched->cpu[row]] == row;
    if (!thread->still_running) {
      thread->seen_until = thread->last_event;
    } else if (!ends_early(trace)) {
      thread->seen_until = VV_MAX(thread->seen_until, trace->end_ts);
    }
  }
}

static void build_index(vv_trace *trace, void *derived) {
  vv_cpu_index *index = derived;
  index->threads = vv_alloc(trace->threads.count, sizeof *index->threads);
  replay_switches(index, trace);
  size_t span_count = 0;
  for (size_t utid = 0; utid < trace->threads.count; utid++) {
    span_count += (size_t)index->threads[utid].runs.count + index->threads[utid].gaps.count + 2;
  }
  span *next = index->storage = vv_pages_alloc(span_count, sizeof *next);
  for (size_t utid = 0; utid < trace->threads.count; utid++) {
    thread_record *thread = &index->threads[utid];
    thread->runs.items = next;
    thread->gaps.items = next + thread->runs.count + 1;
    next = thread->gaps.items + thread->gaps.count + 1;
  }
  replay_switches(index, trace);
  find_ends(index, trace);
}

static void release_index(void *derived) {
  vv_cpu_index *index = derived;
  free(index->threads);
  vv_pages_free(index->storage);
}

const vv_cpu_index *vv_trace_cpu_index(vv_trace *trace) {
  static const vv_derivation INDEX = {sizeof(vv_cpu_index), build_index, release_index};
  return vv_trace_derive(trace, &INDEX);
}

VV_NOINLINE static uint32_t gallop(spans list, uint32_t passed, int64_t ts) {
  size_t low = passed, high = passed;
  for (size_t step = 1; high < list.count && list.items[high].ts < ts; step *= 2) {
    low = high + 1;
    high += step;
  }
  high = VV_MIN(high, list.count);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (list.items[middle].ts < ts) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return (uint32_t)low;
}

// How many spans begin before `ts`, given that `passed` do. The answer is mostly among the next
// few, and counting those takes no branch that could be mispredicted.
VV_INLINE uint32_t spans_before(spans list, uint32_t passed, int64_t ts) {
  enum { FEW = 8 };
  if (passed + FEW >= list.count || list.items[passed + FEW].ts < ts)
    return gallop(list, passed, ts);
  uint32_t before = passed;
  for (uint32_t i = 0; i < FEW; i++) before += list.items[passed + i].ts < ts;
  return before;
}

VV_INLINE int64_t total_until(spans list, uint32_t before, int64_t ts) {
  if (!before) return 0;
  const span *last = &list.items[before - 1];
  return VV_MIN(last->total_before + (ts - last->ts), last[1].total_before);
}

VV_INLINE int64_t overlap(spans list, uint32_t *passed, int64_t from, int64_t to) {
  if (*passed && list.items[*passed - 1].ts >= from) *passed = 0;
  *passed = spans_before(list, *passed, from);
  return total_until(list, spans_before(list, *passed, to), to) - total_until(list, *passed, from);
}

vv_cpu_time vv_cpu_time_between(const vv_cpu_index *index, vv_cpu_cursor *cursor, int64_t from,
                                int64_t to) {
  const thread_record *thread = &index->threads[cursor->utid];
  int64_t seen_from = VV_MAX(from, thread->seen_from), seen_to = VV_MIN(to, thread->seen_until);
  if (seen_to <= seen_from) return (vv_cpu_time){.unseen = to - from};

  vv_cpu_time time = {overlap(thread->runs, &cursor->runs_passed, seen_from, seen_to),
                      (to - from) - (seen_to - seen_from)};
  if (thread->gaps.count) time.unseen += overlap(thread->gaps, &(uint32_t){0}, seen_from, seen_to);
  if (thread->still_running && seen_to > thread->last_event) {
    time.running += seen_to - VV_MAX(seen_from, thread->last_event);
  }
  return time;
}

int64_t vv_cpu_seen_until(const vv_cpu_index *index, uint32_t utid) {
  return index->threads[utid].seen_until;
}

typedef struct {
  int64_t *times;
  uint32_t *runs_passed;  // by thread
} slice_column;

static void build_column(vv_trace *trace, void *derived) {
  slice_column *column = derived;
  const vv_slices *slices = &trace->slices;
  column->times = vv_pages_alloc(slices->count, sizeof *column->times);
  if (!trace->sched.count) return;
  const vv_cpu_index *index = vv_trace_cpu_index(trace);
  column->runs_passed = vv_alloc(trace->threads.count, sizeof *column->runs_passed);
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t utid = vv_slice_utid(trace, slice);
    if (utid == VV_NONE || slices->dur[slice] <= 0) continue;
    column->times[slice] = overlap(index->threads[utid].runs, &column->runs_passed[utid],
                                   slices->ts[slice], slices->ts[slice] + slices->dur[slice]);
  }
}

static void release_column(void *derived) {
  slice_column *column = derived;
  vv_pages_free(column->times);
  free(column->runs_passed);
}

const int64_t *vv_slice_cpu_times(vv_trace *trace) {
  static const vv_derivation COLUMN = {sizeof(slice_column), build_column, release_column};
  return ((const slice_column *)vv_trace_derive(trace, &COLUMN))->times;
}
