#include "server/index/fleet.h"

#include <math.h>
#include <stdio.h>

#include "server/index/percentiles.h"
#include "support/unit_test.h"

static int compare_values(const void *a, const void *b) {
  return VV_COMPARE(*(const double *)a, *(const double *)b);
}

TEST(percentiles_are_those_of_the_sorted_values) {
  enum { MOST = 3000 };
  static double values[MOST], sorted[MOST];
  uint64_t seed = 1;
  for (size_t round = 1; round < 600; round++) {
    size_t count = round < 300 ? round : 1 + random_below(&seed, MOST);
    uint32_t spread = 1u << random_below(&seed, 20);
    for (size_t i = 0; i < count; i++) {
      sorted[i] = values[i] = ((double)random_below(&seed, spread) - 3) / 7;
    }
    double results[VV_PERCENTILE_COUNT];
    qsort(sorted, count, sizeof *sorted, compare_values);
    vv_find_percentiles(values, count, results);
    for (size_t i = 0; i < VV_PERCENTILE_COUNT; i++) {
      size_t rank = 1;
      while (rank * 100 < count * VV_PERCENTILES[i].percent) rank++;
      assert_true(results[i] == sorted[rank - 1]);
    }
  }
}

// Its page is named after its number, which is also its time and the value of its metric.
static void add(vv_fleet *fleet, int64_t number, const char *metric) {
  char page[24];
  snprintf(page, sizeof page, "item %d", (int)number);
  const vv_text labels[VV_LABEL_COUNT] = {
      [VV_LABEL_PAGE] = vv_text_of(page), [VV_LABEL_VERSION] = vv_text_of("1.0")};
  size_t index = vv_fleet_add(fleet, (vv_incident){number, number, .standing = VV_STRONG}, labels);
  vv_fleet_measure(fleet, index, vv_text_of(metric), (double)number);
}

static const char *label_at(const vv_fleet *fleet, size_t index, vv_label label) {
  return vv_fleet_value(fleet, label, fleet->incidents.items[index].labels[label]).data;
}

TEST(a_label_with_endless_values_harms_no_other_and_recovers) {
  enum { COUNT = 70000 };
  vv_fleet fleet = {0};
  for (int64_t number = 0; number < COUNT; number++) add(&fleet, number, "a");
  assert_int_equal(vv_fleet_value_count(&fleet, VV_LABEL_PAGE), VV_MOST_LABEL_VALUES + 2);
  assert_string_equal(label_at(&fleet, COUNT - 1, VV_LABEL_PAGE), VV_OTHER_VALUE);
  assert_string_equal(label_at(&fleet, COUNT - 1, VV_LABEL_VERSION), "1.0");

  vv_fleet_expire(&fleet, 40000);
  vv_fleet_tidy(&fleet);
  add(&fleet, COUNT, "a");
  assert_string_equal(label_at(&fleet, 0, VV_LABEL_PAGE), "item 40000");
  assert_string_equal(label_at(&fleet, fleet.incidents.count - 1, VV_LABEL_PAGE), "item 70000");
  vv_fleet_free(&fleet);
}

TEST(metrics_stay_with_their_incidents_through_disorder_and_erasure) {
  static const int64_t ARRIVALS[] = {2, 5, 1, 4, 3};
  vv_fleet fleet = {0};
  for (size_t i = 0; i < VV_LENGTH(ARRIVALS); i++) {
    add(&fleet, ARRIVALS[i], ARRIVALS[i] == 4 ? "rare" : "usual");
  }
  assert_true(isnan(vv_fleet_metric(&fleet, vv_text_of("usual"))->values.items[3]));
  vv_fleet_erase(&fleet, 4);
  vv_fleet_erase(&fleet, 4);
  vv_fleet_erase(&fleet, 9);
  vv_fleet_tidy(&fleet);
  assert_null(vv_fleet_metric(&fleet, vv_text_of("rare")));
  assert_int_equal(fleet.incidents.count, 4);
  assert_memory_equal(fleet.metrics.items->values.items, ((double[]){1, 2, 3, 5}),
                      4 * sizeof(double));
  assert_string_equal(label_at(&fleet, 3, VV_LABEL_PAGE), "item 5");
  vv_fleet_free(&fleet);
}
