// The order of events that have the same time. Unless one of these applies, it is that of the file.
//
// Writers of JSON put a complete event in the file when it ends. So in such a trace the ends of
// earlier slices come first, then complete events from the longest down, then the rest.
//
// The kernel's CPUs each have a stream of their own, and nothing says which of two went first. The
// choice is Perfetto's, so that thread states agree: the stream of the event before carries on, and
// the others follow in a fixed order.
#pragma once

#include "base/keyset.h"
#include "import/importer.h"

// All zeros is a fresh one.
typedef struct {
  VV_VEC(struct vv_ranked_event) ranked;
  vv_map open_begins;  // by thread: the latest at this time that no end has matched
  uint32_t last_stream;
} vv_tie_breaker;

// Takes the windows in order.
void vv_break_ties(vv_tie_breaker *breaker, const vv_importer *importer, vv_window *window);
void vv_tie_breaker_free(vv_tie_breaker *breaker);
