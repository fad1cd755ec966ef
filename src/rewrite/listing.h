// Writes process trees from a trace's tables, in place of the events that gave the names.
#pragma once

#include "model/trace.h"
#include "wire/proto_writer.h"

typedef struct {
  int64_t from, to;      // only what is alive at some time between
  const bool *selected;  // by process; NULL for all
  bool has_arguments;    // whole command lines, and not only the names of programs
} vv_listing;

void vv_put_listing(const vv_trace *trace, const vv_listing *listing, vv_proto_writer *out);
