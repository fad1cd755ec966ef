// Exact percentiles by nearest rank, in time that is linear in the count of values.
#pragma once

#include <stddef.h>

enum { VV_PERCENTILE_COUNT = 5 };

// In rising order; the first is the median, and the last the maximum.
extern const struct vv_percentile {
  const char *name;
  size_t percent;
} VV_PERCENTILES[VV_PERCENTILE_COUNT];

// Reorders the values, none of which is NaN. With no values the results are NaN.
void vv_find_percentiles(double *values, size_t count, double results[VV_PERCENTILE_COUNT]);
