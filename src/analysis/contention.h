// Waits for Java monitors, from the slices that ART writes: "monitor contention with owner NAME
// (TID) at METHOD(FILE:LINE) waiters=N blocking from METHOD(FILE:LINE)".
#pragma once

#include "model/trace.h"

// A row of `android_monitor_contention`. "Blocking" is the owner, and "blocked" the thread that the
// slice is on. Strings that the name lacks are 0.
typedef struct {
  uint32_t slice;
  uint32_t blocked_utid;
  uint32_t blocking_utid;              // or VV_NONE
  uint32_t binder_reply;               // the slice that it is inside, or VV_NONE
  int64_t blocking_tid, waiter_count;  // or -1
  vv_string blocking_thread_name;
  vv_string blocking_method, short_blocking_method, blocking_src;
  vv_string blocked_method, short_blocked_method, blocked_src;
  vv_string lock_name;
  // Before Android 14 the number after the owner's name is not its tid, which only the child slice
  // has. This is the owner by the best evidence, or VV_NONE.
  uint32_t owner_utid;
} vv_contention;

// Both lists are in order of slice.
typedef struct {
  VV_VEC(vv_contention) rows;
  // Those that Perfetto's table leaves out: unfinished, without both methods, or with odd children.
  VV_VEC(vv_contention) others;
} vv_contentions;

const vv_contentions *vv_trace_contentions(vv_trace *trace);

// The slice's row in either list, or NULL.
const vv_contention *vv_contention_of(const vv_contentions *contentions, uint32_t slice);

// Fills in only what the name itself tells.
vv_contention vv_contention_parse(vv_strings *strings, vv_text name);
