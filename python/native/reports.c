// analyze, check and compare, each of which returns the library's JSON.
#include "model/trace_time.h"
#include "module.h"
#include "pipeline/criteria.h"

typedef struct {
  vv_trace *trace;
  const char *dictionary_path;
  vv_dictionary *dictionary;
  char *json;
} report;

static bool open_dictionary(report *self, vv_error *error) {
  if (!self->dictionary_path) return true;
  self->dictionary = vv_dictionary_open(self->dictionary_path, error);
  return self->dictionary;
}

static PyObject *finish(report *self, bool succeeded) {
  PyObject *json = succeeded ? PyUnicode_FromString(self->json) : NULL;
  free(self->json);
  vv_dictionary_free(self->dictionary);
  return json;
}

typedef struct {
  report report;
  vv_analyze_options options;
} analyzing;

static bool analyze(void *context, vv_error *error) {
  analyzing *call = context;
  if (!open_dictionary(&call->report, error)) return false;
  call->options.dictionary = call->report.dictionary;
  vv_analysis *analysis = vv_analyze(call->report.trace, &call->options, error);
  if (analysis) call->report.json = vv_analysis_json(analysis, error);
  vv_analysis_free(analysis);
  return call->report.json;
}

PyObject *vv_py_analyze(PyObject *connection, PyObject *arguments) {
  vv_py_connection *self = (vv_py_connection *)connection;
  analyzing call = {.options = VV_ANALYZE_DEFAULTS};
  long long threshold_ns;
  Py_ssize_t top, path_size;
  int exact_names;
  if (!PyArg_ParseTuple(arguments, "zLnpz#", &call.options.process, &threshold_ns, &top,
                        &exact_names, &call.report.dictionary_path, &path_size)) {
    return NULL;
  }
  call.options.threshold_ns = threshold_ns;
  call.options.top = top;
  call.options.exact_names = exact_names;
  call.report.trace = self->trace;
  return finish(&call.report, vv_py_connection_run(self, analyze, &call));
}

typedef struct {
  report report;
  vv_trace_time from, to;
  vv_check_outcome outcome;
} checking;

static bool check(void *context, vv_error *error) {
  checking *call = context;
  if (!open_dictionary(&call->report, error)) return false;
  vv_check_options options = VV_CHECK_DEFAULTS;
  options.dictionary = call->report.dictionary;
  options.from_ts = vv_timestamp_of(call->report.trace, call->from, options.from_ts);
  options.to_ts = vv_timestamp_of(call->report.trace, call->to, options.to_ts);
  vv_check_result *result = vv_check(call->report.trace, &options, error);
  if (!result) return false;
  call->outcome = vv_check_outcome_of(result);
  call->report.json = vv_check_json(result, error);
  vv_check_free(result);
  return call->report.json;
}

// From None, or from (nanoseconds, whether they are a timestamp).
static int to_time(PyObject *object, void *address) {
  long long ns = VV_NO_TIME;
  int is_absolute = false;
  if (object != Py_None && !PyArg_ParseTuple(object, "Lp", &ns, &is_absolute)) return false;
  *(vv_trace_time *)address = (vv_trace_time){ns, is_absolute};
  return true;
}

PyObject *vv_py_check(PyObject *connection, PyObject *arguments) {
  static const char *const OUTCOMES[] = {[VV_CHECK_PASSED] = "passed",
                                         [VV_CHECK_FAILED] = "failed",
                                         [VV_CHECK_NO_EVIDENCE] = "no_evidence"};
  vv_py_connection *self = (vv_py_connection *)connection;
  checking call = {0};
  Py_ssize_t path_size;
  if (!PyArg_ParseTuple(arguments, "z#O&O&", &call.report.dictionary_path, &path_size, to_time,
                        &call.from, to_time, &call.to)) {
    return NULL;
  }
  call.report.trace = self->trace;
  PyObject *json = finish(&call.report, vv_py_connection_run(self, check, &call));
  return json ? Py_BuildValue("sN", OUTCOMES[call.outcome], json) : NULL;
}

enum { MIN_EFFECTS = VV_SIDE_COUNT, BUDGETS, BUDGET_FILES, LIST_COUNT };

typedef struct {
  report report;
  vv_criteria criteria;
  vv_py_strings lists[LIST_COUNT];  // first the paths of each side
} comparing;

static bool take_criteria(comparing *call, vv_error *error) {
  VV_EACH (effect, &call->lists[MIN_EFFECTS]) {
    if (vv_criteria_set_min_effect(&call->criteria, vv_text_of(*effect), error)) continue;
    return vv_fail(error, "min_effect: %s", error->message);
  }
  VV_EACH (budget, &call->lists[BUDGETS]) {
    if (vv_criteria_add_budget(&call->criteria, vv_text_of(*budget), error)) continue;
    return vv_fail(error, "budgets: %s", error->message);
  }
  VV_EACH (path, &call->lists[BUDGET_FILES]) {
    if (!vv_criteria_add_file(&call->criteria, *path, error)) return false;
  }
  return true;
}

static bool compare(void *context, vv_error *error) {
  comparing *call = context;
  if (!take_criteria(call, error)) return false;
  vv_compare_options options = call->criteria.options;
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    options.paths[side] = call->lists[side].items;
    options.path_counts[side] = call->lists[side].count;
  }
  vv_comparison *comparison = vv_compare(&options, error);
  if (comparison) call->report.json = vv_comparison_json(comparison, error);
  vv_comparison_free(comparison);
  return call->report.json;
}

PyObject *vv_py_compare(__attribute__((unused)) PyObject *module, PyObject *arguments) {
  comparing call = {.criteria = {.options = VV_COMPARE_DEFAULTS}};
  vv_compare_options *options = &call.criteria.options;
  vv_py_strings *lists = call.lists;
  int interleaved = false;
  Py_ssize_t top = 0;
  bool parsed = PyArg_ParseTuple(
      arguments, "(O&O&)(zz)(O&O&O&)pn", vv_py_to_strings, &lists[VV_BASE], vv_py_to_strings,
      &lists[VV_TEST], &options->processes[VV_BASE], &options->processes[VV_TEST], vv_py_to_strings,
      &lists[MIN_EFFECTS], vv_py_to_strings, &lists[BUDGETS], vv_py_to_strings,
      &lists[BUDGET_FILES], &interleaved, &top);
  options->interleaved = interleaved;
  options->top = top;
  PyObject *json = finish(&call.report, parsed && vv_py_run(compare, &call));
  for (int i = 0; i < LIST_COUNT; i++) PyMem_Free((void *)lists[i].items);
  vv_criteria_free(&call.criteria);
  return json;
}
