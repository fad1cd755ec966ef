// Sums a thread's segments by what is to blame for them.
#pragma once

#include "analysis/analyzer.h"
#include "analysis/segments.h"
#include "base/keyset.h"

typedef struct {
  uint32_t other;        // a utid, with 0 for the kernel; or VV_NONE
  uint32_t other_group;  // others that share it are summed together
  vv_string detail;
} vv_blame;

// Set `analyzer` and `history`, and leave the rest zero.
typedef struct {
  vv_analyzer *analyzer;
  vv_thread_history history;  // of the thread
  vv_keyset keys;
  VV_VEC(struct vv_cause_tally) tallies;  // numbered as the keys are
  uint32_t wait_plus_one;                 // the latest wait slice, and what was blamed for it
  vv_blame wait_blame;
} vv_causes;

void vv_causes_add(vv_causes *self, const vv_segment *segment);
// Fills in the causes of a breakdown that has its `where`.
void vv_causes_publish(vv_causes *self, vv_breakdown *breakdown);
void vv_causes_free(vv_causes *self);
