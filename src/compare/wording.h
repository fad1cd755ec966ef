// Phrases that the verdict and every report of a comparison share.
#pragma once

#include "analysis/wording.h"
#include "vivace/compare.h"

// "self time", "CPU time" and so on.
const char *vv_measure_words(vv_measure measure);

// "+5.0 ms"
void vv_say_signed_time(vv_buffer *out, int64_t time);
// "+25%", or "new" if there was nothing before.
void vv_say_growth(vv_buffer *out, const vv_change *change);
// "+4.1 ms to +5.9 ms", or "-" if there is none.
void vv_say_interval(vv_buffer *out, const vv_change *change);
// The measure, its change and interval, and the cause.
void vv_say_difference(vv_buffer *out, const vv_difference *difference);
// "main > load > parse", without its middle if it is long.
void vv_say_path(vv_buffer *out, const vv_difference *difference);
// "10 base and 10 test runs of com.example, cold starts."
void vv_say_scope(vv_buffer *out, const vv_comparison *comparison);

// The change that decided the trend.
static inline const vv_change *vv_deciding_change(const vv_difference *difference) {
  return &difference->changes[difference->measure];
}

// How many of `count` rows a report shows.
static inline size_t vv_shown(const vv_comparison *comparison, size_t count) {
  return comparison->top ? VV_MIN(comparison->top, count) : count;
}
