// Limits the calls of each token to a rate, with bursts of two seconds' worth.
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "base/vec.h"

// Set `lock` and leave the rest zero. Only known tokens get here, so it stays small.
typedef struct {
  pthread_mutex_t lock;
  vv_map numbers;
  VV_VEC(uint64_t) paid_until;  // by number
} vv_rates;

bool vv_rates_allow(vv_rates *rates, const char *token_id, int64_t per_second);
void vv_rates_free(vv_rates *rates);
