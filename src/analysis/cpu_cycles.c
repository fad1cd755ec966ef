#include "analysis/cpu_cycles.h"

#include "analysis/counter_intervals.h"
#include "base/keyset.h"

#define RUN_COLUMNS(X) X(ts) X(dur) X(utid) X(khz) X(cpu)

// The frequencies of one CPU that are yet to come, and the one in force.
typedef struct {
  const vv_counter_interval *next, *end;
  uint32_t khz;
} frequency_cursor;

typedef struct {
  vv_clocked_runs runs;  // first, as it is what callers see
  vv_counter_interval *intervals;
  frequency_cursor cpus[VV_MAX_CPUS];
} run_cutter;

// Returns how many intervals there are.
static size_t find_frequencies(run_cutter *self, vv_trace *trace) {
  vv_string name = vv_trace_find(trace, "cpufreq");
  for (size_t cpu = 0; cpu < VV_MAX_CPUS; cpu++) self->cpus[cpu].khz = VV_NONE;
  vv_counter_interval *room = self->intervals =
      vv_pages_alloc(trace->counters.count, sizeof *self->intervals);
  for (uint32_t id = 0; name && id < trace->tracks.count; id++) {
    const vv_track *track = &trace->tracks.items[id];
    if (track->name != name || track->cpu >= VV_MAX_CPUS) continue;
    self->cpus[track->cpu].next = room;
    room += vv_counter_intervals(room, vv_group(vv_counters_by_track(trace), id), &trace->counters,
                                 trace->end_ts);
    self->cpus[track->cpu].end = room;
  }
  return (size_t)(room - self->intervals);
}

static void cut_run(run_cutter *self, const vv_trace *trace, uint32_t row) {
  const vv_sched *sched = &trace->sched;
  const vv_counters *counters = &trace->counters;
  frequency_cursor *cpu = &self->cpus[sched->cpu[row]];
  vv_clocked_runs *runs = &self->runs;
  int64_t ts = sched->ts[row], end = ts + sched->dur[row];
  do {
    for (; cpu->next != cpu->end && counters->ts[cpu->next->sample] <= ts; cpu->next++) {
      double khz = counters->value[cpu->next->sample];
      cpu->khz = khz >= 0 && khz < VV_NONE ? (uint32_t)khz : VV_NONE;
    }
    int64_t until = cpu->next == cpu->end ? end : VV_MIN(end, counters->ts[cpu->next->sample]);
    uint32_t run = runs->count++;
    runs->ts[run] = ts;
    runs->dur[run] = until - ts;
    runs->utid[run] = sched->utid[row];
    runs->khz[run] = cpu->khz;
    runs->cpu[run] = sched->cpu[row];
    ts = until;
  } while (ts < end);
}

static void build_runs(vv_trace *trace, void *derived) {
  run_cutter *self = derived;
  size_t most_runs = trace->sched.count + find_frequencies(self, trace);
  if (most_runs >= VV_NONE) vv_out_of_memory();
#define ALLOCATE(column) self->runs.column = vv_pages_alloc(most_runs, sizeof *self->runs.column);
  RUN_COLUMNS(ALLOCATE)
  for (uint32_t row = 0; row < trace->sched.count; row++) {
    if (trace->sched.utid[row] && trace->sched.dur[row] >= 0) cut_run(self, trace, row);
  }
}

static void release_runs(void *derived) {
  run_cutter *self = derived;
#define RELEASE(column) vv_pages_free(self->runs.column);
  RUN_COLUMNS(RELEASE)
  vv_pages_free(self->intervals);
}

const vv_clocked_runs *vv_trace_clocked_runs(vv_trace *trace) {
  static const vv_derivation RUNS = {sizeof(run_cutter), build_runs, release_runs};
  return vv_trace_derive(trace, &RUNS);
}

// The numbers come from the file, so this may wrap.
static int64_t plus_cycles(int64_t millicycles, int64_t dur, uint32_t khz) {
  return (int64_t)((uint64_t)millicycles + (uint64_t)dur * khz / 1000);
}

typedef struct {
  vv_cycle_sums sums;  // first, as it is what callers see
  vv_map rows;         // by thread and CPU
} summer;

static void add_run(vv_cycle_sum *sum, int64_t dur, uint32_t khz) {
  sum->runtime += dur;
  if (khz == VV_NONE) return;
  bool is_first = sum->lowest_khz == VV_NO_TIME;
  sum->millicycles = plus_cycles(is_first ? 0 : sum->millicycles, dur, khz);
  sum->lowest_khz = is_first ? khz : VV_MIN(sum->lowest_khz, khz);
  sum->highest_khz = VV_MAX(sum->highest_khz, khz);
}

static int by_thread_and_cpu(const void *left, const void *right) {
  const vv_cycle_sum *a = left, *b = right;
  return VV_COMPARE(vv_pack(a->utid, a->cpu), vv_pack(b->utid, b->cpu));
}

static void build_sums(vv_trace *trace, void *derived) {
  summer *self = derived;
  const vv_clocked_runs *runs = vv_trace_clocked_runs(trace);
  for (uint32_t run = 0; run < runs->count; run++) {
    uint32_t *row = vv_map_at(&self->rows, vv_pack(runs->utid[run], runs->cpu[run]));
    if (*row == VV_NONE) {
      *row = (uint32_t)self->sums.count;
      vv_vec_push(&self->sums, (vv_cycle_sum){VV_NO_TIME, 0, VV_NO_TIME, VV_NO_TIME,
                                              runs->utid[run], runs->cpu[run]});
    }
    add_run(&self->sums.items[*row], runs->dur[run], runs->khz[run]);
  }
  vv_vec_sort(&self->sums, by_thread_and_cpu);
}

static void release_sums(void *derived) {
  summer *self = derived;
  vv_vec_free(&self->sums);
  vv_map_free(&self->rows);
}

const vv_cycle_sums *vv_trace_cycle_sums(vv_trace *trace) {
  static const vv_derivation SUMS = {sizeof(summer), build_sums, release_sums};
  return vv_trace_derive(trace, &SUMS);
}

typedef struct {
  int64_t *millicycles;
  vv_groups runs_by_thread;
  uint32_t *runs_passed;  // by thread: those that ended before its latest slice began
} slice_counter;

static int64_t count_cycles(slice_counter *self, const vv_clocked_runs *runs, uint32_t utid,
                            int64_t ts, int64_t end) {
  vv_rows own = vv_group(&self->runs_by_thread, utid);
  uint32_t *passed = &self->runs_passed[utid];
  while (*passed < own.count &&
         runs->ts[own.items[*passed]] + runs->dur[own.items[*passed]] <= ts) {
    ++*passed;
  }
  int64_t millicycles = 0;
  for (uint32_t at = *passed; at < own.count && ts < end; at++) {
    uint32_t run = own.items[at];
    int64_t until = VV_MIN(end, runs->ts[run] + runs->dur[run]);
    if (runs->ts[run] > ts || runs->khz[run] == VV_NONE) break;
    if (until <= ts) continue;
    millicycles = plus_cycles(millicycles, until - ts, runs->khz[run]);
    ts = until;
  }
  return ts < end ? VV_NO_TIME : millicycles;
}

static void build_slices(vv_trace *trace, void *derived) {
  slice_counter *self = derived;
  const vv_slices *slices = &trace->slices;
  const vv_clocked_runs *runs = vv_trace_clocked_runs(trace);
  vv_groups_build(&self->runs_by_thread, runs->utid, runs->count, trace->threads.count);
  self->runs_passed = vv_alloc(trace->threads.count, sizeof *self->runs_passed);
  self->millicycles = vv_pages_alloc(slices->count, sizeof *self->millicycles);
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t utid = vv_slice_utid(trace, slice);
    int64_t ts = slices->ts[slice], dur = slices->dur[slice];
    self->millicycles[slice] =
        utid == VV_NONE || dur <= 0 ? VV_NO_TIME : count_cycles(self, runs, utid, ts, ts + dur);
  }
}

static void release_slices(void *derived) {
  slice_counter *self = derived;
  vv_pages_free(self->millicycles);
  vv_groups_free(&self->runs_by_thread);
  free(self->runs_passed);
}

const int64_t *vv_slice_millicycles(vv_trace *trace) {
  static const vv_derivation SLICES = {sizeof(slice_counter), build_slices, release_slices};
  return ((const slice_counter *)vv_trace_derive(trace, &SLICES))->millicycles;
}
