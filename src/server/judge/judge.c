#include "server/judge/judge.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analysis/check/result.h"
#include "field/spool.h"
#include "server/judge/judging.h"

enum { ROWS_IN_REPORT = 100 };

typedef struct {
  vv_text inputs[VV_JUDGE_INPUT_COUNT];
  vv_buffer *out;
  vv_judging judging;
  vv_analysis *analysis;
  char *page;
} job;

void vv_add_metric(vv_judging *self, const char *name, double value) {
  size_t size = 0;
  while (isalnum((uint8_t)name[size]) || name[size] == '_' || name[size] == '.') size++;
  if (!size || name[size] || size > VV_MAX_METRIC_NAME || !isfinite(value)) return;
  if (self->metrics.count == VV_MAX_METRICS || !strcmp(name, "duration_ns")) return;
  vv_string pooled = vv_trace_intern(self->trace, name);
  VV_EACH (metric, &self->metrics) {
    if (metric->name == pooled) return;
  }
  vv_vec_push(&self->metrics, (vv_incident_metric){pooled, value});
}

// By pid if that is in the trace, as an app can have several processes and names can be cut short.
static void select_app(vv_judging *self) {
  vv_analyzer *analyzer = self->analyzer = vv_alloc(1, sizeof *analyzer);
  snprintf(self->pid_text, sizeof self->pid_text, "%" PRId64, self->claims.pid);
  const char *const names[] = {self->pid_text, self->claims.package_name};
  analyzer->trace = self->trace;
  analyzer->markers = vv_trace_markers(self->trace);
  vv_survey_trace(analyzer);
  for (size_t i = !self->claims.pid; i < VV_LENGTH(names); i++) {
    free(analyzer->selected);
    analyzer->selected = NULL;
    analyzer->options.process = names[i];
    if (vv_select_processes(analyzer, &(vv_error){0})) return;
  }
  analyzer->options.process = NULL;
}

static bool read_dictionary(job *self, vv_error *error) {
  vv_text text = self->inputs[VV_JUDGE_DICTIONARY];
  return !text.size || (self->judging.dictionary = vv_dictionary_parse(text, error)) ||
         vv_fail(error, "dictionary: %s", error->message);
}

static bool open_package(job *self, vv_error *error) {
  vv_judging *judging = &self->judging;
  if (!vv_unpack(self->inputs[VV_JUDGE_ARCHIVE], &judging->package, error) ||
      !vv_claims_read(&judging->package, &judging->claims, error) ||
      !read_dictionary(self, error)) {
    return false;
  }
  const vv_text bytes = vv_buffer_text(&judging->package.files[VV_FILE_TRACE]);
  judging->trace = vv_trace_load_borrowed(bytes.data, bytes.size, NULL, error);
  if (!judging->trace) return vv_fail(error, VV_TRACE_FILE ": %s", error->message);
  select_app(judging);
  return true;
}

// A package cannot hide loss by claiming a window that leaves out its own slow frames.
static bool check_evidence(vv_judging *self, vv_error *error) {
  vv_check_options options = VV_CHECK_DEFAULTS;
  options.dictionary = self->dictionary;
  options.from_ts = self->window.from;
  options.to_ts = self->window.to;
  VV_EACH (window, &self->stretch.windows) {
    options.from_ts = VV_MIN(options.from_ts, window->from);
    options.to_ts = VV_MAX(options.to_ts, window->to);
  }
  self->check = (self->dictionary ? vv_check : vv_check_trust)(self->trace, &options, error);
  if (!self->check) return false;
  for (size_t i = 0; self->dictionary && i < self->check->metrics.count; i++) {
    const vv_phase_metric *metric = &self->dictionary->metrics.items[i];
    const vv_summary *summary = &self->check->metrics.items[i];
    if (summary->count) vv_add_metric(self, metric->name, summary->values[metric->kind]);
  }
  return true;
}

static const char *reason_of_absence(const vv_judging *self) {
  if (!self->analyzer->options.process) return "The trace does not show the app's process.";
  if (self->match.trigger_ts == VV_NOT_KNOWN) return "The trace does not reach the trigger.";
  if (self->match.marker == VV_NONE) return "The app wrote no events in the window.";
  if (self->claims.slow_frames.count && !self->stretch.windows.count) {
    return "The trace does not hold the slow frames.";
  }
  if (self->stretch.lacks_worst_frame) return "The trace does not hold the slowest frame.";
  return NULL;
}

static void weigh_evidence(vv_judging *self) {
  const char *absence = reason_of_absence(self);
  if (absence) vv_vec_push(&self->weak_reasons, absence);
  const vv_judged_stat *said = NULL;
  VV_EACH (row, &self->check->stats) {
    if (!row->degrades || (said && said->stat == row->stat)) continue;
    said = row;
    vv_buffer_printf(&self->analyzer->text, "Events were lost in the window (%s).",
                     VV_STAT_INFO[row->stat].name);
    vv_vec_push(&self->weak_reasons, vv_take_text(self->analyzer));
  }
}

static bool judge(void *context, vv_error *error) {
  job *self = context;
  vv_judging *judging = &self->judging;
  if (!open_package(self, error)) return false;
  vv_match_trigger(judging);
  vv_find_stretch(judging);
  vv_find_cause(judging);
  if (!check_evidence(judging, error)) return false;
  weigh_evidence(judging);
  vv_run_summary(judging, self->inputs[VV_JUDGE_SQL]);
  vv_write_verdict(judging, self->out);
  return true;
}

static bool report(void *context, vv_error *error) {
  job *self = context;
  const vv_judging *judging = &self->judging;
  if (!open_package(self, error)) return false;
  vv_analyze_options options = VV_ANALYZE_DEFAULTS;
  options.process = judging->analyzer->options.process;
  options.dictionary = judging->dictionary;
  options.top = ROWS_IN_REPORT;
  if (!(self->analysis = vv_analyze(judging->trace, &options, error)) ||
      !(self->page = vv_analysis_html(self->analysis, judging->claims.package_id, error))) {
    return false;
  }
  vv_buffer_append(self->out, vv_text_of(self->page));
  return true;
}

static bool try_analysis(void *context, vv_error *error) {
  job *self = context;
  // It is loaded, as some tables are read from the input when a statement names them.
  static const char ONE_EMPTY_PACKET[] = {'\n', 0};
  self->judging.trace =
      vv_trace_load_borrowed(ONE_EMPTY_PACKET, sizeof ONE_EMPTY_PACKET, NULL, error);
  return self->judging.trace && read_dictionary(self, error) &&
         (vv_try_summary(&self->judging, self->inputs[VV_JUDGE_SQL], error) ||
          vv_fail(error, "summary_sql: %s", error->message));
}

static void free_judging(vv_judging *self) {
  vv_check_free(self->check);
  vv_analysis_free((vv_analysis *)self->analyzer);
  vv_trace_close(self->trace);
  vv_dictionary_free(self->dictionary);
  vv_claims_free(&self->claims);
  vv_unpacked_free(&self->package);
  vv_vec_free(&self->stretch.windows);
  vv_vec_free(&self->weak_reasons);
  vv_vec_free(&self->metrics);
  vv_vec_free(&self->summary);
}

static job job_of(const vv_text *inputs, size_t count, vv_buffer *out) {
  job self = {.out = out};
  memcpy(self.inputs, inputs, VV_MIN(count, VV_JUDGE_INPUT_COUNT) * sizeof *inputs);
  return self;
}

static bool run(bool (*work)(void *, vv_error *), job self, vv_error *error) {
  bool is_done = vv_guard(work, &self, error);
  free(self.page);
  vv_analysis_free(self.analysis);
  free_judging(&self.judging);
  return is_done;
}

bool vv_package_judge(const vv_text *inputs, size_t count, vv_buffer *verdict, vv_error *error) {
  return run(judge, job_of(inputs, count, verdict), error);
}

bool vv_package_report(const vv_text *inputs, size_t count, vv_buffer *page, vv_error *error) {
  return run(report, job_of(inputs, count, page), error);
}

bool vv_try_analysis(const vv_text *inputs, size_t count, vv_buffer *unused, vv_error *error) {
  return run(try_analysis, job_of(inputs, count, unused), error);
}
