// Totals by name, a process and a track at a time, so that memory follows the count of names.
#include "analysis/analyzer.h"
#include "analysis/cpu_time.h"
#include "analysis/frames.h"
#include "analysis/self_time.h"

enum { PREFETCH_DISTANCE = 8 };

typedef struct {
  vv_string name;
  uint32_t open_calls;  // finished ones, on the current track's stack
  uint32_t calls, unfinished_calls, thread_count;
  uint32_t track, busiest_track;
  bool cpu_seen, cpu_unseen, clock_seen, clock_unseen, counts_resumes;
  int64_t wall, self, longest, main_thread, cpu, thread_clock;
  int64_t self_cpu, self_clock;
  int64_t track_wall, busiest_track_wall;
} totals;

typedef struct {
  uint32_t slice, row;
} call;

typedef VV_VEC(totals) totals_list;

typedef struct {
  vv_analyzer *analyzer;
  const int64_t *self_times;
  const vv_cpu_index *cpu;
  vv_string resume_category;
  uint32_t *owners;  // by track: its group, or VV_NONE
  vv_groups tracks;  // two groups for each process, and two for none: threads, then the others
  uint32_t *rows;    // by method name: one more than its place in `current`
  totals_list current, methods, async_slices;
  VV_VEC(call) stack;
} counter;

VV_INLINE uint32_t row_for(counter *self, vv_string name) {
  if (!self->rows[name]) {
    vv_vec_push(&self->current, (totals){.name = name, .track = VV_NONE, .busiest_track_wall = -1});
    self->rows[name] = (uint32_t)self->current.count;
  }
  return self->rows[name] - 1;
}

VV_INLINE void add_outermost(totals *row, int64_t dur) {
  vv_add_time(&row->wall, dur);
  vv_add_time(&row->track_wall, dur);
  row->longest = VV_MAX(row->longest, dur);
  if (row->track_wall > row->busiest_track_wall) {
    row->busiest_track = row->track;
    row->busiest_track_wall = row->track_wall;
  }
}

// What a call used is its own, and no longer its caller's.
VV_INLINE void add_cpu(counter *self, totals *row, uint32_t slice, vv_cpu_cursor *cursor) {
  const vv_slices *slices = &self->analyzer->trace->slices;
  int64_t ts = slices->ts[slice], dur = slices->dur[slice];
  if (cursor->utid == VV_NONE || !dur) return;
  vv_cpu_time time = vv_cpu_time_between(self->cpu, cursor, ts, ts + dur);
  int64_t clock = slices->clocks ? slices->clocks[slice].dur : VV_NO_TIME;
  vv_add_time(&row->self_cpu, time.running);
  vv_add_time(&row->self_clock, VV_MAX(clock, 0));
  if (self->stack.count && vv_vec_last(&self->stack)->row != VV_NONE) {
    totals *caller = &self->current.items[vv_vec_last(&self->stack)->row];
    vv_add_time(&caller->self_cpu, -time.running);
    vv_add_time(&caller->self_clock, -VV_MAX(clock, 0));
  }
  if (row->open_calls) return;
  vv_add_time(&row->cpu, time.running);
  row->cpu_seen |= time.unseen < dur;
  row->cpu_unseen |= time.unseen > 0;
  row->clock_seen |= clock >= 0;
  row->clock_unseen |= clock < 0;
  vv_add_time(&row->thread_clock, VV_MAX(clock, 0));
}

VV_INLINE void leave_until(counter *self, uint32_t parent) {
  for (; self->stack.count && vv_vec_last(&self->stack)->slice != parent; self->stack.count--) {
    uint32_t row = vv_vec_last(&self->stack)->row;
    if (row != VV_NONE) self->current.items[row].open_calls--;
  }
}

// A track's slices lie far apart among those of the other tracks.
VV_INLINE void prefetch(const counter *self, uint32_t slice) {
  const vv_slices *slices = &self->analyzer->trace->slices;
  __builtin_prefetch(&slices->ts[slice]);
  __builtin_prefetch(&slices->dur[slice]);
  __builtin_prefetch(&slices->name[slice]);
  __builtin_prefetch(&slices->parent[slice]);
  __builtin_prefetch(&self->self_times[slice]);
}

static void count_track(counter *self, uint32_t track) {
  vv_trace *trace = self->analyzer->trace;
  const vv_slices *slices = &trace->slices;
  vv_rows list = vv_group(vv_slices_by_track(trace), track);
  vv_cpu_cursor cursor = {.utid = trace->tracks.items[track].utid};
  bool is_main = vv_is_main_thread(trace, cursor.utid);
  bool has_cpu = trace->sched.count || slices->clocks;
  for (uint32_t i = 0; i < list.count; i++) {
    uint32_t slice = list.items[i];
    if (i + PREFETCH_DISTANCE < list.count) prefetch(self, list.items[i + PREFETCH_DISTANCE]);
    leave_until(self, slices->parent[slice]);
    uint32_t number = row_for(self, vv_method_of(self->analyzer, slice));
    totals *row = &self->current.items[number];
    if (slices->dur[slice] == VV_UNFINISHED) {
      row->unfinished_calls++;
      vv_vec_push(&self->stack, (call){slice, VV_NONE});
      continue;
    }
    if (row->track != track) {
      row->track = track;
      row->track_wall = 0;
      row->thread_count += cursor.utid != VV_NONE;
      row->counts_resumes |=
          self->resume_category && slices->category[slice] == self->resume_category;
    }
    row->calls++;
    vv_add_time(&row->self, self->self_times[slice]);
    if (has_cpu) add_cpu(self, row, slice, &cursor);
    if (!row->open_calls++) {
      add_outermost(row, slices->dur[slice]);
      if (is_main) vv_add_time(&row->main_thread, slices->dur[slice]);
    }
    vv_vec_push(&self->stack, (call){slice, number});
  }
  leave_until(self, VV_NONE);
}

static void count_group(counter *self, uint32_t group) {
  vv_rows tracks = vv_group(&self->tracks, group);
  for (uint32_t i = 0; i < tracks.count; i++) count_track(self, tracks.items[i]);
  totals_list *kept = group % 2 ? &self->async_slices : &self->methods;
  VV_EACH (row, &self->current) {
    self->rows[row->name] = 0;
    if (row->calls && row->wall >= self->analyzer->options.threshold_ns -
                                       row->calls * self->analyzer->rounding_ns)
      vv_vec_push(kept, *row);
  }
  self->current.count = 0;
}

static int compare_totals(const void *left, const void *right, void *analyzer) {
  const totals *a = left, *b = right;
  if (a->wall != b->wall) return VV_COMPARE(b->wall, a->wall);
  if (a->name == b->name) return VV_COMPARE(a->busiest_track, b->busiest_track);
  return vv_compare_names(vv_name(analyzer, a->name), vv_name(analyzer, b->name));
}

static vv_method method_from(const vv_analyzer *analyzer, const totals *row) {
  bool has_clock = row->clock_seen && !row->clock_unseen;
  int64_t self_cpu = VV_MAX(row->cpu_seen ? row->self_cpu : row->self_clock, 0);
  return (vv_method){
      .name = vv_name(analyzer, row->name),
      .where = vv_track_actor(analyzer->trace, row->busiest_track),
      .thread_count = row->thread_count,
      .calls = row->calls,
      .unfinished_calls = row->unfinished_calls,
      .wall_ns = row->wall,
      .self_ns = row->self,
      .longest_ns = row->longest,
      .main_thread_ns = row->main_thread,
      .cpu_ns = row->cpu_seen ? row->cpu : VV_NOT_KNOWN,
      .thread_clock_ns = has_clock ? row->thread_clock : VV_NOT_KNOWN,
      .self_cpu_ns = row->cpu_seen || has_clock ? self_cpu : VV_NOT_KNOWN,
      .probe_ns = VV_NOT_KNOWN,
      .self_probe_ns = VV_NOT_KNOWN,
      .cpu_is_partial = row->cpu_seen && row->cpu_unseen,
      .counts_resumes = row->counts_resumes,
  };
}

static void keep_top(vv_analyzer *analyzer, totals_list *rows, vv_method_list *list) {
  size_t kept = VV_RANK(analyzer, rows, compare_totals);
  VV_LIST_ALLOCATE(analyzer, list, kept, rows->count);
  for (size_t i = 0; i < kept; i++) list->items[i] = method_from(analyzer, &rows->items[i]);
}

static void group_tracks(counter *self, uint32_t group_count) {
  const vv_trace *trace = self->analyzer->trace;
  self->owners = vv_alloc(trace->tracks.count, sizeof *self->owners);
  for (uint32_t track = 0; track < trace->tracks.count; track++) {
    uint32_t upid = vv_track_upid(trace, track);
    uint32_t group = upid == VV_NONE ? group_count - 2 : upid * 2;
    bool counts = vv_is_selected(self->analyzer, upid) && !vv_is_frame_timeline_track(trace, track);
    self->owners[track] = counts ? group + (trace->tracks.items[track].utid == VV_NONE) : VV_NONE;
  }
  vv_groups_build(&self->tracks, self->owners, trace->tracks.count, group_count);
}

static void count_all(void *scratch) {
  counter *self = scratch;
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  self->self_times = vv_slice_self_times(trace);
  self->cpu = vv_trace_cpu_index(trace);
  self->resume_category = vv_trace_find(trace, "jvm.resume");
  self->rows = vv_pages_alloc((size_t)trace->strings.count + 1, sizeof *self->rows);
  uint32_t group_count = (uint32_t)trace->processes.count * 2 + 2;
  group_tracks(self, group_count);
  for (uint32_t group = 0; group < group_count; group++) count_group(self, group);
  keep_top(analyzer, &self->methods, &analyzer->result.methods);
  keep_top(analyzer, &self->async_slices, &analyzer->result.async_slices);
}

static void release(void *scratch) {
  counter *self = scratch;
  free(self->owners);
  vv_groups_free(&self->tracks);
  vv_pages_free(self->rows);
  vv_vec_free(&self->current);
  vv_vec_free(&self->methods);
  vv_vec_free(&self->async_slices);
  vv_vec_free(&self->stack);
}

void vv_analyze_methods(vv_analyzer *self) {
  vv_with_scratch(&(counter){.analyzer = self}, count_all, release);
}
