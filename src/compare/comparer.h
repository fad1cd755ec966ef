// One run of vv_compare: what its steps share, and the steps in the order in which they run.
#pragma once

#include <pthread.h>

#include "analysis/call_tree.h"
#include "analysis/markers.h"
#include "base/buffer.h"
#include "compare/run_methods.h"
#include "compare/statistics.h"
#include "vivace/compare.h"

// The chance of any false regression in a comparison.
#define VV_FALSE_ALARM_RATE 0.008

// Of each run, only so many methods are kept: those with the most wall time.
enum { VV_MOST_METHODS = 50000 };
// Call paths come from the first few runs of each side, so that they take constant memory.
enum { VV_RUNS_WITH_PATHS = 7 };
// With fewer on a side, thresholds take the place of statistics.
enum { VV_FEWEST_RUNS = 3 };

// All that is kept of a trace.
typedef struct {
  vv_run run;
  vv_side side;
  int64_t file_size;
  bool was_named;  // as opposed to found in a folder
  vv_run_methods methods;
  vv_run_methods open_calls;  // on threads, as if they had ended with the trace
  bool wants_tree;
  vv_call_tree tree;
  vv_string app;       // the package that started, or else the process with the most time in slices
  int64_t startup_ns;  // or VV_NOT_KNOWN
  int64_t slices, lost_slices;
  bool is_cut_off, has_loss, has_more_methods;
} vv_summary;

// What the steps know of a vv_difference beyond what callers see.
typedef struct {
  vv_difference *difference;
  // By used run, as all samples are: the base's and then the test's. NULL if it never waited.
  int64_t *waits;
  vv_mark longest_wait;
  bool counts_resumes;
  bool stopped_ending;  // it is left open in at least half of the test runs, and in no base run
  const char *example;  // if it stands for all the names that vary: the longest of them
  double chances[VV_MEASURE_COUNT];  // of such a change between equal builds, not yet corrected
  bool is_accepted;                  // its increase is within a budget
  bool waits_for_others;
  bool spans_the_run;  // in the background, for about as long as the main thread is busy
} vv_subject;

typedef struct {
  vv_comparison result;  // first, as it is what callers see
  vv_compare_options options;
  vv_strings strings;    // every string of the result
  vv_arena arena;        // its lists
  vv_buffer text;        // the sentence being written
  pthread_mutex_t lock;  // guards `strings` and `text` while traces load
  VV_VEC(vv_summary) summaries;
  size_t claimed, summarized, repeated_files;
  VV_VEC(const char *) notes;
  vv_string app;
  size_t start_type_count;  // each is a comparison of its own

  // Of the start type in hand.
  VV_VEC(vv_summary *) used;  // the base's, then the test's
  VV_VEC(vv_subject) methods;
  vv_subject startup, shift;
  double *slowness[VV_MEASURE_COUNT];     // by used run; NULL if too few methods tell
  double shift_shares[VV_MEASURE_COUNT];  // 0 unless the sides' slowness clearly differs
  double *values, *scratch;               // with room for all used runs, once and twice
} vv_comparer;

// Release it with vv_comparison_free. NULL if memory runs out.
vv_comparer *vv_comparer_new(const vv_compare_options *options, vv_error *error);

bool vv_find_traces(vv_comparer *self, vv_error *error);
bool vv_summarize_traces(vv_comparer *self, vv_error *error);
// For a trace that is loaded already, in place of those two.
void vv_summarize_trace(vv_comparer *self, vv_summary *summary, vv_trace *trace);
// Runs all the steps below.
void vv_compare_summaries(vv_comparer *self);
void vv_screen_runs(vv_comparer *self);
void vv_tabulate(vv_comparer *self);
void vv_measure_slowness(vv_comparer *self);
void vv_judge(vv_comparer *self);
// Also makes the result's list of methods.
void vv_sort_methods(vv_comparer *self);
void vv_trace_paths(vv_comparer *self);
void vv_find_moved_time(vv_comparer *self);
void vv_find_spread_regression(vv_comparer *self);
void vv_check_budgets(vv_comparer *self);
void vv_explain(vv_comparer *self);
void vv_rank(vv_comparer *self);
void vv_conclude(vv_comparer *self);
// The verdict when a side has no run to use.
void vv_conclude_without_runs(vv_comparer *self);

VV_INLINE const char *vv_compared_name(const vv_comparer *self, vv_string string) {
  return vv_strings_text(&self->strings, string).data;
}

VV_INLINE const char *vv_keep_string(vv_comparer *self, const char *string) {
  return vv_compared_name(self, vv_strings_intern(&self->strings, vv_text_of(string)));
}

// Moves the sentence in `text` into the string pool.
VV_INLINE const char *vv_keep_text(vv_comparer *self) {
  vv_string string = vv_strings_intern(&self->strings, vv_buffer_text(&self->text));
  self->text.count = 0;
  return vv_compared_name(self, string);
}

#define VV_NEW(self, pointer, count) \
  ((pointer) = vv_arena_alloc(&(self)->arena, ((count) + 1) * sizeof *(pointer)))

// `reason` is one of the words of vv_run.left_out. The first takes the sentence in `text` as why.
void vv_leave_out(vv_comparer *self, vv_summary *summary, const char *reason);
void vv_leave_out_for(vv_comparer *self, vv_summary *summary, const char *reason,
                      const vv_error *cause);

// A subject with nothing known yet.
vv_subject vv_new_subject(vv_comparer *self, vv_difference *difference, const char *kind,
                          const char *name);
// Gives the change room for a sample of each used run, and returns that.
int64_t *vv_add_samples(vv_comparer *self, vv_change *change);

// The sides' samples, each divided by its run's slowness unless that is NULL.
vv_contrast vv_contrast_samples(vv_comparer *self, const int64_t *samples, const double *slowness);

// Whether a change is large enough to matter.
bool vv_matters(const vv_comparer *self, double base, double delta);

static inline const char *vv_side_name(vv_side side) { return side == VV_BASE ? "base" : "test"; }
