// The verdict, its headline, and the notes on how far it can be trusted.
#include <math.h>

#include "compare/comparer.h"
#include "compare/wording.h"

enum { RUNS_NAMED = 3, FEWEST_VANISHED = 4, ENOUGH_RUNS = 6 };

static void add_note(vv_comparer *self) { vv_vec_push(&self->notes, vv_keep_text(self)); }

static void note_runs(vv_comparer *self, vv_side side) {
  int64_t left_out = 0, lossy = 0;
  const vv_run *first_lossy = NULL;
  VV_EACH (run, &self->result.runs[side]) {
    if (run->left_out && left_out++ < RUNS_NAMED) {
      vv_say(&self->text, "Left out {name}: {text}", run->path, run->text);
      add_note(self);
    } else if (!run->left_out && run->text && !lossy++) {
      first_lossy = run;
    }
  }
  if (left_out > RUNS_NAMED) {
    vv_say(&self->text, "Left out {count} more {text} run{s}.", left_out - RUNS_NAMED,
           vv_side_name(side));
    add_note(self);
  }
  if (!lossy) return;
  vv_say(&self->text, "{count} {text} run{s} lost some data, as {name} did: {text}", lossy,
         vv_side_name(side), first_lossy->path, first_lossy->text);
  add_note(self);
}

static void note_strength(vv_comparer *self) {
  const vv_comparison *result = &self->result;
  if (result->by_thresholds) {
    vv_say(&self->text,
           "This is weak evidence: with fewer than 3 runs on a side, noise cannot be measured, so "
           "changes are only held against thresholds. Record 10 runs a side, taking turns.");
    add_note(self);
    return;
  }
  if (result->verdict != VV_NO_REGRESSION) return;
  // The longer methods' margins say what this comparison could have hidden.
  double *margins;
  size_t count = 0;
  VV_NEW(self, margins, result->methods.count);
  VV_EACH (method, &result->methods) {
    const vv_change *own = &method->changes[VV_MEASURE_SELF];
    if (own->base < VV_MAX(result->min_effect_ns, 1)) continue;
    margins[count++] = (double)(own->high - own->delta) / (double)own->base;
  }
  if (!count) return;
  double margin = vv_median(margins, count);
  vv_say(&self->text, "A typical method's change is known to within {share}.",
         (int64_t)ceil(fmin(margin, 1000) * 1e6), INT64_C(1000000));
  if (margin > result->min_effect_share || result->suspects.count ||
      VV_MIN(result->used[VV_BASE], result->used[VV_TEST]) < ENOUGH_RUNS) {
    vv_say(&self->text, " More runs, or a quieter machine, would show smaller regressions.");
  }
  add_note(self);
}

static void note_limits(vv_comparer *self) {
  bool has_cpu = false, has_more = false, is_unexplained = false;
  VV_EACH (method, &self->result.methods) has_cpu |= method->changes[VV_MEASURE_CPU].test > 0;
  VV_EACH (summary, &self->used) has_more |= (*summary)->has_more_methods;
  VV_EACH (found, &self->result.regressions) is_unexplained |= !(*found)->cause;
  if (is_unexplained && !has_cpu) {
    vv_say(&self->text,
           "Without scheduling data in every run, CPU time cannot be told from waiting.");
    add_note(self);
  }
  if (has_more) {
    vv_say(&self->text, "Only the {count} longest methods of a run are compared.",
           (int64_t)VV_MOST_METHODS);
    add_note(self);
  }
  if (self->repeated_files) {
    vv_say(&self->text, "A file counts once on a side; {count} repeat{s} did not.",
           (int64_t)self->repeated_files);
    add_note(self);
  }
}

static void publish(vv_comparer *self, vv_verdict verdict) {
  vv_comparison *result = &self->result;
  result->verdict = verdict;
  result->headline = vv_keep_text(self);
  self->notes.count = 0;
  if (self->used.count) note_strength(self);
  note_runs(self, VV_BASE);
  note_runs(self, VV_TEST);
  note_limits(self);
  result->notes.items = self->notes.items;
  result->notes.count = result->notes.total = self->notes.count;
}

static void describe_shift(vv_comparer *self) {
  vv_difference *shift = self->shift.difference;
  if (!self->result.shift) return;
  bool counts = false;
  VV_EACH (found, &self->result.regressions) counts |= *found == shift;
  vv_say(&self->text, "nearly all methods changed alike");
  if (shift->trend == VV_MAYBE_SLOWER) {
    vv_say(&self->text, ", perhaps by chance");
  } else if (!counts && !self->options.interleaved) {
    vv_say(&self->text,
           ", which the machine alone can cause; to be sure, record the sides in turns");
  }
  shift->text = vv_keep_text(self);
}

static void say_regression(vv_comparer *self) {
  const vv_comparison *result = &self->result;
  const vv_difference *worst = result->regressions.items[0];
  const vv_change *change = vv_deciding_change(worst);
  vv_buffer *out = &self->text;
  vv_say(out, result->by_thresholds ? "Regression, on weak evidence: " : "Regression: ");
  vv_say(out,
         worst == result->startup ? "the startup"
         : worst == result->shift ? "the whole run"
                                  : "{name}",
         worst->name);
  if (worst->trend != VV_SLOWER) {
    vv_say(out, " is over its budget");
  } else if (worst->is_new) {
    vv_say(out, " is new and takes {time}", change->test);
  } else {
    vv_say(out, " is {time} slower (", change->delta);
    vv_say_growth(out, change);
    vv_say(out, ")");
  }
  int64_t others = (int64_t)result->regressions.count - 1;
  vv_say(out, others ? ", with {count} other regression{s}." : ".", others);
}

// Finding nothing proves nothing if most of the evidence is missing.
static bool say_gap(vv_comparer *self) {
  const vv_comparison *result = &self->result;
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    int64_t failed = 0, used = (int64_t)result->used[side];
    VV_EACH (summary, &self->summaries) {
      const char *reason = summary->run.left_out;
      bool is_stray = reason && !summary->was_named && !strcmp(reason, "unreadable");
      bool lacks_startup = result->start_type && !summary->run.start_type;
      failed += summary->side == side && !is_stray && (reason || lacks_startup);
    }
    if (failed <= used) continue;
    vv_say(&self->text, "No evidence: only {count} of {count} {text} runs could be used.", used,
           used + failed, vv_side_name(side));
    return true;
  }
  double time = 0, vanished_time = 0;
  size_t count = 0, vanished = result->vanished_methods.count;
  VV_EACH (method, &result->methods) {
    count += !method->is_new;
    time += (double)method->changes[VV_MEASURE_SELF].base;
    if (method->is_vanished) vanished_time += (double)method->changes[VV_MEASURE_SELF].base;
  }
  if (vanished >= FEWEST_VANISHED && 2 * vanished > count && 2 * vanished_time > time) {
    vv_say(&self->text,
           "No evidence: {count} of the base's {count} methods are missing from the test runs. Did "
           "the app stop early, or is it not instrumented?",
           (int64_t)vanished, (int64_t)count);
    return true;
  }
  VV_EACH (budget, &result->budgets) {
    if (budget->subject) continue;
    vv_say(&self->text, "No evidence: a budget could not be checked. {text}", budget->text);
    return true;
  }
  return false;
}

static void say_no_regression(vv_comparer *self) {
  const vv_comparison *result = &self->result;
  vv_buffer *out = &self->text;
  vv_say(out, result->by_thresholds ? "No regression, on weak evidence" : "No regression");
  if (result->shift && result->shift->trend == VV_SLOWER) {
    vv_say(out, ", but the whole run shifted by ");
    vv_say_growth(out, vv_deciding_change(result->shift));
  } else if (result->suspects.count) {
    vv_say(out, " is proven, but {name} may be slower", result->suspects.items[0]->name);
  } else if (result->improvements.count) {
    vv_say(out, ", and {count} improvement{s}", (int64_t)result->improvements.count);
  }
  vv_say(out, ".");
}

void vv_conclude(vv_comparer *self) {
  describe_shift(self);
  if (self->result.regressions.count) {
    say_regression(self);
    publish(self, VV_REGRESSION);
  } else if (say_gap(self)) {
    publish(self, VV_NO_EVIDENCE);
  } else {
    say_no_regression(self);
    publish(self, VV_NO_REGRESSION);
  }
}

void vv_conclude_without_runs(vv_comparer *self) {
  const vv_summary *usable[VV_SIDE_COUNT] = {0};
  VV_EACH (summary, &self->summaries) {
    if (!summary->run.left_out && !usable[summary->side]) usable[summary->side] = summary;
  }
  vv_side side = usable[VV_BASE] ? VV_TEST : VV_BASE;
  if (usable[side]) {
    const char *base = usable[VV_BASE]->run.start_type, *test = usable[VV_TEST]->run.start_type;
    vv_say(&self->text,
           "No evidence: the base runs have {text} starts and the test runs {text} starts; start "
           "types are never mixed.",
           base ? base : "no", test ? test : "no");
  } else if (self->result.runs[side].count) {
    const vv_run *first = self->result.runs[side].items;
    vv_say(&self->text, "No evidence: no {text} run can be used. {name}: {text}",
           vv_side_name(side), first->path, first->text);
  } else {
    vv_say(&self->text, "No evidence: there are no {text} traces.", vv_side_name(side));
  }
  publish(self, VV_NO_EVIDENCE);
}
