#include "compare/statistics.h"

#include <math.h>

#include "base/compiler.h"
#include "support/unit_test.h"

static void assert_near(double value, double expected, double share) {
  if (!(fabs(value - expected) <= share * fabs(expected)))
    fail_msg("%g is not %g", value, expected);
}

// One and two degrees of freedom have closed forms; the rest are from printed tables.
TEST(t_tails_are_right) {
  for (int step = -20; step < 400; step++) {
    double t = step / 4.0;
    assert_near(vv_t_tail(t, 1), 0.5 - atan(t) / M_PI, 1e-7);
    assert_near(vv_t_tail(t, 2), 0.5 - t / (2 * sqrt(2 + t * t)), 1e-7);
  }
  assert_near(vv_t_tail(4.587, 10), 0.0005, 1e-3);
  assert_near(vv_t_tail(3.385, 30), 0.001, 1e-3);
  assert_near(vv_t_tail(4.264891, 1e6), 1e-5, 1e-3);
}

TEST(margins_leave_five_percent_outside) {
  for (int halves = 4; halves < 400; halves++) {
    assert_near(vv_t_tail(vv_t_margin(halves / 2.0), halves / 2.0), 0.025, 0.005);
  }
}

TEST(slow_outliers_are_dropped) {
  double values[] = {100, 101, 99, 400, 100, 100, 300, 125, 126, 124, 125, 900, 125, 125};
  double scratch[2 * VV_LENGTH(values)];
  vv_contrast sides = vv_contrast_of(values, 7, 7, scratch);
  assert_int_equal(sides.base.count, 5);
  assert_near(sides.base.mean, 100, 1e-9);
  assert_near(sides.test.mean, 125, 1e-9);
}

TEST(a_second_mode_is_no_outlier) {
  double values[] = {10, 10, 10, 10, 10, 30, 30, 30, 30, 30, 30, 30, 10, 10};
  double scratch[2 * VV_LENGTH(values)];
  vv_contrast sides = vv_contrast_of(values, 7, 7, scratch);
  assert_int_equal(sides.base.count + sides.test.count, 14);
}

static double normal(uint64_t *seed) {
  double sum = -6;
  for (int i = 0; i < 12; i++) sum += random_below(seed, 1 << 20) / (double)(1 << 20);
  return sum;
}

TEST(intervals_cover_the_truth_95_times_in_100) {
  enum { TRIALS = 5000, RUNS = 10 };
  uint64_t seed = 1;
  int covered = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    double values[2 * RUNS], scratch[4 * RUNS];
    for (int run = 0; run < 2 * RUNS; run++) {
      values[run] = (run < RUNS ? 100 : 125) * (1 + 0.05 * normal(&seed));
      if (!random_below(&seed, 30)) values[run] *= 3;
    }
    vv_contrast sides = vv_contrast_of(values, RUNS, RUNS, scratch);
    vv_uncertainty noise = vv_uncertainty_of(&sides, (vv_noise_prior){0});
    covered +=
        fabs(sides.test.mean - sides.base.mean - 25) <= noise.error * vv_t_margin(noise.freedom);
  }
  assert_in_range(covered, TRIALS * 94 / 100, TRIALS * 96 / 100);
}

TEST(unlike_methods_lend_each_other_little) {
  double alike[100], unlike[100];
  for (int i = 0; i < 100; i++) {
    alike[i] = 0.002 + 0.00001 * i;
    unlike[i] = pow(10, -5 + i / 25.0);
  }
  assert_true(vv_fit_noise(alike, 100, 18).freedom > 20);
  assert_true(vv_fit_noise(unlike, 100, 18).freedom < 1);
}
