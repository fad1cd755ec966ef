// What a pipeline file asks for. Its paths become absolute.
#pragma once

#include "base/buffer.h"
#include "pipeline/criteria.h"
#include "wire/proto_writer.h"

typedef struct {
  const char *input, *output, *rules;
} vv_instrumentation;

// What is not given is NULL.
typedef struct {
  const char *name, *directory;
  const char *work;  // a folder of its own in the output
  VV_VEC(const char *) builds;
  VV_VEC(vv_instrumentation) instrumentations;
  const char *before_run, *run, *apk;
} vv_variant;

typedef struct {
  const char *trace, *why;
} vv_failed_run;

typedef struct {
  vv_variant variants[VV_SIDE_COUNT];
  const char *output, *config, *duration;
  const char *package, *serial;  // with a package, the runs go through adb
  const char *launch;            // the package, or PACKAGE/ACTIVITY
  int64_t runs, warmups, retries, timeout_ns, build_timeout_ns;
  vv_criteria criteria;
  vv_proto_writer identity;           // the settings that decide what a run measures
  VV_VEC(vv_failed_run) failed_runs;  // which the runner adds
  vv_proto_writer file;
  vv_arena strings;
  vv_buffer text;
} vv_plan;

enum { VV_MOST_RUNS = 1000 };

// Fills a plan of zeros. `output` overrides the file's, unless it is NULL.
bool vv_plan_load(vv_plan *plan, const char *path, const char *output, vv_error *error);
void vv_plan_free(vv_plan *plan);

// A string that lives as long as the plan.
const char *vv_plan_format(vv_plan *plan, const char *format, ...) VV_PRINTF(2);
