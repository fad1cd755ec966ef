// Cuts bundles of kernel events. Each CPU also keeps the run that was under way at each end of the
// range, between switches from and to the idle task, so that no thread gets a state that it did not
// have.
#pragma once

#include "rewrite/original.h"
#include "wire/proto_writer.h"

typedef struct {
  uint32_t opening, closing;  // rows of sched, or VV_NONE
  bool has_bundle;
} vv_cut_cpu;

typedef struct {
  const vv_original *original;
  vv_marks kept;
  int64_t from, to;
  VV_VEC(vv_cut_cpu) cpus;
  bool has_bundle;
} vv_bundle_cutter;

// The first four fields must be set, and the rest zeros.
void vv_find_runs_at_edges(vv_bundle_cutter *cutter);
// Writes nothing if nothing in it is needed.
void vv_cut_bundle(vv_bundle_cutter *cutter, vv_text packet, vv_text bundle, vv_proto_writer *out);
