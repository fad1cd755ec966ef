// Loads the traces, a few at a time, and lets go of each once it has its summary.
#include "analysis/analyzer.h"
#include "base/parallel.h"
#include "compare/comparer.h"
#include "import/open.h"

// Loading one trace already uses every core. A few at once fill its serial stretches, but each
// takes its own memory.
enum { MOST_OPEN_TRACES = 4, MOST_OPEN_BYTES = 256 << 20 };

typedef struct {
  vv_comparer *comparer;
  vv_summary *summary;
  vv_trace *trace;
  bool has_lock;
} loader;

static const char *reason_for(vv_file_outcome outcome) {
  if (outcome == VV_FILE_EMPTY) return "empty";
  return outcome == VV_FILE_TRUNCATED || outcome == VV_FILE_DAMAGED ? "damaged" : "unreadable";
}

static void load(void *scratch) {
  loader *self = scratch;
  vv_comparer *comparer = self->comparer;
  vv_error error;
  vv_file_outcome outcome;
  self->trace = vv_trace_open_with_outcome(self->summary->run.path, &outcome, &error);
  if (!self->trace && !strcmp(error.message, VV_OUT_OF_MEMORY)) vv_out_of_memory();
  if (self->trace) vv_summarize_trace(comparer, self->summary, self->trace);

  pthread_mutex_lock(&comparer->lock);
  self->has_lock = true;
  const vv_compare_options *options = &comparer->options;
  if (outcome == VV_FILE_EMPTY && options->why_empty) {
    const char *why = options->why_empty(self->summary->run.path, options->context);
    if (why) vv_fail(&error, "%s", why);
  }
  if (!self->trace) vv_leave_out_for(comparer, self->summary, reason_for(outcome), &error);
  size_t done = ++comparer->summarized;
  if (options->progress) options->progress(done, comparer->summaries.count, options->context);
}

static void release(void *scratch) {
  loader *self = scratch;
  if (self->has_lock) pthread_mutex_unlock(&self->comparer->lock);
  vv_trace_close(self->trace);
}

static bool work(void *context, __attribute__((unused)) unsigned worker,
                 __attribute__((unused)) vv_error *error) {
  vv_comparer *self = context;
  for (size_t next;
       (next = __atomic_fetch_add(&self->claimed, 1, __ATOMIC_RELAXED)) < self->summaries.count;) {
    vv_with_scratch(&(loader){self, .summary = &self->summaries.items[next]}, load, release);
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

static unsigned traces_at_once(const vv_comparer *self) {
  int64_t largest = 1;
  VV_EACH (summary, &self->summaries) largest = VV_MAX(largest, summary->file_size);
  unsigned fitting = (unsigned)VV_MIN(VV_MAX(MOST_OPEN_BYTES / largest, 1), MOST_OPEN_TRACES);
  return VV_MIN(fitting, vv_worker_count());
}

bool vv_summarize_traces(vv_comparer *self, vv_error *error) {
  return vv_parallel(traces_at_once(self), work, self, error) && check_side(self, VV_BASE, error) &&
         check_side(self, VV_TEST, error);
}
