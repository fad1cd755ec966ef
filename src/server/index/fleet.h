// One app's incidents in memory, as numbers that are quick to scan. Rolled-up counts would be
// nearly as many as the incidents once filters combine, and could not give exact percentiles.
#pragma once

#include "base/vec.h"
#include "model/string_pool.h"

typedef enum {
  VV_LABEL_VERSION,
  VV_LABEL_PRESET,
  VV_LABEL_TRIGGER,
  VV_LABEL_PAGE,
  VV_LABEL_SCENARIO,
  VV_LABEL_DEVICE,
  VV_LABEL_CAUSE,
  VV_LABEL_COUNT
} vv_label;

// As the API and the verdict spell them. It ends in NULL.
extern const char *const VV_LABEL_NAMES[VV_LABEL_COUNT + 1];

#define VV_DURATION_METRIC "duration_ns"
// Labels are uploaded. Once one has this many values, new ones count as "(other)".
#define VV_OTHER_VALUE "(other)"
enum { VV_MOST_LABEL_VALUES = 50000, VV_MOST_FLEET_METRICS = 33 };

typedef enum { VV_WEAK, VV_STRONG, VV_GONE } vv_standing;

typedef struct {
  int64_t package, received_ms;
  uint16_t labels[VV_LABEL_COUNT];  // numbers in the fleet's `values`; 0 if it lacks the label
  uint8_t standing;
} vv_incident;

typedef struct {
  char *name;
  VV_VEC(double) values;  // by incident; NaN if it lacks the metric
} vv_metric_column;

// All zeros is an empty one.
typedef struct {
  VV_VEC(vv_incident) incidents;  // in order of arrival
  vv_strings values[VV_LABEL_COUNT];
  VV_VEC(vv_metric_column) metrics;
  size_t gone;
} vv_fleet;

// Takes all of the incident but its labels, and returns its index, which holds until the next call.
size_t vv_fleet_add(vv_fleet *fleet, vv_incident incident, const vv_text labels[VV_LABEL_COUNT]);
void vv_fleet_measure(vv_fleet *fleet, size_t index, vv_text metric, double value);

void vv_fleet_erase(vv_fleet *fleet, int64_t package);
void vv_fleet_expire(vv_fleet *fleet, int64_t before_ms);
// If enough incidents are gone, frees them, with the values and metrics that only they had.
void vv_fleet_tidy(vv_fleet *fleet);
void vv_fleet_free(vv_fleet *fleet);

// NULL if there is none.
const vv_metric_column *vv_fleet_metric(const vv_fleet *fleet, vv_text name);

// One more than the highest number of a label's value.
static inline size_t vv_fleet_value_count(const vv_fleet *fleet, vv_label label) {
  return VV_MAX(fleet->values[label].count, 1);
}

static inline vv_text vv_fleet_value(const vv_fleet *fleet, vv_label label, vv_string number) {
  return vv_strings_text(&fleet->values[label], number);
}
