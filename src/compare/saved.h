// What a comparison needs of a trace, in a few kilobytes that can be stored and compared later.
#pragma once

#include "base/buffer.h"
#include "vivace/compare.h"

// Appends the longest methods and call paths of a process, or nothing if there is nothing to
// compare. Needs a vv_guard.
void vv_save_run(vv_trace *trace, const char *process, vv_buffer *out);

typedef struct {
  const char *name;  // in place of a path
  vv_side side;
  vv_text bytes;
} vv_saved_run;

// As vv_compare, but the options' paths and processes are not used. A damaged run is left out.
vv_comparison *vv_compare_saved(const vv_saved_run *runs, size_t count,
                                const vv_compare_options *options, vv_error *error);
