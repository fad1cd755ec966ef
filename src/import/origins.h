// Where in a protobuf file each event and row came from. Tools that rewrite a trace choose rows,
// and so need not pair begins with ends, convert clocks or follow threads a second time.
#pragma once

#include "model/trace.h"

// A packet, a kernel event or a log entry.
typedef struct __attribute__((packed, aligned(4))) {
  int64_t ts;
  uint64_t offset : 48;   // of its first byte, after the tag and the length
  uint64_t payload : 16;  // the number of the field that says what kind it is, or 0
  uint32_t writer;        // the utid, for a kernel event; else VV_NONE
} vv_origin;

// Indexes of origins. `end` is VV_NONE if no event of its own ended the slice.
typedef struct {
  uint32_t begin, end;
} vv_slice_origins;

// All zeros is an empty one.
typedef struct {
  struct {
    vv_origin *items;
    size_t count;
  } list;  // in order of time
  VV_VEC(vv_slice_origins) slices;
  VV_VEC(uint32_t) counters;
  // What turns a bundle's times into the trace's, if anything: from its offset to an index.
  vv_map shifted_bundles;
  VV_VEC(int64_t) shifts;
} vv_origins;

// The bytes are packets. Compressed ones have no place in the file, and count as malformed.
vv_trace *vv_trace_open_with_origins(vv_text packets, vv_origins *origins, vv_error *error);

// Credits the rows that are new since the last call to the latest origin.
void vv_origins_claim_rows(vv_origins *origins, const vv_trace *trace);
void vv_origins_free(vv_origins *origins);
