#include "server/index/fleet.h"

#include <math.h>

enum { INCIDENTS_PER_GONE = 16 };

const char *const VV_LABEL_NAMES[] = {"app_version", "preset", "trigger", "page",
                                      "scenario",    "device", "cause",   NULL};

static uint16_t number_of(vv_strings *values, vv_text value) {
  if (!value.size) return 0;
  if (values->count <= VV_MOST_LABEL_VALUES) return (uint16_t)vv_strings_intern(values, value);
  return (uint16_t)(vv_strings_find(values, value)
                        ?: vv_strings_intern(values, vv_text_of(VV_OTHER_VALUE)));
}

#define INSERT(vec, index, item)                                \
  do {                                                          \
    vv_vec_reserve(vec, 1);                                     \
    memmove((vec)->items + (index) + 1, (vec)->items + (index), \
            ((vec)->count++ - (index)) * sizeof *(vec)->items); \
    (vec)->items[index] = (item);                               \
  } while (0)

size_t vv_fleet_add(vv_fleet *fleet, vv_incident incident, const vv_text labels[VV_LABEL_COUNT]) {
  for (vv_label label = 0; label < VV_LABEL_COUNT; label++) {
    incident.labels[label] = number_of(&fleet->values[label], labels[label]);
  }
  // Workers finish in nearly the order of arrival, so little has to move.
  size_t index = fleet->incidents.count;
  while (index && fleet->incidents.items[index - 1].package > incident.package) index--;
  INSERT(&fleet->incidents, index, incident);
  VV_EACH (column, &fleet->metrics) INSERT(&column->values, index, NAN);
  return index;
}

const vv_metric_column *vv_fleet_metric(const vv_fleet *fleet, vv_text name) {
  VV_EACH (column, &fleet->metrics) {
    if (vv_text_is(name, column->name)) return column;
  }
  return NULL;
}

static const vv_metric_column *add_metric(vv_fleet *fleet, vv_text name) {
  vv_vec_push(&fleet->metrics, (vv_metric_column){0});
  vv_metric_column *column = vv_vec_last(&fleet->metrics);
  column->name = memcpy(vv_alloc(name.size + 1, 1), name.data, name.size);
  while (column->values.count < fleet->incidents.count) vv_vec_push(&column->values, NAN);
  return column;
}

void vv_fleet_measure(vv_fleet *fleet, size_t index, vv_text metric, double value) {
  const vv_metric_column *column = vv_fleet_metric(fleet, metric);
  if (!column && fleet->metrics.count < VV_MOST_FLEET_METRICS) column = add_metric(fleet, metric);
  if (column) column->values.items[index] = value;
}

static void mark_gone(vv_fleet *fleet, vv_incident *incident) {
  fleet->gone += incident->standing != VV_GONE;
  incident->standing = VV_GONE;
}

static int compare_packages(const void *package, const void *incident) {
  return VV_COMPARE(*(const int64_t *)package, ((const vv_incident *)incident)->package);
}

void vv_fleet_erase(vv_fleet *fleet, int64_t package) {
  if (!fleet->incidents.count) return;
  vv_incident *incident = bsearch(&package, fleet->incidents.items, fleet->incidents.count,
                                  sizeof *incident, compare_packages);
  if (incident) mark_gone(fleet, incident);
}

void vv_fleet_expire(vv_fleet *fleet, int64_t before_ms) {
  VV_EACH (incident, &fleet->incidents) {
    if (incident->received_ms < before_ms) mark_gone(fleet, incident);
  }
}

static void free_column(vv_metric_column *column) {
  free(column->name);
  vv_vec_free(&column->values);
}

static void tidy_metrics(vv_fleet *fleet) {
  size_t kept = 0;
  VV_EACH (column, &fleet->metrics) {
    bool is_used = false;
    column->values.count = 0;
    for (size_t index = 0; index < fleet->incidents.count; index++) {
      if (fleet->incidents.items[index].standing == VV_GONE) continue;
      is_used |= !isnan(column->values.items[index]);
      column->values.items[column->values.count++] = column->values.items[index];
    }
    if (is_used) {
      fleet->metrics.items[kept++] = *column;
    } else {
      free_column(column);
    }
  }
  fleet->metrics.count = kept;
}

static void tidy_label(vv_fleet *fleet, vv_label label) {
  uint16_t numbers[UINT16_MAX + 1] = {0};
  vv_strings used = {0};
  VV_EACH (incident, &fleet->incidents) {
    uint16_t *number = &numbers[incident->labels[label]];
    if (!*number) *number = number_of(&used, vv_fleet_value(fleet, label, incident->labels[label]));
    incident->labels[label] = *number;
  }
  vv_strings_free(&fleet->values[label]);
  fleet->values[label] = used;
}

void vv_fleet_tidy(vv_fleet *fleet) {
  if (fleet->gone * INCIDENTS_PER_GONE <= fleet->incidents.count) return;
  tidy_metrics(fleet);
  size_t kept = 0;
  VV_EACH (incident, &fleet->incidents) {
    if (incident->standing != VV_GONE) fleet->incidents.items[kept++] = *incident;
  }
  fleet->incidents.count = kept;
  fleet->gone = 0;
  for (vv_label label = 0; label < VV_LABEL_COUNT; label++) tidy_label(fleet, label);
}

void vv_fleet_free(vv_fleet *fleet) {
  vv_vec_free(&fleet->incidents);
  for (vv_label label = 0; label < VV_LABEL_COUNT; label++) vv_strings_free(&fleet->values[label]);
  VV_EACH (column, &fleet->metrics) free_column(column);
  vv_vec_free(&fleet->metrics);
  *fleet = (vv_fleet){0};
}
