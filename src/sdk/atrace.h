// Sends events to atrace too, for captures that keep nothing else: through the NDK on Android, and
// to ftrace's trace_marker on Linux. atrace has no arguments, flows, real numbers or given times.
#pragma once

#include "base/error.h"
#include "sdk/stream.h"

// Under the lock. `marker` is the file to write, or NULL for the system's. Starting again does
// nothing.
bool vv_atrace_start(const char *marker, vv_error *error);

void vv_atrace_write(const vv_event *event);
