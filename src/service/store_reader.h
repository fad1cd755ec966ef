// Turns what a store holds into the packets of a trace file.
#pragma once

#include "service/store.h"

typedef struct vv_trace_sink {
  // Takes whole packets, each framed as a field of Trace. It adds to `size` what it stores.
  bool (*write)(struct vv_trace_sink *sink, vv_text packets, vv_error *error);
  uint64_t size;
  uint64_t limit;  // on `size`, or 0
  bool is_full;    // a packet was left out for the limit, and no more will be written
} vv_trace_sink;

// Writes every finished packet that has not been read, in about the order of writing, and frees the
// slots that it has emptied. Open chunks are read as far as they go. `is_last` adds the statistics.
//
// One thread at a time may read or clone a store. Writers can carry on, but those of a ring lose
// what they write meanwhile: read a clone of it.
bool vv_store_read(vv_store *store, vv_trace_sink *sink, bool is_last, vv_error *error);
