// Writes the part of a protobuf trace that lies in a range of time, or around one slice.
#pragma once

#include "model/trace_time.h"
#include "rewrite/original.h"

typedef struct {
  vv_trace_time from, to;
  const char *slice;  // a name or a glob, in place of those; or NULL
  uint32_t nth;       // of the slices that match, from 1; or 0 for the longest
  int64_t margin_ns;  // added at both ends
} vv_cut_request;

typedef struct {
  int64_t from, to, trace_start;
  int64_t whole_from;  // see vv_whole_from
  uint32_t matches;
} vv_cut_result;

bool vv_cut(const vv_rewrite_io *io, const vv_cut_request *request, vv_cut_result *result,
            vv_error *error);
