// The two ways from a recording to a package's trace: the caller's part of it, within the window.
#pragma once

#include "field/capture.h"
#include "model/trace.h"

typedef struct {
  int64_t recorded_from;  // how far back the recording reached, before it was cut
  vv_trace *outline;      // has at least the losses of what was written, its start and its end
} vv_written_window;

// Writes the file `out` and commits it. The caller closes the outline.
typedef bool vv_window_writer(const vv_capture *capture, int recording, vv_trace_file *out,
                              vv_written_window *written, vv_error *error);

// For a service's recording, which can hold any process and the kernel.
vv_window_writer vv_write_system_window;
// For a recording by the app itself, which holds no other process.
vv_window_writer vv_write_own_window;
