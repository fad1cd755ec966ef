// Adds up reals as the SQLite of this build does, so that an answer does not depend on which of us
// gave it. Since 3.43 that keeps what each addition rounds off, by Neumaier's method.
#pragma once

#include <math.h>
#include <sqlite3.h>
#include <stdint.h>

#include "base/compiler.h"

enum { VV_SUMS_ARE_CORRECTED = SQLITE_VERSION_NUMBER >= 3043000 };

// All zeros is empty.
typedef struct {
  double rounded, lost;
} vv_real_sum;

VV_INLINE void vv_sum_add_real(vv_real_sum *sum, double value) {
  double before = sum->rounded, after = sum->rounded = before + value;
  if (!VV_SUMS_ARE_CORRECTED) return;
  sum->lost += fabs(before) > fabs(value) ? (before - after) + value : (value - after) + before;
}

// A large one has more bits than a real, so it goes in two parts.
VV_INLINE void vv_sum_add_integer(vv_real_sum *sum, int64_t value) {
  enum { LOW_PART = 1 << 14 };
  int64_t low = VV_SUMS_ARE_CORRECTED ? value % LOW_PART : 0;
  vv_sum_add_real(sum, (double)(value - low));
  if (low) vv_sum_add_real(sum, (double)low);
}

VV_INLINE double vv_sum_value(vv_real_sum sum) {
  return isfinite(sum.lost) ? sum.rounded + sum.lost : sum.rounded;
}
