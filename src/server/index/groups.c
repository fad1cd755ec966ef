#include "server/index/groups.h"

#include <math.h>

#include "server/index/percentiles.h"
#include "server/index/version_order.h"

vv_tallies vv_tallies_new(vv_question *question, size_t count) {
  vv_tallies tallies = {.items = VV_SCRATCH(question, vv_tally, count), .count = count};
  for (vv_string key = 0; key < count; key++) tallies.items[key].key = key;
  tallies.keys = VV_SCRATCH(question, uint16_t, question->count);
  return tallies;
}

static void add_up(vv_tallies *tallies) {
  VV_EACH (tally, tallies) {
    tallies->all.counts[VV_WEAK] += tally->counts[VV_WEAK];
    tallies->all.counts[VV_STRONG] += tally->counts[VV_STRONG];
  }
}

vv_tallies vv_count_by_label(vv_question *question, vv_label label) {
  vv_tallies tallies = vv_tallies_new(question, vv_fleet_value_count(question->fleet, label));
  for (size_t row = 0; row < question->count; row++) {
    const vv_incident *incident = vv_question_row(question, row);
    tallies.items[incident->labels[label]].counts[incident->standing]++;
  }
  add_up(&tallies);
  return tallies;
}

vv_tallies vv_tallies_by_label(vv_question *question, vv_label label) {
  vv_tallies tallies = vv_tallies_new(question, vv_fleet_value_count(question->fleet, label));
  for (size_t row = 0; row < question->count; row++) {
    tallies.keys[row] = vv_question_row(question, row)->labels[label];
  }
  vv_tallies_fill(question, &tallies);
  return tallies;
}

void vv_tallies_fill(vv_question *question, vv_tallies *tallies) {
  bool *is_measured = VV_SCRATCH(question, bool, question->count);
  for (size_t row = 0; row < question->count; row++) {
    vv_tally *tally = &tallies->items[tallies->keys[row]];
    vv_standing standing = vv_question_row(question, row)->standing;
    is_measured[row] =
        question->metric && (standing == VV_STRONG) & !isnan(question->metric[question->rows[row]]);
    tally->counts[standing]++;
    tally->measured += is_measured[row];
  }
  add_up(tallies);
  tallies->all.values = VV_SCRATCH(question, double, tallies->all.counts[VV_STRONG]);
  // Each group is filled from its end.
  VV_EACH (tally, tallies) {
    tally->values = tallies->all.values + (tallies->all.measured += tally->measured);
  }
  for (size_t row = 0; question->metric && row < question->count; row++) {
    if (!is_measured[row]) continue;
    *--tallies->items[tallies->keys[row]].values = question->metric[question->rows[row]];
  }
}

static const char *value_of(const vv_tally *tally, const vv_strings *values) {
  return vv_strings_text(values, tally->key).data ?: "";
}

static int highest_first(const void *left, const void *right, void *values) {
  return vv_compare_versions(value_of(right, values), value_of(left, values));
}

static int commonest_first(const void *left, const void *right, void *values) {
  const vv_tally *a = left, *b = right;
  return VV_COMPARE(b->counts[VV_STRONG], a->counts[VV_STRONG])
             ?: VV_COMPARE(b->counts[VV_WEAK], a->counts[VV_WEAK])
             ?: strcmp(value_of(a, values), value_of(b, values));
}

void vv_tallies_rank(const vv_question *question, vv_tallies *tallies, vv_label label) {
  size_t kept = 0;
  VV_EACH (tally, tallies) {
    if (tally->counts[VV_STRONG] || tally->counts[VV_WEAK]) tallies->items[kept++] = *tally;
  }
  tallies->count = kept;
  qsort_r(tallies->items, kept, sizeof *tallies->items,
          label == VV_LABEL_VERSION ? highest_first : commonest_first,
          (void *)&question->fleet->values[label]);
}

void vv_json_counts(vv_json *json, const vv_tally *tally) {
  vv_json_int(json, "count", tally->counts[VV_STRONG]);
  vv_json_int(json, "weak_count", tally->counts[VV_WEAK]);
}

void vv_json_figures(vv_json *json, const vv_tally *tally) {
  double results[VV_PERCENTILE_COUNT];
  vv_find_percentiles(tally->values, tally->measured, results);
  vv_json_counts(json, tally);
  vv_json_int(json, "measured", tally->measured);
  for (size_t i = 0; i < VV_PERCENTILE_COUNT; i++) {
    vv_json_real(json, VV_PERCENTILES[i].name, results[i]);
  }
}
