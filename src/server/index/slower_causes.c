// Each cause is set against itself, since mending a mild problem raises the median of all the rest.
#include "server/index/slower_causes.h"

#include <math.h>

#include "server/index/percentiles.h"
#include "vivace/compare.h"

enum { MOST_CAUSES = 50, MOST_DURATIONS = 200 };

// The chance of naming any cause when the versions are alike.
static const double FALSE_ALARM_RATE = 0.002;
static const double LEAST_RATIO = 1.25;  // of the medians

// One cause's latest, by side.
typedef struct {
  double values[VV_SIDE_COUNT][MOST_DURATIONS];
  size_t counts[VV_SIDE_COUNT];
} durations;

// In the order of `causes`.
static durations *gather(vv_question *question, const vv_tallies *sides, const vv_tallies *causes) {
  durations *all = VV_SCRATCH(question, durations, causes->count);
  durations **by_cause =
      VV_SCRATCH(question, durations *, vv_fleet_value_count(question->fleet, VV_LABEL_CAUSE));
  for (size_t i = 0; i < causes->count; i++) by_cause[causes->items[i].key] = &all[i];
  for (size_t row = question->count; question->metric && row--;) {
    const vv_incident *incident = vv_question_row(question, row);
    durations *own = by_cause[incident->labels[VV_LABEL_CAUSE]];
    vv_side side = sides->keys[row];
    if (!own || own->counts[side] == MOST_DURATIONS || incident->standing != VV_STRONG) continue;
    double value = question->metric[question->rows[row]];
    if (!isnan(value)) own->values[side][own->counts[side]++] = value;
  }
  return all;
}

static bool is_shared(const durations *cause) {
  return cause->counts[VV_BASE] && cause->counts[VV_TEST];
}

// That the test side is this much longer by chance: Mann and Whitney's test, which long tails
// do not sway.
static double chance_of(const durations *cause) {
  double base = (double)cause->counts[VV_BASE], test = (double)cause->counts[VV_TEST], lead = 0;
  for (size_t b = 0; b < cause->counts[VV_BASE]; b++) {
    for (size_t t = 0; t < cause->counts[VV_TEST]; t++) {
      lead += VV_COMPARE(cause->values[VV_TEST][t], cause->values[VV_BASE][b]);
    }
  }
  double spread = sqrt(base * test * (base + test + 1) / 3);
  return erfc(lead / spread / M_SQRT2) / 2;
}

// By nearest rank, so that it is the p50 that every other answer gives.
static double median_of(durations *cause, vv_side side) {
  double percentiles[VV_PERCENTILE_COUNT];
  vv_find_percentiles(cause->values[side], cause->counts[side], percentiles);
  return percentiles[0];
}

bool vv_json_slower_causes(vv_question *question, const vv_tallies *sides) {
  vv_json *json = &question->call->json;
  vv_tallies causes = vv_count_by_label(question, VV_LABEL_CAUSE);
  vv_tallies_rank(question, &causes, VV_LABEL_CAUSE);
  causes.count = VV_MIN(causes.count, MOST_CAUSES);
  durations *all = gather(question, sides, &causes);
  size_t shared = 0, listed = 0;
  for (size_t i = 0; i < causes.count; i++) shared += is_shared(&all[i]);
  vv_json_begin_array(json, "slower_causes");
  for (size_t i = 0; i < causes.count; i++) {
    durations *cause = &all[i];
    if (!is_shared(cause) || chance_of(cause) * (double)shared > FALSE_ALARM_RATE) continue;
    double base = median_of(cause, VV_BASE);
    double test = median_of(cause, VV_TEST);
    if (test < base * LEAST_RATIO) continue;
    vv_json_begin_object(json, NULL);
    vv_json_cause(json, vv_fleet_value(question->fleet, VV_LABEL_CAUSE, causes.items[i].key));
    vv_json_int(json, "base_ns", llround(base));
    vv_json_int(json, "test_ns", llround(test));
    vv_json_end_object(json);
    listed++;
  }
  vv_json_end_array(json);
  return listed;
}
