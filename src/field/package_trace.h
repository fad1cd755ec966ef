// A package's trace: the window with the trigger marked in it, and how far it can be trusted.
#pragma once

#include "field/window.h"

typedef struct {
  int64_t start_ns, end_ns;  // of the events that it holds
  int64_t history_ns;        // how much of the time before the trigger the recording still had
} vv_trace_span;

// A file that holds the whole recording, and stays the caller's. It is added to.
typedef struct {
  int fd;
  vv_window_writer *write_window;
} vv_recording_copy;

// Writes the trace and its stats into the draft.
bool vv_package_trace(const vv_capture *capture, vv_recording_copy recording, vv_trace_span *span,
                      vv_error *error);
