// Two sets of measurements, and whether they differ. docs/compare.md gives the reasons.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Reorders the values, of which there must be at least one.
double vv_median(double *values, size_t count);

// The standard deviation that the median distance from the median implies. Overwrites the values.
double vv_robust_spread(double *values, size_t count);

// The chance that Student's t is above `t`.
double vv_t_tail(double t, double freedom);
// How many standard errors a 95% interval reaches to each side, for 2 degrees of freedom or more.
double vv_t_margin(double freedom);

typedef struct {
  double mean, variance, least, most;
  size_t count;
} vv_moments;

// Both sides without their outliers.
typedef struct {
  vv_moments base, test;
} vv_contrast;

// `values` holds the base's and then the test's, at least one each; `scratch` is twice as large.
vv_contrast vv_contrast_of(const double *values, size_t base_count, size_t test_count,
                           double *scratch);

// The variance within the sides as a share of their squared level; never zero.
double vv_relative_variance(const vv_contrast *contrast);

// What many methods tell of the noise of one. All zeros tells nothing.
typedef struct {
  double relative_variance, freedom;
} vv_noise_prior;

// From relative variances that each rest on `freedom` degrees. Overwrites them.
vv_noise_prior vv_fit_noise(double *relative_variances, size_t count, double freedom);

// The standard error of the difference of the means, and its degrees of freedom.
typedef struct {
  double error, freedom;
} vv_uncertainty;

// Each side needs at least two values.
vv_uncertainty vv_uncertainty_of(const vv_contrast *contrast, vv_noise_prior prior);

// How far even the best run of the slower side is above the faster side's mean.
typedef struct {
  double size;
  vv_uncertainty noise;
} vv_gap_estimate;

// Equal builds have the same noise, so this takes it from the faster side alone. A slowdown that
// differs widely from run to run then cannot hide behind its own spread.
vv_gap_estimate vv_gap_of(const vv_moments *faster, const vv_moments *slower, vv_noise_prior prior);
