// Which threads and processes were busiest, and with what.
#include "analysis/breakdown.h"
#include "analysis/cpu_time.h"

enum { BROKEN_DOWN_THREADS = 3 };

typedef struct {
  uint32_t utid;
  bool is_main, cpu_is_partial;
  uint32_t slice_count;
  int64_t cpu, in_slices;
  vv_window active;  // from its first slice to its last begin or end
} thread_load;

typedef struct {
  uint32_t upid;
  int64_t cpu, main_thread_cpu;
} process_load;

typedef struct {
  vv_analyzer *analyzer;
  const vv_cpu_index *cpu;
  thread_load *loads;  // by thread
  VV_VEC(thread_load) ranked;
  VV_VEC(process_load) processes;
  int64_t *by_method;  // one thread's own time in each; zero between uses
} builder;

static void measure_slices(builder *self) {
  const vv_trace *trace = self->analyzer->trace;
  const vv_slices *slices = &trace->slices;
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t utid = vv_slice_utid(trace, slice);
    if (utid == VV_NONE) continue;
    thread_load *load = &self->loads[utid];
    int64_t ts = slices->ts[slice], end = ts + VV_MAX(slices->dur[slice], 0);
    if (!load->slice_count++) load->active = (vv_window){ts, ts};
    if (end <= load->active.to) continue;
    load->in_slices += end - VV_MAX(ts, load->active.to);
    load->active.to = end;
  }
}

static void measure(builder *self) {
  const vv_analyzer *analyzer = self->analyzer;
  const vv_trace *trace = analyzer->trace;
  const vv_sched *sched = &trace->sched;
  self->loads = vv_alloc(trace->threads.count, sizeof *self->loads);
  for (uint32_t utid = 0; utid < trace->threads.count; utid++) {
    thread_load *load = &self->loads[utid];
    *load =
        (thread_load){.utid = utid, .is_main = vv_is_main_thread(trace, utid), .cpu = VV_NOT_KNOWN};
    if (vv_cpu_seen_until(self->cpu, utid) == VV_NO_TIME) continue;
    load->cpu = vv_cpu_time_between(self->cpu, &(vv_cpu_cursor){.utid = utid}, sched->ts[0],
                                    analyzer->last_activity)
                    .running;
  }
  measure_slices(self);
  // Its slices show that it lived; where scheduling data misses some of that, it may have run more.
  for (thread_load *load = self->loads; load < self->loads + trace->threads.count; load++) {
    if (load->cpu == VV_NOT_KNOWN || !load->slice_count) continue;
    vv_cpu_time time = vv_cpu_time_between(self->cpu, &(vv_cpu_cursor){.utid = load->utid},
                                           load->active.from, load->active.to);
    load->cpu_is_partial = time.unseen > 0;
  }
}

// Adds each slice's time to its method and takes it from its parent's.
static void add_own_times(builder *self, vv_rows list, vv_cpu_cursor *cursor) {
  const vv_slices *slices = &self->analyzer->trace->slices;
  for (uint32_t i = 0; i < list.count; i++) {
    vv_look_ahead(slices, list, i);
    uint32_t slice = list.items[i], parent = slices->parent[slice];
    int64_t time = slices->dur[slice], ts = slices->ts[slice];
    if (time <= 0) continue;
    if (cursor) time = vv_cpu_time_between(self->cpu, cursor, ts, ts + time).running;
    vv_add_time(&self->by_method[vv_method_of(self->analyzer, slice)], time);
    if (parent != VV_NONE && slices->dur[parent] > 0) {
      vv_add_time(&self->by_method[vv_method_of(self->analyzer, parent)], -time);
    }
  }
}

static const char *top_slice(builder *self, const thread_load *load) {
  vv_trace *trace = self->analyzer->trace;
  vv_rows tracks = vv_tracks_of_thread(trace, load->utid);
  vv_cpu_cursor cursor = {.utid = load->utid};
  for (uint32_t i = 0; i < tracks.count; i++) {
    add_own_times(self, vv_group(vv_slices_by_track(trace), tracks.items[i]),
                  load->cpu == VV_NOT_KNOWN ? NULL : &cursor);
  }
  uint32_t top = VV_NONE;
  int64_t most = 0;
  for (uint32_t i = 0; i < tracks.count; i++) {
    vv_rows list = vv_group(vv_slices_by_track(trace), tracks.items[i]);
    for (uint32_t at = 0; at < list.count; at++) {
      int64_t *time = &self->by_method[vv_method_of(self->analyzer, list.items[at])];
      if (*time > most) top = list.items[at];
      most = VV_MAX(most, *time);
      *time = 0;
    }
  }
  return vv_method_name(self->analyzer, top);
}

static int64_t cpu_in_startups(const builder *self, uint32_t utid) {
  const vv_analyzer *analyzer = self->analyzer;
  if (!analyzer->startup_windows.count || self->loads[utid].cpu == VV_NOT_KNOWN)
    return VV_NOT_KNOWN;
  const vv_sched *sched = &analyzer->trace->sched;
  vv_cpu_cursor cursor = {.utid = utid};
  int64_t cpu = 0;
  bool covered = false;
  VV_EACH (window, &analyzer->startup_windows) {
    cpu += vv_cpu_time_between(self->cpu, &cursor, window->from, window->to).running;
    covered |= window->to > sched->ts[0] && window->from < vv_cpu_seen_until(self->cpu, utid);
  }
  return covered ? cpu : VV_NOT_KNOWN;
}

static int compare_by_cpu(const void *left, const void *right,
                          __attribute__((unused)) void *context) {
  const thread_load *a = left, *b = right;
  if (a->cpu != b->cpu) return VV_COMPARE(b->cpu, a->cpu);
  return a->in_slices != b->in_slices ? VV_COMPARE(b->in_slices, a->in_slices)
                                      : VV_COMPARE(a->utid, b->utid);
}

static bool is_selected(const builder *self, uint32_t utid) {
  return vv_is_selected(self->analyzer, vv_thread_upid(self->analyzer->trace, utid));
}

static void list_background_threads(builder *self) {
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  for (uint32_t utid = 1; utid < trace->threads.count; utid++) {
    const thread_load *load = &self->loads[utid];
    if (!load->is_main && (load->cpu > 0 || load->in_slices) && is_selected(self, utid)) {
      vv_vec_push(&self->ranked, *load);
    }
  }
  size_t kept = VV_RANK(analyzer, &self->ranked, compare_by_cpu);
  vv_thread_load *rows =
      VV_LIST_ALLOCATE(analyzer, &analyzer->result.threads, kept, self->ranked.count);
  self->by_method = vv_pages_alloc((size_t)trace->strings.count + 1, sizeof *self->by_method);
  for (size_t i = 0; i < kept; i++) {
    const thread_load *load = &self->ranked.items[i];
    rows[i] = (vv_thread_load){.where = vv_thread_actor(trace, load->utid),
                               .cpu_ns = load->cpu,
                               .startup_cpu_ns = cpu_in_startups(self, load->utid),
                               .slices_ns = load->in_slices,
                               .cpu_is_partial = load->cpu_is_partial,
                               .top_slice = top_slice(self, load)};
  }
}

static int compare_processes(const void *left, const void *right,
                             __attribute__((unused)) void *context) {
  const process_load *a = left, *b = right;
  return a->cpu != b->cpu ? VV_COMPARE(b->cpu, a->cpu) : VV_COMPARE(a->upid, b->upid);
}

static void list_processes(builder *self) {
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  for (uint32_t upid = 0; upid < trace->processes.count; upid++) {
    vv_vec_push(&self->processes, (process_load){upid, 0, VV_NOT_KNOWN});
  }
  for (uint32_t utid = 1; utid < trace->threads.count; utid++) {
    const thread_load *load = &self->loads[utid];
    uint32_t upid = vv_thread_upid(trace, utid);
    if (upid == VV_NONE || load->cpu == VV_NOT_KNOWN || !is_selected(self, utid)) continue;
    process_load *process = &self->processes.items[upid];
    vv_add_time(&process->cpu, load->cpu);
    if (load->is_main) process->main_thread_cpu = VV_MAX(process->main_thread_cpu, load->cpu);
  }
  size_t count = 0;
  VV_EACH (process, &self->processes) {
    if (process->cpu) self->processes.items[count++] = *process;
  }
  self->processes.count = count;
  size_t kept = VV_RANK(analyzer, &self->processes, compare_processes);
  vv_process_load *rows = VV_LIST_ALLOCATE(analyzer, &analyzer->result.processes, kept, count);
  for (size_t i = 0; i < kept; i++) {
    const process_load *load = &self->processes.items[i];
    rows[i] =
        (vv_process_load){vv_process_actor(trace, load->upid), load->cpu, load->main_thread_cpu};
  }
}

// A thread that sleeps inside its slices is not busy, one with few slices has little to tell,
// and a main thread counts for more.
static double importance(const thread_load *load) {
  int64_t busy = load->cpu == VV_NOT_KNOWN ? load->in_slices : VV_MIN(load->in_slices, load->cpu);
  double detail = load->slice_count / (load->slice_count + 9.0);
  return ((double)busy + (double)load->in_slices / 100) * detail * (load->is_main ? 20 : 1);
}

static int compare_by_importance(const void *left, const void *right,
                                 __attribute__((unused)) void *context) {
  const thread_load *a = left, *b = right;
  int order = VV_COMPARE(importance(b), importance(a));
  return order ? order : VV_COMPARE(a->utid, b->utid);
}

static void break_down_busiest(builder *self) {
  vv_analyzer *analyzer = self->analyzer;
  self->ranked.count = 0;
  for (uint32_t utid = 0; utid < analyzer->trace->threads.count; utid++) {
    if (self->loads[utid].in_slices && is_selected(self, utid))
      vv_vec_push(&self->ranked, self->loads[utid]);
  }
  size_t count = self->ranked.count, kept = VV_MIN(vv_top(analyzer, count), BROKEN_DOWN_THREADS);
  vv_sort_top(self->ranked.items, count, sizeof(thread_load), kept, compare_by_importance, NULL);
  for (size_t i = 0; i < kept; i++) {
    vv_follow_thread(&analyzer->followed, analyzer->trace, self->ranked.items[i].utid);
  }
  vv_breakdown *rows = VV_LIST_ALLOCATE(analyzer, &analyzer->result.busiest_threads, kept, count);
  for (size_t i = 0; i < kept; i++) {
    rows[i] =
        vv_break_down(analyzer, self->ranked.items[i].utid, self->ranked.items[i].active, false);
  }
}

static void build(void *scratch) {
  builder *self = scratch;
  self->cpu = vv_trace_cpu_index(self->analyzer->trace);
  measure(self);
  list_background_threads(self);
  list_processes(self);
  bool any_shown = false;
  VV_EACH (launch, &self->analyzer->result.startups) any_shown |= launch->main_thread != NULL;
  if (!any_shown) break_down_busiest(self);
}

static void release(void *scratch) {
  builder *self = scratch;
  free(self->loads);
  vv_vec_free(&self->ranked);
  vv_vec_free(&self->processes);
  vv_pages_free(self->by_method);
}

void vv_analyze_threads(vv_analyzer *self) {
  vv_with_scratch(&(builder){.analyzer = self}, build, release);
}
