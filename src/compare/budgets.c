// Holds methods and the startup to the limits that the user set.
#include <math.h>

#include "compare/comparer.h"
#include "compare/wording.h"

static bool matches(const char *pattern, vv_text name) {
  const char *after_star = NULL;
  for (size_t at = 0, retry = 0; at < name.size;) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = at;
    } else if (*pattern && *pattern == name.data[at]) {
      pattern++;
      at++;
    } else if (after_star) {
      pattern = after_star;
      at = ++retry;
    } else {
      return false;
    }
  }
  return !pattern[strspn(pattern, "*")];
}

static bool applies(const vv_budget *budget, const vv_subject *subject) {
  const vv_difference *difference = subject->difference;
  return difference && difference->changes[budget->measure].samples[VV_BASE] &&
         (!budget->method || matches(budget->method, vv_pooled_text(difference->name)));
}

// A limit in nanoseconds is on what was measured, whatever the machine's speed.
static int64_t measured(vv_comparer *self, const vv_change *change) {
  size_t count = self->result.used[VV_TEST];
  for (size_t run = 0; run < count; run++) {
    self->values[run] = (double)VV_MIN(change->samples[VV_TEST][run], VV_MAX_TIME);
  }
  return llround(vv_median(self->values, count));
}

// In nanoseconds, or VV_NOT_KNOWN.
static int64_t allowance(const vv_budget *budget, const vv_change *change) {
  if (budget->max_increase_share < 0) return budget->max_increase_ns;
  double by_share = fmin(budget->max_increase_share * (double)change->base, (double)VV_MAX_TIME);
  return VV_MAX(llround(by_share), budget->max_increase_ns);
}

typedef struct {
  const vv_subject *subject;
  bool is_exceeded, is_about_increase;
  int64_t value, limit;
} standing;

static bool is_worse(const standing *a, const standing *b) {
  if (!a->subject || !b->subject) return a->subject != NULL;
  if (a->is_exceeded != b->is_exceeded) return a->is_exceeded;
  return (double)a->value - (double)a->limit > (double)b->value - (double)b->limit;
}

// An increase must be over its allowance and beyond chance; one within it is accepted.
static standing hold_to(vv_comparer *self, const vv_budget *budget, vv_subject *subject,
                        double rate) {
  vv_difference *difference = subject->difference;
  const vv_change *change = &difference->changes[budget->measure];
  standing worst = {0};
  if (budget->max_ns != VV_NOT_KNOWN) {
    int64_t value = measured(self, change);
    worst = (standing){subject, value > budget->max_ns, false, value, budget->max_ns};
  }
  int64_t allowed = allowance(budget, change);
  if (allowed != VV_NOT_KNOWN) {
    bool is_over = change->delta > allowed, is_real = subject->chances[budget->measure] <= rate;
    standing increase = {subject, is_over && is_real, true, change->delta, allowed};
    subject->is_accepted |= !is_over;
    if (is_worse(&increase, &worst)) worst = increase;
  }
  if (worst.is_exceeded && difference->trend != VV_SLOWER) difference->measure = budget->measure;
  difference->over_budget |= worst.is_exceeded;
  return worst;
}

static void say_standing(vv_buffer *out, const vv_budget *budget, const standing *worst) {
  const char *measure = vv_measure_words(budget->measure);
  if (!worst->subject) {
    vv_say(out, budget->method ? "No method {name} has a known {text}." : "There is no startup.",
           budget->method, measure);
    return;
  }
  vv_say(out, budget->method ? "{name}: {text} " : "Startup time ",
         worst->subject->difference->name, measure);
  const char *verb = !worst->is_about_increase ? "is" : worst->value < 0 ? "fell by" : "rose by";
  vv_say(out, "{text} {time}, {text} the budget of {text}{time}{text}.", verb,
         (int64_t)llabs(worst->value), worst->value > worst->limit ? "over" : "within",
         worst->is_about_increase ? "+" : "", worst->limit,
         worst->value > worst->limit && !worst->is_exceeded ? ", perhaps by chance" : "");
}

static vv_budget_result check(vv_comparer *self, vv_budget budget) {
  vv_subject *subjects = budget.method ? self->methods.items : &self->startup;
  size_t count = budget.method ? self->methods.count : 1, matched = 0;
  if (budget.method) budget.method = vv_keep_string(self, budget.method);
  for (size_t i = 0; i < count; i++) matched += applies(&budget, &subjects[i]);
  double rate = VV_FALSE_ALARM_RATE / (double)(VV_MAX(matched, 1) * self->options.budget_count);
  standing worst = {0};
  for (size_t i = 0; i < count; i++) {
    if (!applies(&budget, &subjects[i])) continue;
    standing next = hold_to(self, &budget, &subjects[i], rate);
    if (is_worse(&next, &worst)) worst = next;
  }
  say_standing(&self->text, &budget, &worst);
  return (vv_budget_result){budget, worst.subject ? worst.subject->difference : NULL,
                            worst.is_exceeded, vv_keep_text(self)};
}

void vv_check_budgets(vv_comparer *self) {
  size_t count = self->result.budgets.count = self->result.budgets.total =
      self->options.budget_count;
  VV_NEW(self, self->result.budgets.items, count);
  for (size_t i = 0; i < count; i++) {
    self->result.budgets.items[i] = check(self, self->options.budgets[i]);
  }
}
