// `android_startup_opinionated_breakdown`: a reason for each stretch of a launch's main thread, in
// Perfetto's terms. The report's own account of a startup is in breakdown.h.
#pragma once

#include "model/trace.h"

typedef struct {
  int64_t ts, dur;
  uint32_t startup;       // an index, not an id
  uint32_t slice, state;  // or VV_NONE
  vv_string reason;
} vv_startup_reason;

typedef VV_VEC(vv_startup_reason) vv_startup_reasons;

const vv_startup_reasons *vv_trace_startup_reasons(vv_trace *trace);
