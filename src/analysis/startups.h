// Android activity launches, from the markers that each version of the system writes.
#pragma once

#include "model/trace.h"

// `android_startups`, where ts_end is ts + dur.
typedef struct {
  int64_t id, ts, dur, dur_without_trampoline;
  vv_string package;
  vv_string type;                         // cold, warm, hot, or 0 if nothing tells
  uint32_t main_utid;                     // the thread that did its work, or VV_NONE
  vv_string likely_type;                  // as the system reported it, or that thread's slices show
  uint32_t first_process, process_count;  // its rows in `processes`
} vv_startup;

// `android_startup_processes`: one that resumed an activity during the launch.
// `android_startup_threads` is every thread of these.
typedef struct {
  uint32_t startup;  // an index into `rows`, not an id
  uint32_t upid;
  vv_string type;
} vv_startup_process;

typedef VV_VEC(vv_startup) vv_startup_list;
typedef VV_VEC(vv_startup_process) vv_startup_processes;

// A launch that began, but lacks a marker that a startup needs.
typedef struct {
  int64_t ts;
  vv_string package;  // or 0
  const char *missing;
} vv_incomplete_launch;

typedef struct {
  vv_startup_list rows;  // in order of time
  vv_startup_processes processes;

  // Beyond Perfetto's tables: launches through a trampoline that it drops on Android 10 to 12.
  // Their processes are in `other_processes`.
  vv_startup_list others;
  vv_startup_processes other_processes;
  VV_VEC(vv_incomplete_launch) incomplete;
} vv_startups;

const vv_startups *vv_trace_startups(vv_trace *trace);
