// Counts what a trace holds, for the summary. It reads only the outside of most packets, and so
// costs a small part of loading the trace.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"
#include "wire/proto_reader.h"

enum { VV_TALLIED_FIELDS = 128 };

typedef VV_VEC(const char *) vv_tallied_names;

typedef struct {
  uint32_t pid;
  const char *name;  // may be NULL
  bool has_track_events;
  uint64_t markers;
} vv_tallied_process;

typedef struct {
  const char *name;
  bool allows_tracing;  // it is debuggable or profileable
} vv_tallied_package;

// All zeros is an empty one.
typedef struct {
  uint64_t packets[VV_TALLIED_FIELDS];        // of producers, by their content; 0 for higher fields
  uint64_t switches, markers, kernel_events;  // the last includes the others
  uint64_t inferred_switches;
  uint64_t started_at, ended_at;

  uint64_t kernel_events_lost, packets_lost, chunks_discarded, chunks_overwritten, failed_flushes;
  bool has_kernel_gaps;
  vv_tallied_names unknown_events, ftrace_failures, atrace_failures, triggers;

  VV_VEC(vv_tallied_process) processes;
  VV_VEC(vv_tallied_package) packages;
  vv_map process_index;
  uint64_t overruns_at_start;
  vv_arena texts;
} vv_tally;

bool vv_tally_file(vv_tally *tally, const char *path, vv_error *error);
void vv_tally_free(vv_tally *tally);
