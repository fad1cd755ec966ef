// How much of the time in an instrumented program is the probes' own, and which methods are too
// small to be worth theirs. Half of a call's cost falls inside its slice, and half in its caller's.
#include "analysis/analyzer.h"
#include "analysis/self_time.h"

enum {
  LEAST_HOT_CALLS = 1000,
  TINY_IN_PROBES = 20,  // a tiny call takes less than this many probes do
  NOTABLE_CALL_NS = 10000000,
  LARGEST_COST_NS = 1000000,
};

typedef struct {
  int64_t calls, wall, longest_self;
  int64_t halves, self_halves;  // begins and ends of probed calls, within its wall and self time
  uint32_t open_calls;
  bool has_waits;
} tally;

// By name, for one process.
typedef struct {
  uint32_t *rows;  // one more than the name's place in the other two
  VV_VEC(tally) tallies;
  VV_VEC(vv_string) names;
} tally_table;

typedef struct {
  uint32_t slice, row;
  int64_t probed_before;
} open_call;

typedef struct {
  uint32_t upid;
  double ns;
} cost_sample;

// The calls of one name in all processes, as a rule would cover them.
typedef struct {
  vv_tiny_method method;
  int64_t longest_self;
  bool has_waits;
} candidate;

typedef struct {
  vv_analyzer *analyzer;
  const int64_t *self_times;
  vv_string probed_categories[3], wait_category;
  VV_VEC(cost_sample) samples;
  uint32_t *owners;  // by track
  vv_groups tracks;  // by process
  tally_table table;
  VV_VEC(open_call) stack;
  int64_t probed;  // calls so far in this process
  vv_map candidate_rows;
  VV_VEC(candidate) candidates;
  VV_VEC(vv_tiny_method) tiny;
  VV_VEC(vv_probe_load) loads;
} prober;

static int compare_samples(const void *left, const void *right) {
  const cost_sample *a = left, *b = right;
  return a->upid != b->upid ? VV_COMPARE(a->upid, b->upid) : VV_COMPARE(a->ns, b->ns);
}

static void collect_samples(prober *self, vv_string counter) {
  const vv_trace *trace = self->analyzer->trace;
  for (uint32_t row = 0; row < trace->counters.count; row++) {
    uint32_t track = trace->counters.track[row];
    if (trace->tracks.items[track].name != counter) continue;
    cost_sample sample = {vv_track_upid(trace, track), trace->counters.value[row]};
    bool is_credible = sample.ns >= 1 && sample.ns <= LARGEST_COST_NS;
    if (is_credible && sample.upid != VV_NONE && vv_is_selected(self->analyzer, sample.upid)) {
      vv_vec_push(&self->samples, sample);
    }
  }
  vv_vec_sort(&self->samples, compare_samples);
}

VV_INLINE uint32_t row_for(tally_table *table, vv_string name) {
  if (!table->rows[name]) {
    vv_vec_push(&table->tallies, (tally){0});
    vv_vec_push(&table->names, name);
    table->rows[name] = (uint32_t)table->names.count;
  }
  return table->rows[name] - 1;
}

VV_INLINE bool is_probed(const prober *self, vv_string category) {
  const vv_string *probed = self->probed_categories;
  return category && (category == probed[0] || category == probed[1] || category == probed[2]);
}

VV_INLINE void leave_until(prober *self, uint32_t parent) {
  for (; self->stack.count && vv_vec_last(&self->stack)->slice != parent; self->stack.count--) {
    const open_call *call = vv_vec_last(&self->stack);
    if (call->row == VV_NONE) continue;
    tally *row = &self->table.tallies.items[call->row];
    if (!--row->open_calls) row->halves += 2 * (self->probed - call->probed_before);
  }
}

VV_INLINE void enter(prober *self, uint32_t slice, vv_string name) {
  const vv_slices *slices = &self->analyzer->trace->slices;
  vv_string category = slices->category[slice];
  bool probed = is_probed(self, category);
  self->probed += probed;
  if (self->stack.count && vv_vec_last(&self->stack)->row != VV_NONE) {
    tally *caller = &self->table.tallies.items[vv_vec_last(&self->stack)->row];
    caller->self_halves += probed;
    caller->has_waits |= category && category == self->wait_category;
  }
  uint32_t number = slices->dur[slice] == VV_UNFINISHED ? VV_NONE : row_for(&self->table, name);
  vv_vec_push(&self->stack, (open_call){slice, number, self->probed});
  if (number == VV_NONE) return;
  tally *row = &self->table.tallies.items[number];
  row->calls += probed;
  row->self_halves += probed;
  row->longest_self = VV_MAX(row->longest_self, self->self_times[slice]);
  if (row->open_calls++) return;
  row->halves += probed;
  vv_add_time(&row->wall, slices->dur[slice]);
}

// `method_names` is NULL for exact names.
static void count_process(prober *self, uint32_t upid, const vv_string *method_names) {
  vv_trace *trace = self->analyzer->trace;
  VV_EACH (name, &self->table.names) self->table.rows[*name] = 0;
  self->table.names.count = self->table.tallies.count = 0;
  self->probed = 0;
  vv_rows tracks = vv_group(&self->tracks, upid);
  for (uint32_t track = 0; track < tracks.count; track++) {
    vv_rows list = vv_group(vv_slices_by_track(trace), tracks.items[track]);
    for (uint32_t i = 0; i < list.count; i++) {
      vv_look_ahead(&trace->slices, list, i);
      vv_string name = trace->slices.name[list.items[i]];
      leave_until(self, trace->slices.parent[list.items[i]]);
      enter(self, list.items[i], method_names ? method_names[name] : name);
    }
    leave_until(self, VV_NONE);
  }
}

static int64_t cost_within(int64_t halves, int64_t cost, int64_t time) {
  return VV_MAX(0, VV_MIN(halves * cost / 2, time));
}

static void add_candidates(prober *self, int64_t cost) {
  for (size_t i = 0; i < self->table.names.count; i++) {
    const tally *row = &self->table.tallies.items[i];
    vv_string name = self->table.names.items[i];
    if (!row->calls || !name) continue;
    uint32_t *number = vv_map_at(&self->candidate_rows, name);
    if (*number == VV_NONE) *number = (uint32_t)self->candidates.count;
    candidate *sum = vv_vec_ensure(&self->candidates, *number);
    sum->method.name = vv_name(self->analyzer, name);
    sum->method.calls += row->calls;
    sum->method.saving_ns += row->calls * cost;
    vv_add_time(&sum->method.work_ns, row->wall - cost_within(row->halves, cost, row->wall));
    sum->longest_self = VV_MAX(sum->longest_self, row->longest_self);
    sum->has_waits |= row->has_waits;
  }
}

static void fill_methods(prober *self, const vv_probe_load *load) {
  const vv_trace *trace = self->analyzer->trace;
  VV_EACH (method, &self->analyzer->result.methods) {
    if (method->where.pid != load->where.pid || method->where.process != load->where.process)
      continue;
    vv_text name = method->name ? vv_pooled_text(method->name) : (vv_text){0};
    uint32_t number = self->table.rows[method->name ? vv_strings_find(&trace->strings, name) : 0];
    if (!number) continue;
    const tally *row = &self->table.tallies.items[number - 1];
    method->probe_ns = cost_within(row->halves, load->call_ns, method->wall_ns);
    method->self_probe_ns = cost_within(row->self_halves, load->call_ns, method->self_ns);
  }
}

static bool has_merged_names(const prober *self) {
  const vv_string *method_names = self->analyzer->method_names;
  VV_EACH (name, &self->table.names) {
    if (method_names && method_names[*name] != *name) return true;
  }
  return false;
}

// Rules need the exact names, and the list of methods may have merged some.
static void analyze_process(prober *self, uint32_t upid, int64_t cost) {
  count_process(self, upid, NULL);
  add_candidates(self, cost);
  if (has_merged_names(self)) count_process(self, upid, self->analyzer->method_names);
  vv_probe_load load = {vv_process_actor(self->analyzer->trace, upid), cost, self->probed,
                        self->probed * cost};
  fill_methods(self, &load);
  vv_vec_push(&self->loads, load);
}

// One that is sometimes slow, or that waits, tells something that its exclusion would hide.
static bool is_hot_and_tiny(const candidate *sum) {
  const vv_tiny_method *method = &sum->method;
  bool has_slow_call =
      sum->longest_self >= NOTABLE_CALL_NS && sum->longest_self > method->work_ns / 2;
  return method->calls >= LEAST_HOT_CALLS && method->work_ns < method->saving_ns * TINY_IN_PROBES &&
         !has_slow_call && !sum->has_waits;
}

static int compare_tiny(const void *left, const void *right) {
  const vv_tiny_method *a = left, *b = right;
  return a->saving_ns != b->saving_ns ? VV_COMPARE(b->saving_ns, a->saving_ns)
                                      : vv_compare_names(a->name, b->name);
}

static int compare_loads(const void *left, const void *right, void *context) {
  (void)context;
  const vv_probe_load *a = left, *b = right;
  return a->total_ns != b->total_ns ? VV_COMPARE(b->total_ns, a->total_ns)
                                    : vv_compare_actors(&a->where, &b->where);
}

static void prepare(prober *self) {
  static const char *const PROBED[] = {"jvm", "jvm.resume", "native"};
  vv_trace *trace = self->analyzer->trace;
  for (size_t i = 0; i < VV_LENGTH(PROBED); i++) {
    self->probed_categories[i] = vv_trace_find(trace, PROBED[i]);
  }
  self->wait_category = vv_trace_find(trace, "jvm.wait");
  self->self_times = vv_slice_self_times(trace);
  self->table.rows = vv_pages_alloc((size_t)trace->strings.count + 1, sizeof(uint32_t));
  self->owners = vv_alloc(trace->tracks.count, sizeof *self->owners);
  for (uint32_t track = 0; track < trace->tracks.count; track++) {
    self->owners[track] = vv_thread_upid(trace, trace->tracks.items[track].utid);
  }
  vv_groups_build(&self->tracks, self->owners, trace->tracks.count, trace->processes.count);
}

static void analyze(void *scratch) {
  prober *self = scratch;
  vv_analyzer *analyzer = self->analyzer;
  vv_string counter = vv_trace_find(analyzer->trace, "vivace.probe_cost_ns");
  if (counter) collect_samples(self, counter);
  if (!self->samples.count) return;
  prepare(self);
  const cost_sample *samples = self->samples.items;
  for (size_t first = 0, end = 0; first < self->samples.count; first = end) {
    while (end < self->samples.count && samples[end].upid == samples[first].upid) end++;
    analyze_process(self, samples[first].upid, (int64_t)samples[(first + end - 1) / 2].ns);
  }
  VV_EACH (sum, &self->candidates) {
    if (is_hot_and_tiny(sum)) vv_vec_push(&self->tiny, sum->method);
  }
  vv_vec_sort(&self->tiny, compare_tiny);
  VV_LIST_COPY(analyzer, &analyzer->result.tiny_methods, &self->tiny,
               vv_top(analyzer, self->tiny.count));
  size_t kept = VV_RANK(analyzer, &self->loads, compare_loads);
  VV_LIST_COPY(analyzer, &analyzer->result.probes, &self->loads, kept);
}

static void release(void *scratch) {
  prober *self = scratch;
  vv_vec_free(&self->samples);
  free(self->owners);
  vv_groups_free(&self->tracks);
  vv_pages_free(self->table.rows);
  vv_vec_free(&self->table.tallies);
  vv_vec_free(&self->table.names);
  vv_vec_free(&self->stack);
  vv_map_free(&self->candidate_rows);
  vv_vec_free(&self->candidates);
  vv_vec_free(&self->tiny);
  vv_vec_free(&self->loads);
}

void vv_analyze_probe_cost(vv_analyzer *self) {
  vv_with_scratch(&(prober){.analyzer = self}, analyze, release);
}
