// Reduces a trace to a vv_summary.
#include "analysis/analyzer.h"
#include "analysis/method_names.h"
#include "analysis/self_time.h"
#include "analysis/wording.h"
#include "compare/comparer.h"

enum { PATHS_OF_A_RUN = 4000 };

// What a method in a process gains in self time from its wait slices, or loses for being one.
typedef struct {
  int64_t time, longest;
  vv_mark longest_mark;
} wait_transfer;

typedef struct {
  vv_comparer *comparer;
  vv_summary *summary;
  vv_trace *trace;
  vv_analyzer *analyzer;
  vv_string *names;  // by slice name: its method
  vv_keyset keys;    // a pid and a method's pooled name
  VV_VEC(wait_transfer) transfers;
  VV_VEC(double) process_times;  // by the comparer's string
  vv_keyset open_methods;        // a thread and a method's pooled name
  bool has_lock;
} reader;

// Unlike in one analysis, a number goes even if this trace has no other name like it.
static void name_methods(reader *self) {
  vv_trace *trace = self->trace;
  vv_analyzer *analyzer = self->analyzer;
  self->names = vv_pages_alloc((size_t)trace->strings.count + 1, sizeof *self->names);
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    vv_string name = trace->slices.name[slice];
    if (self->names[name]) continue;
    if (analyzer->markers->by_name[name] == VV_MARK_MONITOR_CONTENTION) {
      self->names[name] = vv_trace_intern(trace, "monitor contention");
    } else {
      self->names[name] = name ? vv_without_numbers(&trace->strings, name, &analyzer->text)
                               : vv_trace_intern(trace, "(unnamed)");
    }
  }
  analyzer->text.count = 0;
  analyzer->method_names = self->names;
}

static wait_transfer *transfer_of(reader *self, int64_t pid, const char *name) {
  uint32_t number = vv_keyset_add(&self->keys, (vv_key){(uint64_t)pid, (uintptr_t)name, 0});
  return vv_vec_ensure(&self->transfers, number);
}

// "Main Thread Sleep got slower" names no culprit, so a wait counts for the method that made it.
static void charge_waits_to_callers(reader *self) {
  vv_trace *trace = self->trace;
  const vv_analyzer *analyzer = self->analyzer;
  const int64_t *self_times = vv_slice_self_times(trace);
  VV_EACH (slice, &analyzer->markers->slices) {
    vv_mark mark = vv_slice_mark(trace, analyzer->markers, *slice);
    uint32_t caller = trace->slices.parent[*slice], upid = vv_slice_upid(trace, *slice);
    int64_t time = self_times[*slice];
    if (!vv_is_wait(mark) || time <= 0 || caller == VV_NONE) continue;
    if (vv_is_wait(vv_slice_mark(trace, analyzer->markers, caller)))
      caller = trace->slices.parent[caller];
    if (caller == VV_NONE || trace->slices.dur[caller] == VV_UNFINISHED ||
        vv_slice_utid(trace, caller) == VV_NONE) {
      continue;
    }
    int64_t pid = upid == VV_NONE ? VV_NOT_KNOWN : trace->processes.items[upid].pid;
    vv_add_time(&transfer_of(self, pid, vv_method_name(analyzer, *slice))->time, -time);
    wait_transfer *gain = transfer_of(self, pid, vv_method_name(analyzer, caller));
    vv_add_time(&gain->time, time);
    if (time > gain->longest) gain->longest_mark = mark;
    gain->longest = VV_MAX(gain->longest, time);
  }
}

static vv_string keep_name(reader *self, const char *name) {
  return name ? vv_strings_intern(&self->comparer->strings, vv_pooled_text(name)) : 0;
}

static void keep_method(reader *self, const vv_method *method, wait_transfer waits) {
  int64_t own = method->self_ns, cpu = method->cpu_ns;
  vv_add_time(&own, waits.time);
  self->summary->slices += method->calls;
  if (waits.time < 0 && own <= 0) return;
  if (cpu == VV_NOT_KNOWN) cpu = method->thread_clock_ns;
  // Zero-length slices say nothing of the CPU, but take none of it either.
  int64_t unknown = method->wall_ns ? VV_NOT_KNOWN : 0;
  bool has_cpu = cpu != VV_NOT_KNOWN && !method->cpu_is_partial;
  vv_method_sample sample = {
      .process = keep_name(self, method->where.process),
      .name = keep_name(self, method->name),
      .values = {[VV_MEASURE_SELF] = VV_MAX(own, 0),
                 [VV_MEASURE_SELF_CPU] = has_cpu ? method->self_cpu_ns : unknown,
                 [VV_MEASURE_WALL] = method->wall_ns,
                 [VV_MEASURE_CPU] = has_cpu ? cpu : unknown,
                 [VV_MEASURE_CALLS] = method->calls},
      .waits = VV_MAX(waits.time, 0),
      .longest_wait = waits.longest_mark,
      .on_main_thread = method->main_thread_ns > method->wall_ns / 2,
      .counts_resumes = method->counts_resumes};
  vv_run_methods_add(&self->summary->methods, &sample);
  *vv_vec_ensure(&self->process_times, sample.process) += (double)sample.values[VV_MEASURE_SELF];
}

static void keep_methods(reader *self) {
  const vv_analysis *analysis = &self->analyzer->result;
  vv_summary *summary = self->summary;
  VV_EACH (method, &analysis->methods) {
    vv_key key = {(uint64_t)method->where.pid, (uintptr_t)method->name, 0};
    uint32_t number = vv_keyset_find(&self->keys, key);
    keep_method(self, method,
                number == VV_NONE ? (wait_transfer){0} : self->transfers.items[number]);
  }
  VV_EACH (method, &analysis->async_slices) keep_method(self, method, (wait_transfer){0});
  summary->has_more_methods = analysis->methods.total > analysis->methods.count;
  double most = 0;
  for (vv_method_cursor at = {.methods = &summary->methods}; vv_next_method(&at);) {
    double time = self->process_times.items[at.method.process];
    if (time > most) summary->app = at.method.process;
    most = VV_MAX(most, time);
  }
  if (!most) vv_run_methods_free(&summary->methods);
}

static bool is_open_wait(const reader *self, uint32_t slice) {
  return slice != VV_NONE && vv_is_wait(vv_slice_mark(self->trace, self->analyzer->markers, slice));
}

static void keep_open_call(reader *self, const vv_open_slice *open) {
  vv_trace *trace = self->trace;
  uint32_t utid = vv_slice_utid(trace, open->slice), child = open->open_child;
  const int64_t *starts = trace->slices.ts;
  int64_t end = VV_MAX(vv_watched_until(self->analyzer, utid), starts[open->slice]);
  const char *name = vv_method_name(self->analyzer, open->slice);
  int64_t until = child == VV_NONE || is_open_wait(self, child) ? end : starts[child];
  size_t earlier = self->open_methods.keys.count;
  bool is_outermost =
      vv_keyset_add(&self->open_methods, (vv_key){utid, (uintptr_t)name, 0}) == earlier;
  const vv_method_sample sample = {
      .process = keep_name(self, vv_thread_actor(trace, utid).process),
      .name = keep_name(self, name),
      .values = {[VV_MEASURE_SELF] = VV_MAX(until - starts[open->slice] - open->finished_ns, 0),
                 [VV_MEASURE_SELF_CPU] = VV_NOT_KNOWN,
                 [VV_MEASURE_WALL] = is_outermost ? end - starts[open->slice] : 0,
                 [VV_MEASURE_CPU] = VV_NOT_KNOWN,
                 [VV_MEASURE_CALLS] = 1},
      .on_main_thread = vv_is_main_thread(trace, utid)};
  vv_run_methods_add(&self->summary->open_calls, &sample);
}

static void keep_open_calls(reader *self) {
  vv_trace *trace = self->trace;
  const vv_open_slices *open_slices = vv_trace_open_slices(trace);
  VV_EACH (open, open_slices) {
    uint32_t utid = vv_slice_utid(trace, open->slice);
    if (utid == VV_NONE || open->limit != INT64_MAX || is_open_wait(self, open->slice)) continue;
    if (vv_is_selected(self->analyzer, vv_thread_upid(trace, utid))) keep_open_call(self, open);
  }
}

// The longest launch says which app started and how; several of that kind are averaged.
static void keep_startup(reader *self) {
  const vv_analysis *analysis = &self->analyzer->result;
  const vv_launch *longest = NULL;
  VV_EACH (launch, &analysis->startups) {
    if (!longest || launch->dur_ns > longest->dur_ns) longest = launch;
  }
  if (!longest) return;
  int64_t total = 0, count = 0;
  bool is_mixed = false;
  VV_EACH (launch, &analysis->startups) {
    if (launch->package != longest->package) continue;
    is_mixed |= launch->type != longest->type;
    if (launch->type != longest->type) continue;
    vv_add_time(&total, launch->dur_ns);
    count++;
  }
  self->summary->startup_ns = total / count;
  self->summary->app = keep_name(self, longest->package);
  vv_say(&self->comparer->text, "{text}{text}", longest->type ? longest->type : "unknown",
         is_mixed ? " and other" : "");
  self->summary->run.start_type = vv_keep_text(self->comparer);
}

// Real phones often report these, and no slice is missing for them.
static bool spares_slices(const char *stat) {
  static const char *const PARTS[] = {
      "sched",  "task_state", "frame_timeline", "process_tracker", "systrace_parse_failure",
      "counter"};
  for (size_t i = 0; i < VV_LENGTH(PARTS); i++) {
    if (strstr(stat, PARTS[i])) return true;
  }
  return false;
}

static void keep_health(reader *self) {
  // Those of the losses that count slices, or packets that hold them.
  static const vv_stat SLICE_LOSSES[] = {
      VV_STAT_packets_malformed,         VV_STAT_json_tokenizer_failure,
      VV_STAT_json_parser_failure,       VV_STAT_misplaced_end_event,
      VV_STAT_clock_sync_failure,        VV_STAT_slice_negative_duration,
      VV_STAT_systrace_unreadable_lines, VV_STAT_packet_skipped_seq_needs_incremental_state_invalid,
  };
  vv_summary *summary = self->summary;
  for (size_t i = 0; i < VV_LENGTH(SLICE_LOSSES); i++) {
    vv_add_time(&summary->lost_slices, self->trace->stats.totals[SLICE_LOSSES[i]]);
  }
  VV_EACH (issue, &self->analyzer->result.health) {
    if (!issue->in_window || !vv_is_loss(issue) || spares_slices(issue->name)) continue;
    if (!summary->has_loss) summary->run.text = vv_keep_string(self->comparer, issue->text);
    summary->has_loss = true;
    summary->is_cut_off |= !strcmp(issue->kind, "cut_off");
  }
}

static bool analyze(reader *self, vv_error *error) {
  vv_analyzer *analyzer = self->analyzer = vv_alloc(1, sizeof *analyzer);
  analyzer->trace = self->trace;
  analyzer->options = (vv_analyze_options){
      .process = self->comparer->options.processes[self->summary->side], .top = 1, .focus = true};
  analyzer->markers = vv_trace_markers(self->trace);
  if (!vv_select_processes(analyzer, error)) return false;
  name_methods(self);
  vv_survey_trace(analyzer);
  vv_analyze_startups(analyzer);
  analyzer->options.top = VV_MOST_METHODS;
  vv_analyze_methods(analyzer);
  vv_analyze_health(analyzer);
  charge_waits_to_callers(self);
  if (!self->summary->wants_tree) return true;
  const vv_call_scope scope = {analyzer->selected, self->names, .most_paths = PATHS_OF_A_RUN};
  vv_call_tree_add_trace(&self->summary->tree, self->trace, &scope);
  vv_call_tree_prune(&self->summary->tree, PATHS_OF_A_RUN);
  return true;
}

static void summarize(void *scratch) {
  reader *self = scratch;
  vv_summary *summary = self->summary;
  vv_error error;
  bool has_process = analyze(self, &error);
  pthread_mutex_lock(&self->comparer->lock);
  self->has_lock = true;
  if (!has_process) return vv_leave_out_for(self->comparer, summary, "wrong_app", &error);
  keep_methods(self);
  keep_startup(self);
  keep_health(self);
  keep_open_calls(self);
  summary->run.process = vv_compared_name(self->comparer, summary->app);
  if (!summary->methods.count && summary->startup_ns == VV_NOT_KNOWN) {
    vv_say(&self->comparer->text, "it has no finished slice that takes time, and no startup.");
    vv_leave_out(self->comparer, summary, "empty");
  }
}

static void release(void *scratch) {
  reader *self = scratch;
  if (self->has_lock) pthread_mutex_unlock(&self->comparer->lock);
  vv_analysis_free((vv_analysis *)self->analyzer);
  vv_pages_free(self->names);
  vv_keyset_free(&self->keys);
  vv_keyset_free(&self->open_methods);
  vv_vec_free(&self->transfers);
  vv_vec_free(&self->process_times);
}

void vv_summarize_trace(vv_comparer *self, vv_summary *summary, vv_trace *trace) {
  vv_with_scratch(&(reader){self, summary, .trace = trace}, summarize, release);
}
