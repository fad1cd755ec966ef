// Limits the calls of each caller to a rate, with bursts of two seconds' worth.
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "base/vec.h"

// Set `lock` and leave the rest zero. It remembers every caller, so bound their number.
typedef struct {
  pthread_mutex_t lock;
  vv_map numbers;
  VV_VEC(uint64_t) paid_until;  // by number
} vv_rates;

bool vv_rates_allow(vv_rates *rates, uint64_t caller, int64_t per_second);
void vv_rates_free(vv_rates *rates);
