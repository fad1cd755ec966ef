#include "compare/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

// An outlier is this far beyond both medians: in spreads, and as a share of the nearer median.
static const double FENCE_SPREADS = 4, FENCE_SHARE = 0.2;
// No timing repeats better than 0.1%, whatever a few runs suggest.
static const double LEAST_RELATIVE_VARIANCE = 1e-6;
enum { FEWEST_FOR_PRIOR = 10, MOST_PRIOR_FREEDOM = 40, UNUSUAL_VARIANCE = 3, SHORT_LIST = 64 };

static int compare_reals(const void *a, const void *b) {
  return VV_COMPARE(*(const double *)a, *(const double *)b);
}

// Most lists are one side's runs, for which qsort would take most of a comparison's time.
static void sort(double *values, size_t count) {
  if (count > SHORT_LIST) {
    qsort(values, count, sizeof *values, compare_reals);
    return;
  }
  for (size_t next = 1; next < count; next++) {
    double value = values[next];
    size_t at = next;
    for (; at && values[at - 1] > value; at--) values[at] = values[at - 1];
    values[at] = value;
  }
}

double vv_median(double *values, size_t count) {
  sort(values, count);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double spread_of_distances(double *distances, size_t count) {
  return 1.4826 * vv_median(distances, count);
}

double vv_robust_spread(double *values, size_t count) {
  double median = vv_median(values, count);
  for (size_t i = 0; i < count; i++) values[i] = fabs(values[i] - median);
  return spread_of_distances(values, count);
}

// The regularised incomplete beta function, by its continued fraction.
static double incomplete_beta(double a, double b, double x) {
  if (x <= 0) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - incomplete_beta(b, a, 1 - x);
  double fraction = 1, c = 1, d = 0;
  for (int step = 1; step < 1000; step++) {
    int m = step / 2;
    double above = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
    double term = above * x / ((a + step - 1) * (a + step));
    d = 1 / (1 + term * d);
    c = 1 + term / c;
    fraction *= c * d;
    if (fabs(c * d - 1) < 1e-10) break;
  }
  int sign;
  double log_beta = lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
  return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

double vv_t_tail(double t, double freedom) {
  double beyond = incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2;
  return t < 0 ? 1 - beyond : beyond;
}

// The normal quantile, with the Cornish-Fisher series in 1 / freedom.
double vv_t_margin(double freedom) {
  double x = 1 / freedom;
  return 1.959964 + x * (2.372272 + x * (2.822500 + x * (2.555850 + x * (1.589534 + x * 1.04))));
}

// Less than a third of a side is ever dropped.
static vv_moments moments_within(const double *sorted, size_t count, double low, double high) {
  size_t droppable = (count - 1) / 3;
  for (; droppable && sorted[count - 1] > high; droppable--) count--;
  for (; droppable && *sorted < low; droppable--, count--) sorted++;
  vv_moments side = {.count = count, .least = *sorted, .most = sorted[count - 1]};
  for (size_t i = 0; i < count; i++) side.mean += sorted[i];
  side.mean /= (double)count;
  for (size_t i = 0; count > 1 && i < count; i++) {
    side.variance += (sorted[i] - side.mean) * (sorted[i] - side.mean) / (double)(count - 1);
  }
  return side;
}

// A value among those of the other side is never an outlier: dropping it would make a method that
// has a fast and a slow mode look changed whenever chance favours one on each side.
vv_contrast vv_contrast_of(const double *values, size_t base_count, size_t test_count,
                           double *scratch) {
  size_t count = base_count + test_count;
  memcpy(scratch, values, count * sizeof *values);
  double base = vv_median(scratch, base_count), test = vv_median(scratch + base_count, test_count);
  double *distances = scratch + count;
  for (size_t i = 0; i < count; i++)
    distances[i] = fabs(scratch[i] - (i < base_count ? base : test));
  double reach = FENCE_SPREADS * spread_of_distances(distances, count);
  double low = fmin(base, test), high = fmax(base, test);
  low -= fmax(reach, FENCE_SHARE * low);
  high += fmax(reach, FENCE_SHARE * high);
  return (vv_contrast){moments_within(scratch, base_count, low, high),
                       moments_within(scratch + base_count, test_count, low, high)};
}

static double squared_level(const vv_contrast *contrast) {
  return fmax(pow(contrast->base.mean, 2) + pow(contrast->test.mean, 2), 1);
}

double vv_relative_variance(const vv_contrast *contrast) {
  return fmax((contrast->base.variance + contrast->test.variance) / squared_level(contrast),
              LEAST_RELATIVE_VARIANCE);
}

// The more the variances differ beyond what chance explains, the less they say of each other.
vv_noise_prior vv_fit_noise(double *relative_variances, size_t count, double freedom) {
  if (count < FEWEST_FOR_PRIOR) return (vv_noise_prior){0};
  double usual = vv_median(relative_variances, count), half = freedom / 2;
  for (size_t i = 0; i < count; i++) relative_variances[i] = log(relative_variances[i]);
  double seen = pow(vv_robust_spread(relative_variances, count), 2);
  double by_chance = 1 / half + 1 / (2 * half * half) + 1 / (6 * half * half * half);
  // A spread is itself uncertain, so one standard error is added to it.
  double excess = fmax(seen, by_chance) * (1 + 2.3 / sqrt((double)count)) - by_chance;
  return (vv_noise_prior){usual * exp(2 / (3 * freedom)), fmin(2 / excess, MOST_PRIOR_FREEDOM)};
}

vv_uncertainty vv_uncertainty_of(const vv_contrast *contrast, vv_noise_prior prior) {
  double base_count = (double)contrast->base.count, test_count = (double)contrast->test.count;
  double floor = LEAST_RELATIVE_VARIANCE * squared_level(contrast) / 2;
  double base = fmax(contrast->base.variance, floor) / base_count;
  double test = fmax(contrast->test.variance, floor) / test_count;
  double freedom =
      pow(base + test, 2) / (base * base / (base_count - 1) + test * test / (test_count - 1));
  double own = vv_relative_variance(contrast);
  if (own > UNUSUAL_VARIANCE * prior.relative_variance) {
    return (vv_uncertainty){sqrt(base + test), freedom};
  }
  // The others may raise a variance that is low by luck, but never lower one.
  double shared =
      (prior.freedom * prior.relative_variance + freedom * own) / (prior.freedom + freedom);
  return (vv_uncertainty){sqrt((base + test) * fmax(shared / own, 1)), freedom + prior.freedom};
}

vv_gap_estimate vv_gap_of(const vv_moments *faster, const vv_moments *slower,
                          vv_noise_prior prior) {
  vv_contrast alike = {*faster, *faster};
  alike.test.count = slower->count;
  return (vv_gap_estimate){slower->least - faster->mean,
                           {vv_uncertainty_of(&alike, prior).error, (double)faster->count - 1}};
}
