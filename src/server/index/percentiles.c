#include "server/index/percentiles.h"

#include <math.h>
#include <time.h>

#include "base/hash.h"

const struct vv_percentile VV_PERCENTILES[] = {
    {"p50", 50}, {"p90", 90}, {"p95", 95}, {"p99", 99}, {"max", 100}};

// Moves the values below `bound` to the front, without a branch, and returns where they end.
static double *gather_below(double *first, const double *end, double bound) {
  for (double *at = first; at < end; at++) {
    double value = *at;
    *at = *first;
    *first = value;
    first += value < bound;
  }
  return first;
}

// Puts at `place` what sorting would, with nothing greater before it and nothing less after it.
static void put_in_place(double *first, double *end, const double *place, uint64_t *random) {
  while (end - first > 1) {
    *random = vv_hash_pair(*random, (uint64_t)(end - first));
    double pivot = first[*random % (size_t)(end - first)];
    double *rest = gather_below(first, end, pivot);
    if (place < rest) {
      end = rest;
    } else if (rest > first) {
      first = rest;
    } else {
      // The pivot is the least, and may be repeated many times.
      first = gather_below(first, end, nextafter(pivot, INFINITY));
      if (place < first) return;
    }
  }
}

void vv_find_percentiles(double *values, size_t count, double results[VV_PERCENTILE_COUNT]) {
  // Values are uploaded, so their order must not be able to choose the pivots.
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  uint64_t random = (uint64_t)now.tv_nsec;
  double *place = values;
  for (size_t i = 0; i < VV_PERCENTILE_COUNT; i++) {
    results[i] = NAN;
    if (!count) continue;
    double *first = place;
    place = values + (count * VV_PERCENTILES[i].percent + 99) / 100 - 1;
    put_in_place(first, values + count, place, &random);
    results[i] = *place;
  }
}
