// For callers that treat an empty or damaged trace differently from a file that is none.
#pragma once

#include "vivace/trace.h"

typedef enum {
  VV_FILE_READ,
  VV_FILE_FOREIGN,  // it is no trace
  VV_FILE_EMPTY,
  VV_FILE_TRUNCATED,  // this and the next: before its first event
  VV_FILE_DAMAGED,
  VV_FILE_REFUSED,  // by the system, or for passing a limit
} vv_file_outcome;

// As vv_trace_open.
vv_trace *vv_trace_open_with_outcome(const char *path, vv_file_outcome *outcome, vv_error *error);
