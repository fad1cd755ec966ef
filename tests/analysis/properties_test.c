// Random schedules and call trees, against calculations that look at every nanosecond.
#include "analysis/cpu_time.h"
#include "analysis/groups.h"
#include "analysis/model_builder.h"
#include "analysis/self_time.h"
#include "analysis/time_in_state.h"

enum { THREADS = 3, CPUS = 2, LENGTH = 3000, MOST_DEPTH = 12, ROUNDS = 40 };

static const char *const NAMES[] = {"a", "b", "c", "d"};
static const char *const END_STATES[] = {"R", "S", "D"};

// What each thread did in each nanosecond, written down as the trace is made up.
typedef struct {
  vv_trace *trace;
  const char *state[THREADS + 1][LENGTH];  // NULL before its first switch
  uint32_t innermost[THREADS + 1][LENGTH];
} world;

static bool ran(const world *self, uint32_t utid, int64_t ts) {
  return self->state[utid][ts] && !strcmp(self->state[utid][ts], "Running");
}

static void make_schedule(world *self, uint64_t *seed) {
  uint32_t on_cpu[CPUS] = {0};
  const char *current[THREADS + 1] = {0};
  for (int64_t ts = 0; ts <= LENGTH; ts++) {
    for (int cpu = 0; cpu < CPUS; cpu++) {
      uint32_t next = ts == LENGTH ? 0 : random_below(seed, THREADS + 1);
      bool taken = next && (next == on_cpu[0] || next == on_cpu[1]);
      if (ts < LENGTH && (taken || random_below(seed, 4))) continue;
      current[on_cpu[cpu]] = END_STATES[random_below(seed, VV_LENGTH(END_STATES))];
      add_switch(self->trace, cpu, ts, next, current[on_cpu[cpu]]);
      current[on_cpu[cpu] = next] = "Running";
    }
    for (uint32_t utid = 1; ts < LENGTH && utid <= THREADS; utid++)
      self->state[utid][ts] = current[utid];
  }
}

static void make_calls(world *self, uint64_t *seed) {
  vv_slices *slices = &self->trace->slices;
  uint32_t open[THREADS + 1] = {VV_NONE, VV_NONE, VV_NONE, VV_NONE};
  for (int64_t ts = 0; ts < LENGTH; ts++) {
    for (uint32_t utid = 1; utid <= THREADS; utid++) {
      uint32_t *top = &open[utid];
      while (*top != VV_NONE && slices->ts[*top] + slices->dur[*top] == ts)
        *top = slices->parent[*top];
      int64_t room = (*top == VV_NONE ? LENGTH : slices->ts[*top] + slices->dur[*top]) - ts;
      if (!random_below(seed, 9) && (*top == VV_NONE || slices->depth[*top] < MOST_DEPTH)) {
        *top = add_slice(self->trace, utid - 1, *top, ts, 1 + random_below(seed, (uint32_t)room),
                         NAMES[random_below(seed, VV_LENGTH(NAMES))]);
      }
      self->innermost[utid][ts] = *top;
    }
  }
}

static void for_random_worlds(void (*check)(const world *self)) {
  static world self;
  for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
    self.trace = vv_trace_new();
    uint32_t upid = add_process(self.trace, 10, "app");
    for (int i = 0; i < THREADS; i++) add_thread(self.trace, upid, 10 + i, i == 0);
    make_schedule(&self, &seed);
    make_calls(&self, &seed);
    check(&self);
    vv_trace_close(self.trace);
  }
}

static void check_slices(const world *self) {
  const vv_slices *slices = &self->trace->slices;
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t utid = vv_slice_utid(self->trace, slice);
    int64_t cpu = 0, self_time = 0;
    for (int64_t ts = slices->ts[slice]; ts < slices->ts[slice] + slices->dur[slice]; ts++) {
      cpu += ran(self, utid, ts);
      self_time += self->innermost[utid][ts] == slice;
    }
    assert_int_equal(vv_slice_cpu_times(self->trace)[slice], cpu);
    assert_int_equal(vv_slice_self_times(self->trace)[slice], self_time);
  }
}

TEST(cpu_and_self_time_equal_a_naive_count) { for_random_worlds(check_slices); }

// A thread's last state is unfinished, and the table leaves it out.
static int64_t last_change(const world *self, uint32_t utid) {
  vv_rows rows = vv_group(vv_states_by_thread(self->trace), utid);
  return vv_trace_thread_states(self->trace)->ts[rows.items[rows.count - 1]];
}

static void check_states(const world *self) {
  const vv_slices *slices = &self->trace->slices;
  const vv_time_in_state *table = vv_trace_time_in_state(self->trace);
  uint32_t row = 0;
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t utid = vv_slice_utid(self->trace, slice);
    int64_t end = VV_MIN(slices->ts[slice] + slices->dur[slice], last_change(self, utid)),
            unlisted = 0;
    for (int64_t ts = slices->ts[slice]; ts < end; ts++) unlisted += self->state[utid][ts] != NULL;
    for (; row < table->count && table->slice[row] == slice; row++) {
      const char *name =
          vv_trace_text(self->trace, table->kinds.items[table->kind[row]].state).data;
      int64_t dur = 0;
      for (int64_t ts = slices->ts[slice]; ts < end; ts++) {
        dur += self->state[utid][ts] && !strcmp(self->state[utid][ts], name);
      }
      assert_int_equal(table->dur[row], dur);
      unlisted -= dur;
    }
    assert_int_equal(unlisted, 0);
  }
  assert_int_equal(row, table->count);
}

TEST(the_states_of_nested_slices_sum_to_their_wall_time) { for_random_worlds(check_states); }

static bool is_inside(const vv_trace *trace, uint32_t slice, const char *name) {
  while (slice != VV_NONE && vv_slice_name(trace, slice).data != name)
    slice = trace->slices.parent[slice];
  return slice != VV_NONE;
}

static void check_methods(const world *self) {
  vv_analysis *analysis = analyze_all(self->trace);
  assert_int_equal(analysis->methods.count, VV_LENGTH(NAMES));
  VV_EACH (method, &analysis->methods) {
    int64_t wall = 0, cpu = 0;
    for (uint32_t utid = 1; utid <= THREADS; utid++) {
      for (int64_t ts = 0; ts < LENGTH; ts++) {
        bool inside = is_inside(self->trace, self->innermost[utid][ts], method->name);
        wall += inside;
        cpu += inside && ran(self, utid, ts);
      }
    }
    assert_int_equal(method->wall_ns, wall);
    assert_int_equal(method->cpu_ns, cpu);
  }
  vv_analysis_free(analysis);
}

TEST(recursion_counts_once) { for_random_worlds(check_methods); }

static vv_part naive_part(const world *self, uint32_t utid, int64_t ts) {
  const char *name = self->state[utid][ts];
  if (!name) return VV_PART_UNKNOWN;
  if (*name == 'R') return name[1] ? VV_PART_RUNNING : VV_PART_RUNNABLE;
  if (*name == 'D') return VV_PART_UNINTERRUPTIBLE;
  return self->innermost[utid][ts] == VV_NONE ? VV_PART_IDLE : VV_PART_SLEEPING;
}

static void check_breakdowns(const world *self) {
  vv_analysis *analysis = analyze_all(self->trace);
  assert_int_equal(analysis->busiest_threads.count, THREADS);
  VV_EACH (breakdown, &analysis->busiest_threads) {
    int64_t parts[VV_PART_COUNT] = {0}, blamed[VV_PART_COUNT] = {0};
    for (int64_t ts = breakdown->ts; ts < breakdown->ts + breakdown->dur_ns; ts++) {
      parts[naive_part(self, (uint32_t)breakdown->where.tid - 9, ts)]++;
    }
    VV_EACH (cause, &breakdown->causes) blamed[cause->part] += cause->dur_ns;
    for (vv_part part = 0; part < VV_PART_COUNT; part++) {
      assert_int_equal(VV_MAX(breakdown->parts_ns[part], 0), parts[part]);
      assert_int_equal(blamed[part], parts[part]);
    }
  }
  vv_analysis_free(analysis);
}

TEST(a_breakdown_gives_each_moment_to_one_part_and_one_cause) {
  for_random_worlds(check_breakdowns);
}
