// The slices whose names mean something to the analyses. Each name is looked at once.
#pragma once

#include "model/trace.h"

typedef enum {
  VV_MARK_NONE,
  VV_MARK_LAUNCHING,           // launching: PACKAGE
  VV_MARK_LAUNCHING_ACTIVITY,  // launchingActivity#ID, and the instants that add :RESULT:PACKAGE
  VV_MARK_INTENT_STARTED,
  VV_MARK_LAUNCH_FINISHED,
  VV_MARK_METRICS_LOGGER,  // any other
  VV_MARK_BIND_APPLICATION,
  VV_MARK_ACTIVITY_START,
  VV_MARK_ACTIVITY_RESUME,
  VV_MARK_DO_FRAME,
  VV_MARK_DRAW_FRAME,
  VV_MARK_MONITOR_CONTENTION,
  VV_MARK_LOCK_CONTENTION,  // the runtime's own locks, and the child of a monitor contention
  VV_MARK_BINDER_CALL,
  VV_MARK_BINDER_REPLY,
  VV_MARK_BINDER_ASYNC_CALL,
  VV_MARK_BINDER_ASYNC_RECEIVE,
  VV_MARK_BINDER_SERVER,  // names the AIDL or HIDL method that a server runs
  VV_MARK_WAIT,
  VV_MARK_SLEEP,
  VV_MARK_JOIN,
  VV_MARK_PARK,
  VV_MARK_COUNT
} vv_mark;

typedef struct {
  uint8_t *by_name;         // a vv_mark for each vv_string that names a slice
  VV_VEC(uint32_t) slices;  // those with a mark, in order
  uint32_t counts[VV_MARK_COUNT];
} vv_markers;

const vv_markers *vv_trace_markers(vv_trace *trace);

// Whether such a slice is time that its caller spent waiting.
VV_INLINE bool vv_is_wait(vv_mark mark) {
  return mark == VV_MARK_MONITOR_CONTENTION || mark == VV_MARK_LOCK_CONTENTION ||
         mark == VV_MARK_BINDER_CALL || (mark >= VV_MARK_WAIT && mark <= VV_MARK_PARK);
}

VV_INLINE vv_mark vv_slice_mark(const vv_trace *trace, const vv_markers *markers, uint32_t slice) {
  return markers->by_name[trace->slices.name[slice]];
}
