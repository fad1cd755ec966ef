// The packets of a protobuf trace, however it is compressed or wrapped, for tools that write a new
// trace from them.
#pragma once

#include "import/source/source.h"

// Gets a run of whole packets, each with its tag and length.
typedef bool vv_packet_visitor(void *context, vv_text packets, vv_error *error);

// What the reader would skip as damaged or cut off is left out, and sets `is_damaged` unless that
// is NULL. It fails on a trace of another format, and on an archive of several traces.
bool vv_visit_packets(vv_source *input, vv_packet_visitor *visit, void *context, bool *is_damaged,
                      vv_error *error);
