// How much a count of loss matters, and when the loss happened.
#pragma once

#include "analysis/thread_slices.h"

typedef enum { VV_HARMLESS, VV_NOTE, VV_LOST, VV_CUT_OFF } vv_gravity;

vv_gravity vv_gravity_of(const vv_stats *stats, vv_stat stat);

typedef struct {
  const vv_incident *first;  // or NULL
  enum { VV_LOSS_UNPLACED, VV_LOSS_INSIDE, VV_LOSS_ELSEWHERE } where;
} vv_loss_place;

vv_loss_place vv_place_loss(const vv_stats *stats, vv_stat stat, const vv_window *windows,
                            size_t window_count);

// The oldest sixteenth of a ring that has wrapped is not whole: an idle thread keeps its last few
// events however old, and a busy one loses those before it last sent its names.
enum { VV_THIN_SHARE = 16 };

// The time from which no thread has lost events to a ring's wrapping, as an estimate.
int64_t vv_whole_from(const vv_trace *trace);
