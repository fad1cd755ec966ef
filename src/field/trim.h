// Leaves events out of a recording by this process's own SDK, without loading it. vv_cut does that
// for any trace, but takes several times the trace's size in memory, which an app cannot spare.
#pragma once

#include "analysis/thread_slices.h"
#include "rewrite/packets.h"

typedef struct {
  int recording;  // a file of plain packets
  // Gets the time of an instant, a whole slice, or one value of a counter. An end that the
  // recording lacks is INT64_MIN or INT64_MAX.
  bool (*keeps)(vv_window times, vv_window limits);
  vv_window limits;
  vv_packet_visitor *write;
  void *sink;
} vv_trim_request;

typedef struct {
  vv_window recorded, kept;  // from the first event to the last
  int64_t whole_from;        // as vv_whole_from would say, if the ring has wrapped
} vv_trim_result;

// Whatever is not an event stays, but for what vv_redact would drop: the config and the kernel's
// version.
bool vv_trim(const vv_trim_request *request, vv_trim_result *result, vv_error *error);
