// Lines up the used runs: for each method and measure, a sample from each run.
#include <math.h>

#include "analysis/analyzer.h"
#include "compare/comparer.h"

// The defaults, with statistics and by thresholds. A short run lowers the time; see choose_effects.
static const int64_t MIN_EFFECTS_NS[] = {1000000, 5000000};
static const double MIN_EFFECT_SHARES[] = {0.05, 0.2}, SHARES_OF_RUN[] = {0.01, 0.05};

// In how many runs of each side something occurs.
typedef struct {
  uint32_t runs[VV_SIDE_COUNT], last_run_plus_one;
} occurrence;

typedef struct {
  occurrence finished, open;
  uint32_t subject;  // or VV_NONE
  int64_t longest_wait, longest_example;
} presence;

typedef struct {
  vv_comparer *comparer;
  vv_map numbers;  // by process and name
  VV_VEC(presence) methods;
  vv_string varying;  // the name that stands for all those which few runs have
} builder;

typedef void sample_visitor(builder *self, const vv_method_sample *sample, uint32_t run);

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

static void note_run(const builder *self, occurrence *seen, uint32_t run) {
  seen->runs[self->comparer->used.items[run]->side] += seen->last_run_plus_one != run + 1;
  seen->last_run_plus_one = run + 1;
}

static bool is_usual_on(const builder *self, const occurrence *seen, vv_side side) {
  return 2 * seen->runs[side] >= self->comparer->result.used[side];
}

static bool is_regular(const builder *self, const occurrence *seen) {
  return is_usual_on(self, seen, VV_BASE) || is_usual_on(self, seen, VV_TEST);
}

static void add_method(vv_comparer *self, presence *method, const vv_method_sample *sample) {
  method->subject = (uint32_t)self->methods.count;
  vv_difference *difference = vv_arena_alloc(&self->arena, sizeof *difference);
  vv_subject subject =
      vv_new_subject(self, difference, "method", vv_compared_name(self, sample->name));
  difference->process = vv_compared_name(self, sample->process);
  difference->is_new = difference->is_vanished = true;
  for (vv_measure measure = 0; measure < VV_MEASURE_COUNT; measure++) {
    if (sample->values[measure] != VV_NOT_KNOWN)
      vv_add_samples(self, &difference->changes[measure]);
  }
  vv_vec_push(&self->methods, subject);
}

static vv_subject *add_sample(vv_comparer *self, presence *method, const vv_method_sample *sample,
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
  subject->difference->is_new &= self->used.items[run]->side == VV_TEST;
  subject->difference->is_vanished &= self->used.items[run]->side == VV_BASE;
  return subject;
}

static void count_finished(builder *self, const vv_method_sample *sample, uint32_t run) {
  note_run(self, &presence_of(self, sample)->finished, run);
}

static void count_open(builder *self, const vv_method_sample *sample, uint32_t run) {
  note_run(self, &presence_of(self, sample)->open, run);
}

// A name that few runs have, such as one with an id in it, cannot be compared alone. Such calls may
// be inside each other, so together they have only their self time.
static void add_to_varying(builder *self, vv_method_sample sample, uint32_t run) {
  const char *name = vv_compared_name(self->comparer, sample.name);
  int64_t own = sample.values[VV_MEASURE_WALL] = sample.values[VV_MEASURE_SELF];
  sample.values[VV_MEASURE_CPU] = sample.values[VV_MEASURE_SELF_CPU];
  sample.name = self->varying;
  presence *all = presence_of(self, &sample);
  vv_subject *subject = add_sample(self->comparer, all, &sample, run);
  if (own >= all->longest_example) subject->example = name;
  all->longest_example = VV_MAX(all->longest_example, own);
}

static void add_finished(builder *self, const vv_method_sample *sample, uint32_t run) {
  presence *method = presence_of(self, sample);
  if (is_regular(self, &method->finished)) {
    add_sample(self->comparer, method, sample, run);
  } else {
    add_to_varying(self, *sample, run);
  }
}

// What is left open on both sides is a loop. So is a call that no run finishes, if it is in the
// background or goes on making calls.
static bool is_loop(const builder *self, const presence *method, const vv_method_sample *open) {
  if (method->open.runs[VV_BASE] && method->open.runs[VV_TEST]) return true;
  if (is_regular(self, &method->finished)) return false;
  return !open->on_main_thread || !is_regular(self, &method->open) ||
         open->values[VV_MEASURE_SELF] < open->values[VV_MEASURE_WALL] / 2;
}

// After a loss, a call may only lack its end. And any trace may end inside one of many calls, so
// only one that outlasts the others of its run is stuck.
static void add_open(builder *self, const vv_method_sample *sample, uint32_t run) {
  presence *method = presence_of(self, sample);
  if (is_loop(self, method, sample) || self->comparer->used.items[run]->has_loss) return;
  vv_subject *subject = add_sample(self->comparer, method, sample, run);
  int64_t all_calls = subject->difference->changes[VV_MEASURE_WALL].samples[VV_BASE][run];
  subject->stopped_ending |=
      is_usual_on(self, &method->open, VV_TEST) && sample->values[VV_MEASURE_WALL] >= all_calls / 2;
}

static void visit_samples(builder *self, sample_visitor *finished, sample_visitor *open) {
  for (uint32_t run = 0; run < self->comparer->used.count; run++) {
    const vv_summary *summary = self->comparer->used.items[run];
    for (vv_method_cursor at = {.methods = &summary->methods}; vv_next_method(&at);) {
      finished(self, &at.method, run);
    }
    for (vv_method_cursor at = {.methods = &summary->open_calls}; vv_next_method(&at);) {
      open(self, &at.method, run);
    }
  }
}

static void tabulate_methods(void *scratch) {
  builder *self = scratch;
  self->varying = vv_strings_intern(&self->comparer->strings, vv_text_of("(names that vary)"));
  visit_samples(self, count_finished, count_open);
  visit_samples(self, add_finished, add_open);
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
