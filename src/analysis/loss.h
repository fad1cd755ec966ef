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
