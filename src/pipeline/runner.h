// Builds both sides of a plan, and records them in turns into OUTPUT/traces/{base,test}.
#pragma once

#include "pipeline/plan.h"

typedef struct {
  const char *vivace;      // the program whose `instrument` and `record` do the work
  const char *jvm_folder;  // that of its jars, or NULL
  void (*report)(const char *message, bool is_warning);
} vv_runner_options;

// Steps that the workspace shows to be done are skipped. A run that keeps failing leaves an empty
// trace, which a comparison counts as missing evidence; only a failed build, a failed write or a
// signal is an error. `*interruption` becomes that signal.
bool vv_run_plan(vv_plan *plan, const vv_runner_options *options, int *interruption,
                 vv_error *error);

// A comparison's `why_empty`, with the plan as its context.
const char *vv_why_run_failed(const char *trace, void *plan);
