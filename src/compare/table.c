// Lines up the used runs: for each method and measure, a sample from each run.
#include <math.h>

#include "analysis/analyzer.h"
#include "compare/comparer.h"

// The defaults, with statistics and by thresholds. A short run lowers the time; see choose_effects.
static const int64_t MIN_EFFECTS_NS[] = {1000000, 5000000};
static const double MIN_EFFECT_SHARES[] = {0.05, 0.2}, SHARES_OF_RUN[] = {0.01, 0.05};

typedef struct {
  uint32_t runs[VV_SIDE_COUNT], last_run_plus_one;
  uint32_t subject;  // or VV_NONE
  int64_t longest_wait;
} presence;

typedef struct {
  vv_comparer *comparer;
  vv_map numbers;  // by process and name
  VV_VEC(presence) methods;
} builder;

vv_subject vv_new_subject(vv_comparer *self, vv_difference *difference, const char *kind,
                          const char *name) {
  vv_subject subject = {.difference = difference};
  *difference = (vv_difference){.kind = vv_keep_string(self, kind), .name = name};
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    difference->changes[measure] = (vv_change){
        {NULL, NULL}, VV_NOT_KNOWN, VV_NOT_KNOWN, VV_NOT_KNOWN, VV_NOT_KNOWN, VV_NOT_KNOWN, NAN};
    subject.chances[measure] = 1;
  }
  return subject;
}

int64_t *vv_add_samples(vv_comparer *self, vv_change *change) {
  int64_t *samples;
  VV_NEW(self, samples, self->used.count);
  change->samples[VV_BASE] = samples;
  change->samples[VV_TEST] = samples + self->result.used[VV_BASE];
  return samples;
}

vv_contrast vv_contrast_samples(vv_comparer *self, const int64_t *samples, const double *slowness) {
  for (size_t run = 0; run < self->used.count; run++) {
    self->values[run] = (double)samples[run] / (slowness ? slowness[run] : 1);
  }
  return vv_contrast_of(self->values, self->result.used[VV_BASE], self->result.used[VV_TEST],
                        self->scratch);
}

static presence *presence_of(builder *self, const vv_method_sample *sample) {
  uint32_t *number = vv_map_at(&self->numbers, (uint64_t)sample->process << 32 | sample->name);
  if (*number == VV_NONE) {
    *number = (uint32_t)self->methods.count;
    vv_vec_push(&self->methods, (presence){.subject = VV_NONE});
  }
  return &self->methods.items[*number];
}

// A name that few runs have cannot be compared, and there may be millions of such names.
static bool is_regular(const vv_comparer *comparer, const presence *method) {
  return 2 * method->runs[VV_BASE] >= comparer->result.used[VV_BASE] ||
         2 * method->runs[VV_TEST] >= comparer->result.used[VV_TEST];
}

static void add_method(vv_comparer *self, presence *method, const vv_method_sample *sample) {
  method->subject = (uint32_t)self->methods.count;
  vv_difference *difference = &self->result.methods.items[method->subject];
  vv_subject subject =
      vv_new_subject(self, difference, "method", vv_compared_name(self, sample->name));
  difference->process = vv_compared_name(self, sample->process);
  difference->is_new = !method->runs[VV_BASE];
  difference->is_vanished = !method->runs[VV_TEST];
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    if (sample->values[measure] != VV_NOT_KNOWN)
      vv_add_samples(self, &difference->changes[measure]);
  }
  vv_vec_push(&self->methods, subject);
}

static void add_sample(vv_comparer *self, presence *method, const vv_method_sample *sample,
                       size_t run) {
  if (method->subject == VV_NONE) add_method(self, method, sample);
  vv_subject *subject = &self->methods.items[method->subject];
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    vv_change *change = &subject->difference->changes[measure];
    if (sample->values[measure] == VV_NOT_KNOWN) {
      change->samples[VV_BASE] = change->samples[VV_TEST] = NULL;
    } else if (change->samples[VV_BASE]) {
      vv_add_time((int64_t *)&change->samples[VV_BASE][run], sample->values[measure]);
    }
  }
  if (sample->waits && !subject->waits) VV_NEW(self, subject->waits, self->used.count);
  if (sample->waits) vv_add_time(&subject->waits[run], sample->waits);
  if (sample->waits > method->longest_wait) subject->longest_wait = sample->longest_wait;
  method->longest_wait = VV_MAX(method->longest_wait, sample->waits);
  subject->difference->on_main_thread |= sample->on_main_thread;
  subject->counts_resumes |= sample->counts_resumes;
}

static void tabulate_methods(void *scratch) {
  builder *self = scratch;
  vv_comparer *comparer = self->comparer;
  for (uint32_t run = 0; run < comparer->used.count; run++) {
    const vv_summary *summary = comparer->used.items[run];
    for (vv_method_cursor at = {.methods = &summary->methods}; vv_next_method(&at);) {
      presence *method = presence_of(self, &at.method);
      method->runs[summary->side] += method->last_run_plus_one != run + 1;
      method->last_run_plus_one = run + 1;
    }
  }
  size_t count = 0;
  VV_EACH (method, &self->methods) count += is_regular(comparer, method);
  VV_NEW(comparer, comparer->result.methods.items, count);
  comparer->result.methods.count = comparer->result.methods.total = count;
  for (size_t run = 0; run < comparer->used.count; run++) {
    for (vv_method_cursor at = {.methods = &comparer->used.items[run]->methods};
         vv_next_method(&at);) {
      presence *method = presence_of(self, &at.method);
      if (is_regular(comparer, method)) add_sample(comparer, method, &at.method, run);
    }
  }
}

static void release(void *scratch) {
  builder *self = scratch;
  vv_map_free(&self->numbers);
  vv_vec_free(&self->methods);
}

static void tabulate_startup(vv_comparer *self) {
  if (self->used.items[0]->startup_ns == VV_NOT_KNOWN) return;
  vv_difference *startup;
  VV_NEW(self, startup, 1);
  self->startup = vv_new_subject(self, startup, "startup", vv_keep_string(self, "(startup)"));
  startup->process = self->result.process;
  startup->measure = VV_MEASURE_WALL;
  int64_t *samples = vv_add_samples(self, &startup->changes[VV_MEASURE_WALL]);
  for (size_t run = 0; run < self->used.count; run++) {
    samples[run] = self->used.items[run]->startup_ns;
  }
  self->result.startup = startup;
}

static void choose_effects(vv_comparer *self) {
  vv_comparison *result = &self->result;
  bool few = VV_MIN(result->used[VV_BASE], result->used[VV_TEST]) < VV_FEWEST_RUNS;
  result->by_thresholds = few;
  for (size_t run = 0; run < result->used[VV_BASE]; run++) {
    const vv_summary *summary = self->used.items[run];
    double total = 0;
    for (vv_method_cursor at = {.methods = &summary->methods}; vv_next_method(&at);) {
      total += (double)at.method.values[VV_MEASURE_SELF];
    }
    self->values[run] = fmax(total, (double)summary->startup_ns);
  }
  double in_proportion = SHARES_OF_RUN[few] * vv_median(self->values, result->used[VV_BASE]);
  result->min_effect_ns = self->options.min_effect_ns != VV_NOT_KNOWN
                              ? self->options.min_effect_ns
                              : (int64_t)fmin((double)MIN_EFFECTS_NS[few], in_proportion);
  result->min_effect_share =
      self->options.min_effect_share >= 0 ? self->options.min_effect_share : MIN_EFFECT_SHARES[few];
}

bool vv_matters(const vv_comparer *self, double base, double delta) {
  double least = fmax((double)self->result.min_effect_ns, self->result.min_effect_share * base);
  return fabs(delta) >= fmax(least - 0.5, 1);
}

void vv_tabulate(vv_comparer *self) {
  VV_NEW(self, self->values, self->used.count);
  VV_NEW(self, self->scratch, 2 * self->used.count);
  choose_effects(self);
  vv_with_scratch(&(builder){.comparer = self}, tabulate_methods, release);
  tabulate_startup(self);
}
