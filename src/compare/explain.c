// Says what a method's change consists of: more calls, CPU time or waiting.
#include "compare/comparer.h"
#include "compare/wording.h"

// A new method has only moved time if its caller and vanished siblings gave up this much of it.
static const double MOVED_SHARE = 0.9;

static const char *wait_words(vv_mark mark) {
  switch (mark) {
    case VV_MARK_BINDER_CALL:
      return "in binder calls";
    case VV_MARK_SLEEP:
      return "in Thread.sleep";
    case VV_MARK_WAIT:
      return "in Object.wait";
    case VV_MARK_JOIN:
      return "in Thread.join";
    case VV_MARK_PARK:
      return "parked";
    default:
      return "for a lock";
  }
}

static double calls_in(vv_comparer *self, const vv_difference *method, vv_side side) {
  const int64_t *samples = method->changes[VV_MEASURE_CALLS].samples[VV_BASE];
  vv_contrast calls = vv_contrast_samples(self, samples, NULL);
  return side == VV_BASE ? calls.base.mean : calls.test.mean;
}

// Work that competes for a CPU also waits for one, and more work waits longer.
static bool is_stretched_work(const vv_comparer *self, const vv_difference *method, double delta) {
  const vv_change *cpu = &method->changes[VV_MEASURE_SELF_CPU];
  double stretch = (double)method->changes[VV_MEASURE_SELF].base / (double)VV_MAX(cpu->base, 1);
  return vv_matters(self, (double)cpu->base, (double)cpu->delta) &&
         (double)cpu->delta * stretch / delta >= 0.5;
}

// Writes the text and returns the cause.
static const char *say_cause(vv_comparer *self, vv_subject *subject) {
  const vv_difference *method = subject->difference;
  const vv_change *own = &method->changes[VV_MEASURE_SELF],
                  *calls = &method->changes[VV_MEASURE_CALLS];
  int64_t cpu = method->changes[VV_MEASURE_SELF_CPU].delta;
  double delta = (double)method->changes[method->measure].delta;
  const char *more = delta > 0 ? "more" : "less";
  if (method->measure != VV_MEASURE_SELF && method->measure != VV_MEASURE_SELF_CPU) {
    if ((double)own->delta / delta < 0.5) {
      vv_say(&self->text, "{text} time in what it calls", more);
      return "callees";
    }
    delta = (double)own->delta;
  }
  double base_calls = calls_in(self, method, VV_BASE);
  double by_calls = (calls_in(self, method, VV_TEST) / base_calls - 1) * (double)own->base;
  if (base_calls && calls->delta && by_calls / delta >= 0.5) {
    vv_say(&self->text, "{text} {text}: {count} to {count}", delta > 0 ? "more" : "fewer",
           subject->counts_resumes ? "resumes" : "calls", calls->base, calls->test);
    return "calls";
  }
  vv_contrast waits =
      subject->waits ? vv_contrast_samples(self, subject->waits, NULL) : (vv_contrast){0};
  if ((waits.test.mean - waits.base.mean) / delta >= 0.5) {
    vv_say(&self->text, "{text} time waiting {text}", more, wait_words(subject->longest_wait));
    subject->waits_for_others =
        subject->longest_wait != VV_MARK_SLEEP && subject->longest_wait != VV_MARK_BINDER_CALL;
    return "waiting";
  }
  if (cpu == VV_NOT_KNOWN) {
    vv_say(&self->text, "{text} time in each call", more);
    return NULL;
  }
  bool is_cpu = (double)cpu / delta >= 0.5;
  if (!is_cpu && is_stretched_work(self, method, delta)) {
    vv_say(&self->text, "{text} CPU time (", more);
    vv_say_signed_time(&self->text, cpu);
    vv_say(&self->text, "), and waiting in proportion, as on a busy machine");
    return "cpu";
  }
  vv_say(&self->text, is_cpu ? "{text} CPU time" : "{text} time waiting, off the CPU", more);
  return is_cpu ? "cpu" : "waiting";
}

static void explain(vv_comparer *self, vv_subject *subject) {
  vv_difference *method = subject->difference;
  const char *cause = NULL;
  if (method->trend == VV_MOVED) {
    vv_say(&self->text, "new, with time that moved from its caller or a vanished method");
  } else if (subject->stopped_ending) {
    vv_say(&self->text, "it never ends, so its time is only that until the trace did");
  } else if (method->is_vanished) {
    vv_say(&self->text, "no longer called");
  } else if (method->is_new) {
    vv_say(&self->text, "new: {count} call{s}", method->changes[VV_MEASURE_CALLS].test);
    cause = "new";
  } else if ((method->trend != VV_UNCHANGED || method->over_budget) &&
             method->changes[method->measure].delta) {
    cause = say_cause(self, subject);
  } else {
    return;
  }
  if (subject->example) vv_say(&self->text, "; one of them is {slice}", subject->example);
  method->text = vv_keep_text(self);
  method->cause = cause ? vv_keep_string(self, cause) : NULL;
}

void vv_explain(vv_comparer *self) {
  VV_EACH (subject, &self->methods) explain(self, subject);
}

typedef struct {
  double gained, released;
} ledger;

static ledger *ledger_of(vv_comparer *self, ledger *ledgers, const char *name) {
  return &ledgers[vv_strings_find(&self->strings, vv_pooled_text(name))];
}

// Renaming a method, or extracting one, makes nothing slower.
void vv_find_moved_time(vv_comparer *self) {
  ledger *by_caller;
  VV_NEW(self, by_caller, self->strings.count);
  VV_EACH (method, &self->result.methods) {
    const vv_change *own = &method->changes[VV_MEASURE_SELF];
    if (method->trend == VV_FASTER && !method->is_vanished) {
      ledger_of(self, by_caller, method->name)->released -= (double)own->delta;
    }
    if (!method->path.count) continue;
    ledger *caller = ledger_of(self, by_caller, *vv_vec_last(&method->path));
    if (method->is_new) caller->gained += (double)own->delta;
    if (method->is_vanished) caller->released -= (double)own->delta;
  }
  VV_EACH (method, &self->result.methods) {
    if (!method->is_new || !method->path.count || method->trend == VV_UNCHANGED) continue;
    const ledger *caller = ledger_of(self, by_caller, *vv_vec_last(&method->path));
    if (caller->released >= MOVED_SHARE * caller->gained) method->trend = VV_MOVED;
  }
}
