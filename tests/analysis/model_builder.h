// Builds a trace's tables directly, for cases that no file format states easily.
#pragma once

#include "model/trace.h"
#include "support/unit_test.h"
#include "vivace/analyze.h"

static inline uint32_t add_process(vv_trace *trace, int64_t pid, const char *name) {
  vv_vec_push(&trace->processes, (vv_process){.pid = pid,
                                              .start_ts = VV_NO_TIME,
                                              .end_ts = VV_NO_TIME,
                                              .name = vv_trace_intern(trace, name),
                                              .parent_upid = VV_NONE,
                                              .uid = VV_NONE});
  return (uint32_t)trace->processes.count - 1;
}

static inline uint32_t add_track(vv_trace *trace, uint32_t utid, uint32_t upid, const char *type) {
  vv_vec_push(&trace->tracks, (vv_track){.type = vv_trace_intern(trace, type),
                                         .parent = VV_NONE,
                                         .utid = utid,
                                         .upid = upid,
                                         .cpu = VV_NONE});
  return (uint32_t)trace->tracks.count - 1;
}

// Returns its track.
static inline uint32_t add_thread(vv_trace *trace, uint32_t upid, int64_t tid, bool is_main) {
  vv_vec_push(&trace->threads, (vv_thread){.tid = tid,
                                           .start_ts = VV_NO_TIME,
                                           .end_ts = VV_NO_TIME,
                                           .upid = upid,
                                           .is_main = is_main});
  return add_track(trace, (uint32_t)trace->threads.count - 1, VV_NONE, "thread_execution");
}

// Slices must be added in order of time.
static inline uint32_t add_slice(vv_trace *trace, uint32_t track, uint32_t parent, int64_t ts,
                                 int64_t dur, const char *name) {
  vv_slices *slices = &trace->slices;
  vv_slices_reserve(slices, 1);
  uint32_t slice = slices->count++;
  slices->ts[slice] = ts;
  slices->dur[slice] = dur;
  slices->name[slice] = vv_trace_intern(trace, name);
  slices->track[slice] = track;
  slices->parent[slice] = parent;
  slices->depth[slice] = parent == VV_NONE ? 0 : slices->depth[parent] + 1;
  trace->end_ts = VV_MAX(trace->end_ts, ts + dur);
  return slice;
}

// Ends the CPU's previous row, whose thread goes into `end_state`.
static inline void add_switch(vv_trace *trace, uint16_t cpu, int64_t ts, uint32_t utid,
                              const char *end_state) {
  vv_sched *sched = &trace->sched;
  vv_sched_reserve(sched, 1);
  uint32_t row = sched->count++, after_previous = row;
  while (after_previous && sched->cpu[after_previous - 1] != cpu) after_previous--;
  sched->ts[row] = ts;
  sched->dur[row] = VV_UNFINISHED;
  sched->cpu[row] = cpu;
  sched->utid[row] = utid;
  sched->prev_state[row] = vv_trace_intern(trace, end_state);
  trace->end_ts = VV_MAX(trace->end_ts, ts);
  if (!after_previous) return;
  sched->dur[after_previous - 1] = ts - sched->ts[after_previous - 1];
  sched->prev_utid[row] = sched->utid[after_previous - 1];
}

// Every row of every list.
static inline vv_analysis *analyze_all(vv_trace *trace) {
  vv_analyze_options options = VV_ANALYZE_DEFAULTS;
  options.threshold_ns = 0;
  options.top = 0;
  vv_error error;
  vv_analysis *analysis = vv_analyze(trace, &options, &error);
  assert_non_null(analysis);
  return analysis;
}
