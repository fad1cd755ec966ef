// Totals by name, a process and a lane at a time, so that memory follows the count of names. A lane
// is a thread with all of its tracks, or a track that is no thread's.
#include "analysis/analyzer.h"
#include "analysis/cpu_time.h"
#include "analysis/frames.h"
#include "analysis/self_time.h"

enum { SPARE_ROWS = 1024 };

typedef struct {
  vv_string name;
  uint32_t calls, unfinished_calls, thread_count;
  uint32_t lane, busiest_lane;  // each is known by its first track
  bool cpu_seen, cpu_unseen, clock_seen, clock_unseen, counts_resumes;
  int64_t wall, self, longest, main_thread, cpu, thread_clock;
  int64_t self_cpu, self_clock;
  int64_t lane_wall, busiest_lane_wall;
  int64_t counted_until;  // in this lane; what lies before it is in `wall` already
} totals;

// Holds at least the longest `top` of `total` rows.
typedef struct {
  VV_VEC(totals) rows;
  size_t total;
} ranking;

typedef struct {
  vv_analyzer *analyzer;
  const int64_t *self_times;
  const vv_cpu_index *cpu;
  vv_string resume_category;
  uint32_t *owners;  // by track: its group, or VV_NONE
  vv_groups lanes;   // two groups for each process, and two for none: threads, then the others
  uint32_t *places;  // by method name: one more than its place in `current`
  VV_VEC(totals) current;
  ranking methods, async_slices;
  VV_VEC(uint32_t) merged;  // the slices of a thread with several tracks
} counter;

VV_INLINE totals *row_for(counter *self, uint32_t slice) {
  vv_string name = vv_method_of(self->analyzer, slice);
  if (!self->places[name]) {
    vv_vec_push(&self->current, (totals){.name = name, .lane = VV_NONE, .busiest_lane_wall = -1});
    self->places[name] = (uint32_t)self->current.count;
  }
  return &self->current.items[self->places[name] - 1];
}

VV_INLINE void add_wall(totals *row, int64_t time) {
  vv_add_time(&row->wall, time);
  vv_add_time(&row->lane_wall, time);
  if (row->lane_wall > row->busiest_lane_wall) {
    row->busiest_lane = row->lane;
    row->busiest_lane_wall = row->lane_wall;
  }
}

// What a call used is its own, and no longer its caller's. `fresh` is the part of its time, at its
// end, that no other call of the method covers.
VV_INLINE void add_cpu(counter *self, totals *row, uint32_t slice, int64_t fresh,
                       vv_cpu_cursor *cursor) {
  const vv_slices *slices = &self->analyzer->trace->slices;
  int64_t dur = slices->dur[slice], end = slices->ts[slice] + dur;
  vv_cpu_time time = vv_cpu_time_between(self->cpu, cursor, end - dur, end);
  bool has_clock = slices->clocks && slices->clocks[slice].dur >= 0;
  int64_t clock = has_clock ? slices->clocks[slice].dur : 0;
  vv_add_time(&row->self_cpu, time.running);
  vv_add_time(&row->self_clock, clock);
  uint32_t parent = slices->parent[slice];
  if (parent != VV_NONE && slices->dur[parent] != VV_UNFINISHED) {
    totals *caller = row_for(self, parent);
    vv_add_time(&caller->self_cpu, -time.running);
    vv_add_time(&caller->self_clock, -clock);
  }
  if (!fresh) return;
  if (fresh < dur) {
    time = vv_cpu_time_between(self->cpu, &(vv_cpu_cursor){cursor->utid, cursor->runs_passed},
                               end - fresh, end);
    clock = (int64_t)((double)clock * (double)fresh / (double)dur);
  }
  vv_add_time(&row->cpu, time.running);
  vv_add_time(&row->thread_clock, clock);
  row->cpu_seen |= time.unseen < fresh;
  row->cpu_unseen |= time.unseen > 0;
  row->clock_seen |= has_clock;
  row->clock_unseen |= !has_clock;
}

// In order of time.
static vv_rows slices_of_lane(counter *self, uint32_t lane) {
  vv_trace *trace = self->analyzer->trace;
  const vv_groups *by_track = vv_slices_by_track(trace);
  uint32_t utid = trace->tracks.items[lane].utid;
  vv_rows tracks = utid == VV_NONE ? (vv_rows){0} : vv_tracks_of_thread(trace, utid);
  if (tracks.count <= 1) return vv_group(by_track, lane);
  self->merged.count = 0;
  for (uint32_t i = 0; i < tracks.count; i++) {
    vv_rows list = vv_group(by_track, tracks.items[i]);
    for (uint32_t at = 0; at < list.count; at++) vv_vec_push(&self->merged, list.items[at]);
  }
  vv_vec_sort(&self->merged, vv_compare_rows);
  return (vv_rows){self->merged.items, (uint32_t)self->merged.count};
}

static void count_lane(counter *self, uint32_t lane) {
  vv_trace *trace = self->analyzer->trace;
  const vv_slices *slices = &trace->slices;
  vv_rows list = slices_of_lane(self, lane);
  vv_cpu_cursor cursor = {.utid = trace->tracks.items[lane].utid};
  bool is_main = vv_is_main_thread(trace, cursor.utid);
  bool has_cpu = cursor.utid != VV_NONE && (trace->sched.count || slices->clocks);
  for (uint32_t i = 0; i < list.count; i++) {
    uint32_t slice = list.items[i];
    __builtin_prefetch(&self->self_times[vv_look_ahead(slices, list, i)]);
    totals *row = row_for(self, slice);
    int64_t ts = slices->ts[slice], dur = slices->dur[slice];
    if (dur == VV_UNFINISHED) {
      row->unfinished_calls++;
      continue;
    }
    if (row->lane != lane) {
      row->lane = lane;
      row->lane_wall = 0;
      row->counted_until = ts;
      row->thread_count += cursor.utid != VV_NONE;
      row->counts_resumes |=
          self->resume_category && slices->category[slice] == self->resume_category;
    }
    int64_t fresh = VV_MAX(ts + dur - VV_MAX(ts, row->counted_until), 0);
    row->counted_until = VV_MAX(row->counted_until, ts + dur);
    row->calls++;
    row->longest = VV_MAX(row->longest, dur);
    vv_add_time(&row->self, self->self_times[slice]);
    add_wall(row, fresh);
    if (is_main) vv_add_time(&row->main_thread, fresh);
    if (has_cpu && dur) add_cpu(self, row, slice, fresh, &cursor);
  }
}

static int compare_totals(const void *left, const void *right, void *analyzer) {
  const totals *a = left, *b = right;
  if (a->wall != b->wall) return VV_COMPARE(b->wall, a->wall);
  if (a->name == b->name) return VV_COMPARE(a->busiest_lane, b->busiest_lane);
  return vv_compare_names(vv_name(analyzer, a->name), vv_name(analyzer, b->name));
}

// Once it has been cut to its top, only a row that beats the last of those can matter.
static void add_to_ranking(vv_analyzer *analyzer, ranking *ranked, const totals *row) {
  size_t top = analyzer->options.top;
  bool was_cut = ranked->total++ > ranked->rows.count;
  if (was_cut && compare_totals(row, &ranked->rows.items[top - 1], analyzer) > 0) return;
  vv_vec_push(&ranked->rows, *row);
  if (top && ranked->rows.count / 2 > top + SPARE_ROWS) {
    ranked->rows.count = VV_RANK(analyzer, &ranked->rows, compare_totals);
  }
}

static void count_group(counter *self, uint32_t group) {
  vv_analyzer *analyzer = self->analyzer;
  vv_rows lanes = vv_group(&self->lanes, group);
  for (uint32_t i = 0; i < lanes.count; i++) count_lane(self, lanes.items[i]);
  VV_EACH (row, &self->current) {
    self->places[row->name] = 0;
    int64_t least = analyzer->options.threshold_ns - row->calls * analyzer->rounding_ns;
    if (!row->calls || row->wall < least) continue;
    add_to_ranking(analyzer, group % 2 ? &self->async_slices : &self->methods, row);
  }
  self->current.count = 0;
}

// Where calls overlap without nesting, each has the same time as its own, but the method has it
// once.
static vv_method method_from(const vv_analyzer *analyzer, const totals *row) {
  bool has_clock = row->clock_seen && !row->clock_unseen;
  int64_t self_cpu =
      row->cpu_seen ? VV_MIN(row->self_cpu, row->cpu) : VV_MIN(row->self_clock, row->thread_clock);
  return (vv_method){
      .name = vv_name(analyzer, row->name),
      .where = vv_track_actor(analyzer->trace, row->busiest_lane),
      .thread_count = row->thread_count,
      .calls = row->calls,
      .unfinished_calls = row->unfinished_calls,
      .wall_ns = row->wall,
      .self_ns = VV_MIN(row->self, row->wall),
      .longest_ns = row->longest,
      .main_thread_ns = row->main_thread,
      .cpu_ns = row->cpu_seen ? row->cpu : VV_NOT_KNOWN,
      .thread_clock_ns = has_clock ? row->thread_clock : VV_NOT_KNOWN,
      .self_cpu_ns = row->cpu_seen || has_clock ? VV_MAX(self_cpu, 0) : VV_NOT_KNOWN,
      .probe_ns = VV_NOT_KNOWN,
      .self_probe_ns = VV_NOT_KNOWN,
      .cpu_is_partial = row->cpu_seen && row->cpu_unseen,
      .counts_resumes = row->counts_resumes,
  };
}

static void keep_top(vv_analyzer *analyzer, ranking *ranked, vv_method_list *list) {
  size_t kept = VV_RANK(analyzer, &ranked->rows, compare_totals);
  VV_LIST_ALLOCATE(analyzer, list, kept, ranked->total);
  for (size_t i = 0; i < kept; i++) list->items[i] = method_from(analyzer, &ranked->rows.items[i]);
}

static bool begins_lane(vv_trace *trace, uint32_t track) {
  const vv_track *row = &trace->tracks.items[track];
  if (row->is_counter || vv_is_frame_timeline_track(trace, track)) return false;
  return row->utid == VV_NONE || *vv_tracks_of_thread(trace, row->utid).items == track;
}

static void group_lanes(counter *self, uint32_t group_count) {
  vv_trace *trace = self->analyzer->trace;
  self->owners = vv_alloc(trace->tracks.count, sizeof *self->owners);
  for (uint32_t track = 0; track < trace->tracks.count; track++) {
    uint32_t upid = vv_track_upid(trace, track);
    uint32_t group = upid == VV_NONE ? group_count - 2 : upid * 2;
    bool counts = vv_is_selected(self->analyzer, upid) && begins_lane(trace, track);
    self->owners[track] = counts ? group + (trace->tracks.items[track].utid == VV_NONE) : VV_NONE;
  }
  vv_groups_build(&self->lanes, self->owners, trace->tracks.count, group_count);
}

static void count_all(void *scratch) {
  counter *self = scratch;
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  self->self_times = vv_slice_self_times(trace);
  self->cpu = vv_trace_cpu_index(trace);
  self->resume_category = vv_trace_find(trace, "jvm.resume");
  self->places = vv_pages_alloc((size_t)trace->strings.count + 1, sizeof *self->places);
  uint32_t group_count = (uint32_t)trace->processes.count * 2 + 2;
  group_lanes(self, group_count);
  for (uint32_t group = 0; group < group_count; group++) count_group(self, group);
  keep_top(analyzer, &self->methods, &analyzer->result.methods);
  keep_top(analyzer, &self->async_slices, &analyzer->result.async_slices);
}

static void release(void *scratch) {
  counter *self = scratch;
  free(self->owners);
  vv_groups_free(&self->lanes);
  vv_pages_free(self->places);
  vv_vec_free(&self->current);
  vv_vec_free(&self->methods.rows);
  vv_vec_free(&self->async_slices.rows);
  vv_vec_free(&self->merged);
}

void vv_analyze_methods(vv_analyzer *self) {
  vv_with_scratch(&(counter){.analyzer = self}, count_all, release);
}
