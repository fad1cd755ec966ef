#include "analysis/analyzer.h"
#include "analysis/check/result.h"
#include "analysis/method_names.h"

void vv_survey_trace(vv_analyzer *self) {
  const vv_trace *trace = self->trace;
  for (uint32_t row = 0; row < trace->task_events.count; row++) {
    self->has_wakeups |= trace->task_events.rows[row].kind == VV_TASK_WOKEN;
    self->has_blocked_reasons |= trace->task_events.rows[row].kind == VV_TASK_BLOCKED_REASON;
  }
  int64_t last = trace->sched.count ? trace->sched.ts[trace->sched.count - 1] : trace->start_ts;
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    int64_t end = trace->slices.ts[slice] + VV_MAX(trace->slices.dur[slice], 0);
    if (end > last && vv_slice_utid(trace, slice) != VV_NONE) last = end;
  }
  self->last_activity = last;
  const vv_metadata *type = vv_trace_metadata(trace, "trace_type");
  self->rounding_ns = type && type->text == vv_trace_find(trace, "systrace");
}

typedef VV_VEC(int64_t) time_list;

// By process.
static void find_last_times(vv_trace *trace, void *derived) {
  time_list *times = derived;
  (void)vv_vec_ensure(times, trace->processes.count);
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    uint32_t upid = vv_slice_upid(trace, slice);
    int64_t end = trace->slices.ts[slice] + VV_MAX(trace->slices.dur[slice], 0);
    if (upid != VV_NONE) times->items[upid] = VV_MAX(times->items[upid], end);
  }
}

static void release_times(void *derived) { vv_vec_free((time_list *)derived); }

// Without the kernel's events, a process that falls silent may have exited or stopped recording.
int64_t vv_watched_until(vv_analyzer *self, uint32_t utid) {
  static const vv_derivation LAST_TIMES = {sizeof(time_list), find_last_times, release_times};
  const vv_thread *thread = &self->trace->threads.items[utid];
  if (thread->end_ts != VV_NO_TIME) return VV_MIN(thread->end_ts, self->last_activity);
  if (self->trace->sched.count || thread->upid == VV_NONE) return self->last_activity;
  const time_list *times = vv_trace_derive(self->trace, &LAST_TIMES);
  return VV_MIN(times->items[thread->upid], self->last_activity);
}

static bool check_evidence(vv_analyzer *self, vv_error *error) {
  vv_check_options options = VV_CHECK_DEFAULTS;
  options.dictionary = self->options.dictionary;
  if (!options.dictionary && self->startup_windows.count) {
    options.from_ts = self->startup_windows.items->from;
    options.to_ts = vv_vec_last(&self->startup_windows)->to;
  }
  self->result.evidence =
      (options.dictionary ? vv_check : vv_check_trust)(self->trace, &options, error);
  return self->result.evidence;
}

static bool analyze(void *context, vv_error *error) {
  vv_analyzer *self = context;
  self->result.start_ts = self->trace->start_ts;
  self->result.dur_ns = self->trace->end_ts - self->trace->start_ts;
  self->result.threshold_ns = self->options.threshold_ns;
  self->markers = vv_trace_markers(self->trace);
  if (!vv_select_processes(self, error)) return false;
  if (!self->options.exact_names) self->method_names = vv_method_names(self->trace);
  vv_survey_trace(self);
  vv_analyze_startups(self);
  vv_analyze_methods(self);
  vv_analyze_probe_cost(self);
  vv_analyze_threads(self);
  vv_analyze_contention(self);
  vv_analyze_binder(self);
  vv_analyze_frames(self);
  vv_analyze_unfinished(self);
  vv_analyze_health(self);
  vv_analyze_findings(self);
  return check_evidence(self, error);
}

vv_analysis *vv_analyze(vv_trace *trace, const vv_analyze_options *options, vv_error *error) {
  vv_analyzer *self = malloc(sizeof *self);
  if (!self) {
    vv_fail(error, VV_OUT_OF_MEMORY);
    return NULL;
  }
  *self = (vv_analyzer){.trace = trace, .options = VV_ANALYZE_DEFAULTS};
  if (options) memcpy(&self->options, options, VV_MIN(options->size, sizeof *options));
  if (vv_guard(analyze, self, error)) return &self->result;
  vv_analysis_free(&self->result);
  return NULL;
}

void vv_analysis_free(vv_analysis *analysis) {
  vv_analyzer *self = (vv_analyzer *)analysis;
  if (!self) return;
  vv_check_free(analysis->evidence);
  free(self->selected);
  vv_followed_threads_free(&self->followed);
  vv_vec_free(&self->startup_windows);
  vv_arena_free(&self->arena);
  vv_vec_free(&self->text);
  free(self);
}
