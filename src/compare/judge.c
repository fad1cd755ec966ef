// Estimates every change, and decides which are real.
#include <math.h>

#include "compare/comparer.h"

// How the chance of a false alarm is shared among the questions that are asked.
static const double METHOD_SHARES[VV_MEASURE_COUNT] = {
    [VV_MEASURE_SELF] = 0.4, [VV_MEASURE_SELF_CPU] = 0.4, [VV_MEASURE_WALL] = 0.08};
static const double STARTUP_SHARE = 0.08, SHIFT_SHARE = 0.04;

// Dividing by the run's slowness must cut the variance to this share to show that a method follows
// the machine's speed, or raise it this many times to show that it does not, as a sleep does not.
static const double FOLLOWS_BELOW = 0.56, IGNORES_ABOVE = 4;
// Between those, a change must show in both views. One need only confirm it, with this chance, if
// there is no shift or the method probably follows it.
static const double CONFIRMATION = 0.05, PROBABLY_FOLLOWS_BELOW = 0.8;
// A suspect would count as slower if the rate of false alarms were this.
static const double SUSPECT_RATE = 0.2;
// With too few runs, the spread of all the methods' changes stands in for the noise of one.
enum { FEWEST_FOR_SPREAD = 8 };
static const double THRESHOLD_SPREADS = 4, HIGHEST_THRESHOLD = 0.5;

// Two views of a figure: as measured, and with each run's slowness taken out.
typedef struct {
  vv_contrast shown, other;
  bool is_adjusted;
  double other_must_reach;  // the chance up to which the other view raises no doubt
  double weight;            // 0 if it is too small ever to matter
} reading;

typedef struct {
  vv_noise_prior prior;
  double threshold;  // a share that a change must pass, if there are too few runs for statistics
  double total_weight, count;
} family;

static double delta_of(const vv_contrast *sides) { return sides->test.mean - sides->base.mean; }

static int64_t rounded(double time) {
  return llround(fmax(fmin(time, (double)VV_MAX_TIME), -(double)VV_MAX_TIME));
}

static reading read_samples(vv_comparer *self, const int64_t *samples, vv_measure measure,
                            const double *slowness) {
  reading found = {.shown = vv_contrast_samples(self, samples, NULL), .other_must_reach = 1};
  if (fmax(found.shown.base.most, found.shown.test.most) >= (double)self->result.min_effect_ns) {
    found.weight = fmax(found.shown.base.mean + found.shown.test.mean, 1);
  }
  if (!slowness) return found;
  vv_contrast raw = found.shown, adjusted = vv_contrast_samples(self, samples, slowness);
  double ratio =
      self->result.by_thresholds ? 1 : vv_relative_variance(&adjusted) / vv_relative_variance(&raw);
  bool is_unclear = ratio >= FOLLOWS_BELOW && ratio <= IGNORES_ABOVE;
  bool is_shifted = self->shift_shares[measure] != 0;
  found.is_adjusted = ratio < 1 || (is_unclear && is_shifted);
  found.other_must_reach = !is_unclear                                     ? 1
                           : is_shifted && ratio >= PROBABLY_FOLLOWS_BELOW ? 0
                                                                           : CONFIRMATION;
  found.shown = found.is_adjusted ? adjusted : raw;
  found.other = found.is_adjusted ? raw : adjusted;
  return found;
}

static vv_gap_estimate gap_of(const vv_contrast *sides, const family *peers, bool upward) {
  return upward ? vv_gap_of(&sides->base, &sides->test, peers->prior)
                : vv_gap_of(&sides->test, &sides->base, peers->prior);
}

// The chance of a change this large in this direction between equal builds.
static double chance_of(const vv_comparer *self, const vv_contrast *sides, const family *peers,
                        bool upward) {
  double along = upward ? delta_of(sides) : -delta_of(sides);
  if (self->result.by_thresholds) {
    bool apart =
        upward ? sides->test.least > sides->base.most : sides->test.most < sides->base.least;
    double least = fmin(sides->base.mean, sides->test.mean);
    return apart && along >= peers->threshold * least ? 0 : 1;
  }
  vv_uncertainty noise = vv_uncertainty_of(sides, peers->prior);
  double chance = vv_t_tail(along / noise.error, noise.freedom);
  vv_gap_estimate gap = gap_of(sides, peers, upward);
  return gap.size > 0 ? fmin(chance, vv_t_tail(gap.size / gap.noise.error, gap.noise.freedom))
                      : chance;
}

static double margin_of(vv_uncertainty noise) { return noise.error * vv_t_margin(noise.freedom); }

// Its nearer end is no nearer to zero than a proven gap between the sides.
static void set_interval(vv_change *change, const vv_contrast *sides, const family *peers) {
  double delta = delta_of(sides), margin = margin_of(vv_uncertainty_of(sides, peers->prior));
  vv_gap_estimate gap = gap_of(sides, peers, delta > 0);
  double proven = gap.size - margin_of(gap.noise);
  change->low = rounded(proven > 0 && delta > 0 ? fmax(delta - margin, proven) : delta - margin);
  change->high = rounded(proven > 0 && delta < 0 ? fmin(delta + margin, -proven) : delta + margin);
}

static void estimate(vv_comparer *self, vv_subject *subject, vv_measure measure,
                     const reading *read, const family *peers, double share) {
  vv_change *change = &subject->difference->changes[measure];
  double delta = delta_of(&read->shown), chance = chance_of(self, &read->shown, peers, delta > 0);
  if (read->other_must_reach < 1) {
    double other = chance_of(self, &read->other, peers, delta > 0);
    if (other > read->other_must_reach) chance = fmax(chance, other);
  }
  // Even a method that seems to ignore the machine's speed must stand out from a shift.
  double shifted = self->shift_shares[measure] * read->shown.base.mean;
  if (!read->is_adjusted && subject != &self->shift && shifted * delta > 0 &&
      (fabs(delta) < fabs(shifted) || !vv_matters(self, read->shown.base.mean, delta - shifted))) {
    chance = 1;
  }
  subject->chances[measure] = chance;
  change->base = rounded(read->shown.base.mean);
  change->test = rounded(read->shown.test.mean);
  change->delta = change->test - change->base;
  if (self->result.by_thresholds) return;
  set_interval(change, &read->shown, peers);
  if (share) change->p_value = fmin(chance / share * (double)self->start_type_count, 1);
}

static family survey(vv_comparer *self, const reading *readings, double *scratch) {
  family peers = {0};
  size_t count = 0;
  for (const reading *read = readings; read < readings + self->methods.count; read++) {
    if (!read->weight) continue;
    peers.count++;
    peers.total_weight += read->weight;
    const vv_contrast *sides = &read->shown;
    if (sides->base.mean <= 0 || sides->test.mean <= 0) continue;
    scratch[count++] = self->result.by_thresholds ? log(sides->test.mean / sides->base.mean)
                                                  : vv_relative_variance(sides);
  }
  if (!self->result.by_thresholds) {
    peers.prior = vv_fit_noise(scratch, count, (double)self->used.count - 2);
  } else if (count >= FEWEST_FOR_SPREAD) {
    peers.threshold =
        fmin(expm1(THRESHOLD_SPREADS * vv_robust_spread(scratch, count)), HIGHEST_THRESHOLD);
  }
  return peers;
}

// Half of a measure's share is divided evenly, and half by time: long methods matter more.
static void estimate_methods(vv_comparer *self, vv_measure measure, reading *readings,
                             double *scratch) {
  for (size_t i = 0; i < self->methods.count; i++) {
    const int64_t *samples = self->methods.items[i].difference->changes[measure].samples[VV_BASE];
    readings[i] =
        samples ? read_samples(self, samples, measure, self->slowness[measure]) : (reading){0};
  }
  family peers = measure == VV_MEASURE_CALLS ? (family){0} : survey(self, readings, scratch);
  double share = METHOD_SHARES[measure];
  for (size_t i = 0; i < self->methods.count; i++) {
    if (!readings[i].shown.base.count) continue;
    double weight = readings[i].weight;
    double part = weight && peers.count ? (1 / peers.count + weight / peers.total_weight) / 2 : 0;
    estimate(self, &self->methods.items[i], measure, &readings[i], &peers, part * share);
  }
}

// Among many methods, a spike or two doubles the mean of some.
static bool has_doubled(const vv_comparer *self, const vv_change *change) {
  if (!change->base || change->delta < change->base) return false;
  size_t runs = 0;
  for (size_t run = 0; run < self->result.used[VV_TEST]; run++) {
    runs += change->samples[VV_TEST][run] / 2 >= change->base;
  }
  return runs >= VV_FEWEST_RUNS;
}

static vv_trend trend_by(const vv_comparer *self, const vv_subject *subject, vv_measure measure) {
  const vv_change *change = &subject->difference->changes[measure];
  if (change->delta == VV_NOT_KNOWN ||
      !vv_matters(self, (double)VV_MIN(change->base, change->test), (double)change->delta)) {
    return VV_UNCHANGED;
  }
  double chance = self->result.by_thresholds ? subject->chances[measure] : change->p_value;
  if (chance <= VV_FALSE_ALARM_RATE) return change->delta > 0 ? VV_SLOWER : VV_FASTER;
  bool is_likely = chance <= SUSPECT_RATE && change->delta > 0;
  return is_likely || has_doubled(self, change) ? VV_MAYBE_SLOWER : VV_UNCHANGED;
}

// On a busy machine, CPU time can prove what the wait for a CPU hides in self time.
static void decide(const vv_comparer *self, vv_subject *subject) {
  vv_difference *method = subject->difference;
  method->trend = trend_by(self, subject, VV_MEASURE_SELF);
  if (method->trend == VV_SLOWER || method->trend == VV_FASTER || self->result.by_thresholds)
    return;
  const vv_change *own = &method->changes[VV_MEASURE_SELF];
  int64_t delta = method->changes[VV_MEASURE_SELF_CPU].delta;
  vv_trend by_cpu = trend_by(self, subject, VV_MEASURE_SELF_CPU);
  if (by_cpu == VV_UNCHANGED || by_cpu == method->trend) return;
  // If self time clearly did not follow, work has only taken the place of waiting.
  if (delta > 0 ? own->high < delta / 2 : own->low > delta / 2) return;
  method->trend = by_cpu;
  method->measure = VV_MEASURE_SELF_CPU;
}

// Many small increases can add up to one that no method shows alone. Of the callers that show it,
// the one that grew most for its size is nearest to them.
void vv_find_spread_regression(vv_comparer *self) {
  vv_difference *nearest = NULL;
  double most = 0;
  VV_EACH (subject, &self->methods) {
    if (subject->difference->trend == VV_SLOWER) return;
    const vv_change *wall = &subject->difference->changes[VV_MEASURE_WALL];
    if (subject->difference->is_new || trend_by(self, subject, VV_MEASURE_WALL) != VV_SLOWER) {
      continue;
    }
    double growth = (double)wall->delta * (double)wall->delta / (double)wall->test;
    if (growth > most) nearest = subject->difference;
    most = fmax(most, growth);
  }
  if (!nearest) return;
  nearest->trend = VV_SLOWER;
  nearest->measure = VV_MEASURE_WALL;
}

static void judge_whole(vv_comparer *self, vv_subject *subject, const double *slowness,
                        double share) {
  if (!subject->difference) return;
  const int64_t *samples = subject->difference->changes[VV_MEASURE_WALL].samples[VV_BASE];
  reading read = read_samples(self, samples, VV_MEASURE_WALL, slowness);
  estimate(self, subject, VV_MEASURE_WALL, &read, &(family){0}, share);
  subject->difference->trend = trend_by(self, subject, VV_MEASURE_WALL);
  if (!read.is_adjusted || subject->difference->trend != VV_UNCHANGED) return;
  // With nothing to report, readers want the startup as it was measured.
  read = read_samples(self, samples, VV_MEASURE_WALL, NULL);
  estimate(self, subject, VV_MEASURE_WALL, &read, &(family){0}, share);
}

void vv_judge(vv_comparer *self) {
  reading *readings;
  double *scratch;
  VV_NEW(self, readings, self->methods.count);
  VV_NEW(self, scratch, self->methods.count);
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    estimate_methods(self, measure, readings, scratch);
  }
  VV_EACH (subject, &self->methods) {
    decide(self, subject);
    // The trace may have ended too soon to show how long it took.
    vv_trend *trend = &subject->difference->trend;
    if (subject->stopped_ending && *trend != VV_SLOWER) *trend = VV_MAYBE_SLOWER;
  }
  judge_whole(self, &self->startup, self->slowness[VV_MEASURE_WALL], STARTUP_SHARE);
  judge_whole(self, &self->shift, NULL, SHIFT_SHARE);
}
