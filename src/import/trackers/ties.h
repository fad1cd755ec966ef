// Writers of JSON put a complete event in the file when it ends, so the file's order cannot be
// trusted among events at one time. They are replayed as: the ends of earlier slices, complete
// events from the longest down, and then the rest as written.
#pragma once

#include "base/keyset.h"
#include "import/batches.h"

// All zeros is a fresh one.
typedef struct {
  VV_VEC(struct vv_ranked_event) ranked;
  vv_map open_begins;  // by thread: the latest at this time that no end has matched
} vv_tie_breaker;

void vv_break_ties(vv_tie_breaker *breaker, vv_window *window);
void vv_tie_breaker_free(vv_tie_breaker *breaker);
