// libvivace-trace: what became slower between two sets of runs. This is `vivace compare`.
//
// Times are nanoseconds, and VV_NOT_KNOWN where the traces do not tell. Every string belongs to the
// result. Names and paths are raw bytes; only `headline` and the `text` fields are safe to print.
#ifndef VIVACE_COMPARE_H
#define VIVACE_COMPARE_H

#include "vivace/analyze.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum vv_side { VV_BASE, VV_TEST, VV_SIDE_COUNT } vv_side;

// Self time here includes the waits, sleeps and binder calls that a method makes directly.
typedef enum vv_measure {
  VV_MEASURE_SELF,
  VV_MEASURE_SELF_CPU,
  VV_MEASURE_WALL,
  VV_MEASURE_CPU,
  VV_MEASURE_CALLS,
  VV_MEASURE_COUNT
} vv_measure;

// "self", "self_cpu", "wall", "cpu" or "calls".
const char *vv_measure_name(vv_measure measure);

// Limits that are not set are VV_NOT_KNOWN, or for the share negative.
typedef struct vv_budget {
  const char *method;  // a name, in which * stands for any text; NULL for the startup
  vv_measure measure;  // any but calls
  int64_t max_ns, max_increase_ns;
  double max_increase_share;  // 0.1 is 10%
} vv_budget;

typedef struct vv_compare_options {
  size_t size;                              // of this struct, so that it can grow
  const char *const *paths[VV_SIDE_COUNT];  // files and folders
  size_t path_counts[VV_SIDE_COUNT];
  const char *processes[VV_SIDE_COUNT];  // a name or package; NULL for the app that started, or all
  int64_t min_effect_ns;                 // VV_NOT_KNOWN, and a negative share, choose the defaults
  double min_effect_share;
  bool interleaved;  // the sides took turns, so the machine cannot explain a shift between them
  const vv_budget *budgets;
  size_t budget_count;
  size_t top;  // the most rows of each list in a report; 0 for all
  // Called after each trace, from any thread but one at a time. May be NULL.
  void (*progress)(size_t done, size_t total, void *context);
  void *context;
  // Says why the recording of an empty file failed, or returns NULL. Called likewise; may be NULL.
  const char *(*why_empty)(const char *path, void *context);
} vv_compare_options;

#define VV_COMPARE_DEFAULTS \
  {.size = sizeof(vv_compare_options), .min_effect_ns = VV_NOT_KNOWN, .min_effect_share = -1}

typedef enum vv_verdict { VV_NO_REGRESSION, VV_REGRESSION, VV_NO_EVIDENCE } vv_verdict;

// "no_regression", "regression" or "no_evidence".
const char *vv_verdict_name(vv_verdict verdict);

typedef struct vv_run {
  const char *path;
  const char *process, *start_type;  // or NULL
  const char *left_out;  // NULL, "unreadable", "empty", "damaged", "wrong_app" or "start_type"
  const char *text;      // why it was left out, or what it lost; or NULL
  double slowness;       // 1.1 if its methods typically took 10% longer than in the base runs
} vv_run;

// One figure on both sides. If it is not known, `samples` are NULL and the rest VV_NOT_KNOWN.
typedef struct vv_change {
  const int64_t *samples[VV_SIDE_COUNT];  // as measured, one for each run that was used
  int64_t base, test;                     // means without outliers, at the base runs' speed
  int64_t delta, low, high;               // test - base, and its 95% interval if there is one
  double p_value;                         // corrected for the count of comparisons; or NaN
} vv_change;

typedef enum vv_trend {
  VV_UNCHANGED,
  VV_SLOWER,
  VV_FASTER,
  VV_MAYBE_SLOWER,  // large enough to matter, but more runs are needed to be sure
  VV_MOVED,         // a new method that took over time from its caller or from a vanished one
} vv_trend;

// "unchanged", "slower", "faster", "maybe_slower" or "moved".
const char *vv_trend_name(vv_trend trend);

// A method, the startup, or the whole run. The last two have only wall time.
typedef struct vv_difference {
  const char *kind;  // "method", "startup" or "shift"
  const char *name, *process;
  vv_trend trend;
  vv_measure measure;  // the one that decided the trend
  vv_change changes[VV_MEASURE_COUNT];
  bool is_new, is_vanished, on_main_thread, over_budget;
  const char *cause;           // "cpu", "waiting", "calls", "new", "callees", or NULL if not known
  const char *text;            // the cause in words, or NULL
  VV_LIST(const char *) path;  // its callers where it changed most, outermost first
} vv_difference;

typedef VV_LIST(const vv_difference *) vv_difference_list;

typedef struct vv_budget_result {
  vv_budget budget;
  const vv_difference *subject;  // NULL if nothing matched, or the measure is not known
  bool exceeded;
  const char *text;
} vv_budget_result;

typedef struct vv_comparison {
  vv_verdict verdict;
  const char *headline;              // the verdict and its main reason, in one sentence
  VV_LIST(const char *) notes;       // printable sentences on how far it can be trusted
  const char *process, *start_type;  // what was compared, or NULL
  VV_LIST(vv_run) runs[VV_SIDE_COUNT];
  size_t used[VV_SIDE_COUNT];  // the runs that were not left out, and so the count of samples
  bool by_thresholds;          // too few runs for statistics
  int64_t min_effect_ns;
  double min_effect_share;
  size_t top;
  const vv_difference *startup;  // or NULL
  const vv_difference *shift;    // NULL unless nearly all methods changed alike
  // Worst first. The startup is among the regressions only if no method is, or it is over budget.
  vv_difference_list regressions, suspects, improvements, new_methods, vanished_methods;
  VV_LIST(vv_difference) methods;  // by change in self time, largest increase first
  VV_LIST(vv_budget_result) budgets;
} vv_comparison;

// Returns NULL, with the cause in `error`, if a path does not exist, the files named for a side are
// not traces, or memory runs out.
vv_comparison *vv_compare(const vv_compare_options *options, vv_error *error);

// Accepts NULL.
void vv_comparison_free(vv_comparison *comparison);

// The reports, to be released with free(); or NULL if memory runs out.
char *vv_comparison_text(const vv_comparison *comparison, vv_error *error);
char *vv_comparison_json(const vv_comparison *comparison, vv_error *error);
char *vv_comparison_markdown(const vv_comparison *comparison, vv_error *error);
char *vv_comparison_junit(const vv_comparison *comparison, vv_error *error);
char *vv_comparison_csv(const vv_comparison *comparison, vv_error *error);
char *vv_comparison_html(const vv_comparison *comparison, vv_error *error);

#ifdef __cplusplus
}
#endif

#endif
