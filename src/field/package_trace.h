// A package's trace: the caller's part of a recording, within the window.
#pragma once

#include "field/capture.h"

typedef struct {
  int64_t start_ns, end_ns;  // of the events that it holds
  int64_t history_ns;        // how much of the time before the trigger the recording still had
} vv_trace_span;

// Writes the trace and its stats into the draft.
bool vv_package_trace(const vv_capture *capture, int recording, vv_trace_span *span,
                      vv_error *error);
