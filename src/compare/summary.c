// Reduces each trace to a vv_summary, a few at a time, and lets go of it.
#include "analysis/analyzer.h"
#include "analysis/method_names.h"
#include "analysis/self_time.h"
#include "analysis/wording.h"
#include "base/parallel.h"
#include "base/unicode.h"
#include "compare/comparer.h"
#include "import/open.h"

// Loading one trace already uses every core; a few at once fill its serial stretches.
enum { MOST_OPEN_TRACES = 4, PATHS_OF_A_RUN = 4000 };

// What a method in a process gains in self time from its wait slices, or loses for being one.
typedef struct {
  int64_t time, longest;
  vv_mark longest_mark;
} wait_transfer;

typedef struct {
  vv_comparer *comparer;
  vv_summary *summary;
  vv_trace *trace, *opened;
  vv_analyzer *analyzer;
  vv_string *names;  // by slice name: its method
  vv_keyset keys;    // a pid and a method's pooled name
  VV_VEC(wait_transfer) transfers;
  VV_VEC(double) process_times;  // by the comparer's string
  bool has_lock;
} reader;

static bool is_wait(vv_mark mark) {
  return mark == VV_MARK_MONITOR_CONTENTION || mark == VV_MARK_LOCK_CONTENTION ||
         mark == VV_MARK_BINDER_CALL || (mark >= VV_MARK_WAIT && mark <= VV_MARK_PARK);
}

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
    if (!is_wait(mark) || time <= 0 || caller == VV_NONE) continue;
    if (is_wait(vv_slice_mark(trace, analyzer->markers, caller)))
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

static void lock(reader *self) {
  pthread_mutex_lock(&self->comparer->lock);
  self->has_lock = true;
}

static void leave_out(reader *self, const char *reason, const char *why) {
  vv_comparer *comparer = self->comparer;
  if (!self->has_lock) lock(self);
  vv_append_printable(&comparer->text, vv_text_of(why));
  if (!vv_text_ends(vv_text_of(why), "?")) vv_say(&comparer->text, ".");
  self->summary->run.text = vv_keep_text(comparer);
  self->summary->run.left_out = vv_keep_string(comparer, reason);
}

static bool analyze(reader *self, vv_error *error) {
  vv_analyzer *analyzer = self->analyzer = vv_alloc(1, sizeof *analyzer);
  analyzer->trace = self->trace;
  analyzer->options = (vv_analyze_options){
      .process = self->comparer->options.processes[self->summary->side], .top = 1, .focus = true};
  analyzer->markers = vv_trace_markers(self->trace);
  if (!vv_select_processes(analyzer, error)) return false;
  name_methods(self);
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
  if (!analyze(self, &error)) return leave_out(self, "wrong_app", error.message);
  lock(self);
  keep_methods(self);
  keep_startup(self);
  keep_health(self);
  summary->run.process = vv_compared_name(self->comparer, summary->app);
  if (!summary->methods.count && summary->startup_ns == VV_NOT_KNOWN) {
    leave_out(self, "empty", "it has no finished slice that takes time, and no startup");
  }
}

static const char *reason_for(vv_file_outcome outcome) {
  if (outcome == VV_FILE_EMPTY) return "empty";
  return outcome == VV_FILE_TRUNCATED || outcome == VV_FILE_DAMAGED ? "damaged" : "unreadable";
}

static void read_trace(void *scratch) {
  reader *self = scratch;
  vv_error error;
  vv_file_outcome outcome;
  self->trace = self->opened =
      vv_trace_open_with_outcome(self->summary->run.path, &outcome, &error);
  if (self->trace) {
    summarize(self);
  } else {
    if (!strcmp(error.message, VV_OUT_OF_MEMORY)) vv_out_of_memory();
    leave_out(self, reason_for(outcome), error.message);
  }
  const vv_compare_options *options = &self->comparer->options;
  size_t done = ++self->comparer->summarized;
  if (options->progress) options->progress(done, self->comparer->summaries.count, options->context);
}

static void release(void *scratch) {
  reader *self = scratch;
  if (self->has_lock) pthread_mutex_unlock(&self->comparer->lock);
  vv_analysis_free((vv_analysis *)self->analyzer);
  vv_trace_close(self->opened);
  vv_pages_free(self->names);
  vv_keyset_free(&self->keys);
  vv_vec_free(&self->transfers);
  vv_vec_free(&self->process_times);
}

void vv_summarize_trace(vv_comparer *self, vv_summary *summary, vv_trace *trace) {
  vv_with_scratch(&(reader){self, summary, .trace = trace}, summarize, release);
}

static bool work(void *context, __attribute__((unused)) unsigned worker,
                 __attribute__((unused)) vv_error *error) {
  vv_comparer *self = context;
  for (size_t next;
       (next = __atomic_fetch_add(&self->claimed, 1, __ATOMIC_RELAXED)) < self->summaries.count;) {
    reader job = {.comparer = self, .summary = &self->summaries.items[next]};
    vv_with_scratch(&job, read_trace, release);
  }
  return true;
}

// One bad file among good ones is only left out, but naming nothing else is a mistake.
static bool check_side(const vv_comparer *self, vv_side side, vv_error *error) {
  const vv_summary *named = NULL;
  VV_EACH (summary, &self->summaries) {
    if (summary->side != side) continue;
    if (!summary->run.left_out || strcmp(summary->run.left_out, "unreadable") != 0) return true;
    if (summary->was_named && !named) named = summary;
  }
  return !named || vv_fail(error, "%s: %s", named->run.path, named->run.text);
}

bool vv_summarize_traces(vv_comparer *self, vv_error *error) {
  return vv_parallel(VV_MIN(vv_worker_count(), MOST_OPEN_TRACES), work, self, error) &&
         check_side(self, VV_BASE, error) && check_side(self, VV_TEST, error);
}
