// How slow each run was as a whole: the median, over its methods, of their time against the usual.
#include <math.h>

#include "compare/comparer.h"

enum { FEWEST_YARDSTICKS = 5 };
// Shorter methods say more about the probes than about the machine.
static const double LEAST_SHARE_OF_EFFECT = 0.1;
// With more methods that did not move along, those that did have changed one by one.
static const double MOST_STAYING = 0.25, MOST_STAYING_BY_THRESHOLDS = 0.35;
static const double SHIFT_SIGNIFICANCE = 0.01;

typedef struct {
  const int64_t *samples;
  double usual;
} yardstick;

typedef struct {
  yardstick *items;
  size_t count;
} yardsticks;

static yardsticks find_yardsticks(vv_comparer *self, vv_measure measure) {
  yardsticks found = {0};
  VV_NEW(self, found.items, self->methods.count);
  VV_EACH (subject, &self->methods) {
    const int64_t *samples = subject->difference->changes[measure].samples[VV_BASE];
    size_t run = 0;
    for (; samples && run < self->used.count && samples[run] > 0; run++) {
      self->values[run] = (double)samples[run];
    }
    if (run < self->used.count) continue;
    double usual = vv_median(self->values, run);
    if (usual >= LEAST_SHARE_OF_EFFECT * (double)self->result.min_effect_ns) {
      found.items[found.count++] = (yardstick){samples, usual};
    }
  }
  return found;
}

static double *slowness_by(vv_comparer *self, yardsticks methods) {
  double *slowness, *ratios;
  VV_NEW(self, slowness, self->used.count);
  VV_NEW(self, ratios, methods.count);
  for (size_t run = 0; run < self->used.count; run++) {
    for (size_t i = 0; i < methods.count; i++) {
      ratios[i] = (double)methods.items[i].samples[run] / methods.items[i].usual;
    }
    slowness[run] = vv_median(ratios, methods.count);
  }
  const size_t *used = self->result.used;
  double base = vv_contrast_of(slowness, used[VV_BASE], used[VV_TEST], self->scratch).base.mean;
  for (size_t run = 0; run < self->used.count; run++) slowness[run] /= base;
  return slowness;
}

// By how much the test runs were slower, or 0 if that is small or may be chance.
static double shift_share(vv_comparer *self, const double *slowness) {
  const size_t *used = self->result.used;
  vv_contrast sides = vv_contrast_of(slowness, used[VV_BASE], used[VV_TEST], self->scratch);
  double share = sides.test.mean - sides.base.mean;
  if (fabs(share) < fmin(self->result.min_effect_share, 0.05)) return 0;
  if (self->result.by_thresholds) return share;
  vv_uncertainty noise = vv_uncertainty_of(&sides, (vv_noise_prior){0});
  return vv_t_tail(fabs(share) / noise.error, noise.freedom) < SHIFT_SIGNIFICANCE ? share : 0;
}

// Whether the method clearly moved by less than half of the shift.
static bool stays(vv_comparer *self, const vv_contrast *sides, double share) {
  double along = (sides->test.mean - sides->base.mean) * (share < 0 ? -1 : 1);
  if (!self->result.by_thresholds) {
    along += 2 * vv_uncertainty_of(sides, (vv_noise_prior){0}).error;
  }
  return along < fabs(share) / 2 * sides->base.mean;
}

// Its samples are what the methods would have taken with no change but the run's slowness.
static void add_shift(vv_comparer *self, double moving, double staying) {
  vv_difference *shift;
  VV_NEW(self, shift, 1);
  self->shift = vv_new_subject(self, shift, "shift", vv_keep_string(self, "(whole run)"));
  shift->process = self->result.process;
  shift->measure = VV_MEASURE_WALL;
  int64_t *samples = vv_add_samples(self, &shift->changes[VV_MEASURE_WALL]);
  for (size_t run = 0; run < self->used.count; run++) {
    double time = moving * self->slowness[VV_MEASURE_SELF][run] + staying;
    samples[run] = (int64_t)fmin(time, (double)VV_MAX_TIME);
  }
}

static void measure_by(vv_comparer *self, vv_measure measure) {
  yardsticks methods = find_yardsticks(self, measure);
  if (methods.count < FEWEST_YARDSTICKS) return;
  double *slowness = slowness_by(self, methods), share = shift_share(self, slowness);
  double moving = 0, staying = 0, staying_count = 0;
  for (size_t i = 0; share && i < methods.count; i++) {
    vv_contrast sides = vv_contrast_samples(self, methods.items[i].samples, NULL);
    bool is_staying = stays(self, &sides, share);
    *(is_staying ? &staying : &moving) += sides.base.mean;
    staying_count += is_staying;
  }
  double most = self->result.by_thresholds ? MOST_STAYING_BY_THRESHOLDS : MOST_STAYING;
  if (staying_count > most * (double)methods.count) return;
  self->slowness[measure] = slowness;
  self->shift_shares[measure] = share;
  if (share && measure == VV_MEASURE_SELF) add_shift(self, moving, staying);
}

void vv_measure_slowness(vv_comparer *self) {
  measure_by(self, VV_MEASURE_SELF);
  measure_by(self, VV_MEASURE_SELF_CPU);
  static const vv_measure OWN[] = {
      [VV_MEASURE_WALL] = VV_MEASURE_SELF, [VV_MEASURE_CPU] = VV_MEASURE_SELF_CPU};
  for (vv_measure measure = VV_MEASURE_WALL; measure <= VV_MEASURE_CPU; measure++) {
    self->slowness[measure] = self->slowness[OWN[measure]];
    self->shift_shares[measure] = self->shift_shares[OWN[measure]];
  }
  for (size_t run = 0; self->slowness[VV_MEASURE_SELF] && run < self->used.count; run++) {
    self->used.items[run]->run.slowness = self->slowness[VV_MEASURE_SELF][run];
  }
}
