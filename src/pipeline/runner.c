#include "pipeline/runner.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/trace.h"
#include "pipeline/step.h"
#include "pipeline/workspace.h"

// After so many runs of a side have failed in a row, more would only waste time.
enum { MOST_FAILURES_IN_A_ROW = 3, MOST_ARGUMENTS = 20 };

typedef struct {
  vv_plan *plan;
  const vv_runner_options *options;
  const char *environment[VV_SIDE_COUNT][5];
  vv_side installed;  // on the phone; or VV_SIDE_COUNT
  bool is_warm[VV_SIDE_COUNT];
  int failures[VV_SIDE_COUNT];
  int interruption;
} runner;

typedef struct {
  const char *items[MOST_ARGUMENTS];
  size_t count;
  int64_t timeout_ns;
  bool ends_stragglers;
} command;

// Adds the arguments up to a NULL.
static void add_all(command *line, const char *const *arguments) {
  while (*arguments) line->items[line->count++] = *arguments++;
}

#define ADD(line, ...) add_all(line, (const char *const[]){__VA_ARGS__, NULL})

static void add_option(command *line, const char *option, const char *value) {
  if (value) ADD(line, option, value);
}

static bool execute(runner *self, vv_side side, const command *line, const char *log,
                    vv_error *error) {
  const vv_step_request step = {
      line->items, self->environment[side], self->plan->variants[side].directory,
      log,         line->timeout_ns,        line->ends_stragglers};
  return vv_step_run(&step, &self->interruption, error);
}

static command in_shell(const char *script, int64_t timeout_ns) {
  command line = {.timeout_ns = timeout_ns};
  ADD(&line, "/bin/sh", "-ec", script);
  return line;
}

static const char *kept_apk(runner *self, vv_side side) {
  return vv_plan_format(self->plan, "%s.apk", self->plan->variants[side].work);
}

static bool build_steps(runner *self, vv_side side, const char *log, vv_error *error) {
  const vv_variant *variant = &self->plan->variants[side];
  const int64_t timeout_ns = self->plan->build_timeout_ns;
  VV_EACH (script, &variant->builds) {
    command line = in_shell(*script, timeout_ns);
    if (!execute(self, side, &line, log, error)) {
      return vv_fail(error, "cannot build %s: %s", variant->name, error->message);
    }
  }
  VV_EACH (step, &variant->instrumentations) {
    command line = {.timeout_ns = timeout_ns};
    ADD(&line, self->options->vivace, "instrument", step->input, "-o", step->output);
    add_option(&line, "--rules", step->rules);
    if (!execute(self, side, &line, log, error)) {
      return vv_fail(error, "cannot instrument %s: %s", variant->name, error->message);
    }
  }
  if (!variant->apk) return true;
  // The other side's build may write to the same place.
  command copy = {.timeout_ns = timeout_ns};
  ADD(&copy, "cp", variant->apk, kept_apk(self, side));
  return execute(self, side, &copy, log, error) ||
         vv_fail(error, "cannot copy the apk of %s: %s", variant->name, error->message);
}

static bool build(runner *self, vv_side side, vv_error *error) {
  vv_plan *plan = self->plan;
  const vv_variant *variant = &plan->variants[side];
  const char *stamp = vv_plan_format(plan, "%s.built", variant->work);
  const char *log = vv_plan_format(plan, "%s/logs/%s-build.log", plan->output, variant->name);
  if (!access(stamp, F_OK)) return true;
  self->options->report(vv_plan_format(plan, "Building %s", variant->name), false);
  return build_steps(self, side, log, error) ? vv_workspace_touch(stamp, error)
                                             : vv_fail_with_log(plan, log, error);
}

static bool has_slices(const char *path, vv_error *error) {
  vv_trace *trace = vv_trace_open(path, error);
  if (!trace) return vv_fail(error, "its trace is unreadable: %s", error->message);
  bool found = trace->slices.count;
  vv_trace_close(trace);
  return found || vv_fail(error, "its trace has no slices");
}

// The recorder of a pipeline that was killed may still be writing its own.
static const char *partial_trace(runner *self) {
  return vv_plan_format(self->plan, "%s/work/%d.pftrace", self->plan->output, (int)getpid());
}

static bool record(runner *self, vv_side side, const char *log, vv_error *error) {
  const vv_plan *plan = self->plan;
  const vv_variant *variant = &plan->variants[side];
  command line = in_shell(variant->before_run, plan->timeout_ns);
  if (variant->before_run && !execute(self, side, &line, log, error)) {
    return vv_fail(error, "before_run: %s", error->message);
  }
  const char *trace = partial_trace(self);
  unlink(trace);
  line = (command){.timeout_ns = plan->timeout_ns, .ends_stragglers = true};
  ADD(&line, self->options->vivace, "record", "--quiet", "-o", trace);
  add_option(&line, "-c", plan->config);
  add_option(&line, "-t", plan->duration);
  if (plan->package) {
    ADD(&line, "--adb", "--launch", plan->launch);
    add_option(&line, "--serial", plan->serial);
    add_option(&line, "--preset", plan->config ? NULL : "startup");
  } else {
    ADD(&line, "--", "/bin/sh", "-ec", variant->run);
  }
  return execute(self, side, &line, log, error) && has_slices(trace, error);
}

static bool install(runner *self, vv_side side, const char *log, vv_error *error) {
  const char *adb = getenv("ADB");
  command line = {.timeout_ns = self->plan->timeout_ns};
  ADD(&line, adb && *adb ? adb : "adb");
  add_option(&line, "-s", self->plan->serial);
  ADD(&line, "install", "-r", "-d", "-t", kept_apk(self, side));
  self->installed = VV_SIDE_COUNT;
  self->is_warm[side] = false;
  if (!execute(self, side, &line, log, error)) {
    return vv_fail(error, "adb install: %s", error->message);
  }
  self->installed = side;
  return true;
}

// The first launches after a build or an install fill caches, and are not like the rest.
static bool attempt(runner *self, vv_side side, const char *log, vv_error *error) {
  if (self->plan->package && self->installed != side && !install(self, side, log, error))
    return false;
  for (int64_t done = 0; !self->is_warm[side] && done < self->plan->warmups; done++) {
    if (!record(self, side, log, error)) return vv_fail(error, "warm-up: %s", error->message);
  }
  self->is_warm[side] = true;
  return record(self, side, log, error);
}

// Of the log that a failure quotes, the last line tells most.
static const char *in_one_line(vv_plan *plan, const char *failure) {
  const char *last = strrchr(failure, '\n');
  if (!last) return vv_plan_format(plan, "%s", failure);
  vv_text ending = vv_text_trim(vv_text_of(last));
  return vv_plan_format(plan, "%.*s, which ends with \"%.*s\"", (int)strcspn(failure, "\n"),
                        failure, VV_TEXT_ARGS(ending));
}

static bool leave_empty(runner *self, const char *trace, const char *why, vv_error *error) {
  vv_vec_push(&self->plan->failed_runs, (vv_failed_run){trace, why});
  return vv_workspace_touch(trace, error);
}

static bool run(runner *self, vv_side side, int number, vv_error *error) {
  vv_plan *plan = self->plan;
  const char *name = plan->variants[side].name;
  const char *trace = vv_plan_format(plan, "%s/traces/%s/%02d.pftrace", plan->output, name, number);
  const char *log = vv_plan_format(plan, "%s/logs/%s-%02d.log", plan->output, name, number);
  struct stat status;
  if (!stat(trace, &status) && status.st_size) return true;
  if (self->failures[side] >= MOST_FAILURES_IN_A_ROW) {
    return leave_empty(self, trace, "it was not started, after too many failed runs", error);
  }
  self->options->report(vv_plan_format(plan, "Run %d of %d: %s", number, (int)plan->runs, name),
                        false);
  for (int64_t left = plan->retries; left >= 0; left--) {
    if (attempt(self, side, log, error)) {
      self->failures[side] = 0;
      return !rename(partial_trace(self), trace) ||
             vv_fail(error, "%s: %s", trace, strerror(errno));
    }
    if (self->interruption) return false;
    if (!left) vv_fail_with_log(plan, log, error);
    self->options->report(vv_plan_format(plan, "run %d of %s failed%s: %s", number, name,
                                         left ? ", and is tried again" : "", error->message),
                          true);
  }
  if (++self->failures[side] == MOST_FAILURES_IN_A_ROW) {
    self->options->report(vv_plan_format(plan, "giving up after %d failed runs of %s in a row",
                                         MOST_FAILURES_IN_A_ROW, name),
                          true);
    // The other side's runs would have nothing to take turns with.
    self->failures[!side] = MOST_FAILURES_IN_A_ROW;
  }
  return leave_empty(self, trace, in_one_line(plan, error->message), error);
}

static bool build_and_run(void *context, vv_error *error) {
  runner *self = context;
  vv_plan *plan = self->plan;
  const char *jvm = self->options->jvm_folder;
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    const char **entry = self->environment[side];
    *entry++ = vv_plan_format(plan, "VIVACE_SIDE=%s", plan->variants[side].name);
    *entry++ = vv_plan_format(plan, "VIVACE_WORK=%s", plan->variants[side].work);
    *entry++ = vv_plan_format(plan, "VIVACE_JVM=%s", jvm ? jvm : "");
    if (plan->serial) *entry = vv_plan_format(plan, "ANDROID_SERIAL=%s", plan->serial);
    if (!build(self, side, error)) return false;
  }
  // Base, test, test, base...: a steady drift then falls on both alike, and installs are halved.
  for (int number = 1; number <= plan->runs; number++) {
    vv_side first = number % 2 ? VV_BASE : VV_TEST;
    if (!run(self, first, number, error) || !run(self, !first, number, error)) return false;
  }
  return true;
}

bool vv_run_plan(vv_plan *plan, const vv_runner_options *options, int *interruption,
                 vv_error *error) {
  runner self = {.plan = plan, .options = options, .installed = VV_SIDE_COUNT};
  sigset_t saved;
  vv_steps_begin(&saved);
  bool finished = vv_guard(build_and_run, &self, error);
  sigprocmask(SIG_SETMASK, &saved, NULL);
  *interruption = self.interruption;
  return finished;
}

const char *vv_why_run_failed(const char *trace, void *plan) {
  VV_EACH (run, &((const vv_plan *)plan)->failed_runs) {
    if (!strcmp(run->trace, trace)) return run->why;
  }
  return NULL;
}
