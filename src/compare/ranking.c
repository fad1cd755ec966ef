// Puts the methods in order, and into the lists that reports show.
#include "analysis/analyzer.h"
#include "compare/comparer.h"

// A machine can be this much slower for a while, unless the sides took turns on it.
static const double LARGEST_DRIFT = 0.25;
// Increases within this share of each other may be one delay, seen from two threads.
static const double SAME_DELAY = 0.3;

static int compare_by_self_time(const void *left, const void *right) {
  const vv_difference *a = ((const vv_subject *)left)->difference;
  const vv_difference *b = ((const vv_subject *)right)->difference;
  int order = VV_COMPARE(b->changes[VV_MEASURE_SELF].delta, a->changes[VV_MEASURE_SELF].delta);
  if (!order) order = vv_compare_names(a->name, b->name);
  return order ? order : vv_compare_names(a->process, b->process);
}

void vv_sort_methods(vv_comparer *self) {
  vv_difference *sorted;
  VV_NEW(self, sorted, self->methods.count);
  vv_vec_sort(&self->methods, compare_by_self_time);
  for (size_t i = 0; i < self->methods.count; i++) {
    sorted[i] = *self->methods.items[i].difference;
    self->methods.items[i].difference = &sorted[i];
  }
  self->result.methods.items = sorted;
  self->result.methods.count = self->result.methods.total = self->methods.count;
}

// A caller that is listed for its wall time ranks by its own part of that, so after the culprit.
static int64_t own_increase(const vv_subject *subject) {
  const vv_difference *method = subject->difference;
  bool by_cpu = method->measure == VV_MEASURE_SELF_CPU;
  return method->changes[by_cpu ? VV_MEASURE_SELF_CPU : VV_MEASURE_SELF].delta;
}

static int compare_regressions(const void *left, const void *right) {
  const vv_subject *a = *(const vv_subject *const *)left, *b = *(const vv_subject *const *)right;
  int order = VV_COMPARE(own_increase(b), own_increase(a));
  return order ? order : VV_COMPARE(a, b);
}

static bool nearly_matches(const vv_subject *later, const vv_subject *earlier, vv_measure measure) {
  int64_t delta = earlier->difference->changes[measure].delta;
  return delta > 0 &&
         (double)later->difference->changes[measure].delta >= (1 - SAME_DELAY) * (double)delta;
}

// A thread that waits for the culprit, or keeps busy until it is done, is delayed just as much.
static bool is_likelier_culprit(const vv_subject *later, const vv_subject *earlier) {
  if (later->difference->on_main_thread && earlier->difference->on_main_thread) return false;
  if (!nearly_matches(later, earlier, VV_MEASURE_SELF) &&
      !nearly_matches(later, earlier, VV_MEASURE_SELF_CPU)) {
    return false;
  }
  if (later->waits_for_others != earlier->waits_for_others) return earlier->waits_for_others;
  return earlier->spans_the_run && !later->spans_the_run;
}

static void add(vv_difference_list *list, const vv_difference *difference) {
  list->items[list->count++] = difference;
  list->total++;
}

static bool is_regression(const vv_subject *subject) {
  const vv_difference *difference = subject->difference;
  return difference &&
         (difference->over_budget || (difference->trend == VV_SLOWER && !subject->is_accepted));
}

static void mark_spanning(vv_comparer *self) {
  int64_t longest = 0;
  VV_EACH (method, &self->result.methods) {
    if (method->on_main_thread) longest = VV_MAX(longest, method->changes[VV_MEASURE_WALL].base);
  }
  VV_EACH (subject, &self->methods) {
    subject->spans_the_run = longest && !subject->difference->on_main_thread &&
                             subject->difference->changes[VV_MEASURE_SELF].base > longest / 4 * 3;
  }
}

static void list_slower_methods(vv_comparer *self) {
  const vv_subject **slower;
  size_t count = 0;
  VV_NEW(self, slower, self->methods.count);
  mark_spanning(self);
  VV_EACH (subject, &self->methods) {
    if (is_regression(subject)) slower[count++] = subject;
  }
  qsort(slower, count, sizeof *slower, compare_regressions);
  for (size_t next = 1; next < count; next++) {
    for (size_t at = next; at && is_likelier_culprit(slower[at], slower[at - 1]); at--) {
      const vv_subject *displaced = slower[at - 1];
      slower[at - 1] = slower[at];
      slower[at] = displaced;
    }
  }
  for (size_t i = 0; i < count; i++) add(&self->result.regressions, slower[i]->difference);
}

static void list_whole_run(vv_comparer *self) {
  vv_comparison *result = &self->result;
  const vv_difference *shift = self->shift.difference, *startup = self->startup.difference;
  if (shift && shift->trend != VV_UNCHANGED) result->shift = shift;
  if (shift && shift->trend == VV_SLOWER) {
    const vv_change *time = &shift->changes[VV_MEASURE_WALL];
    if (self->options.interleaved || (double)time->delta > LARGEST_DRIFT * (double)time->base) {
      add(&result->regressions, shift);
    }
  }
  if (is_regression(&self->startup) && (startup->over_budget || !result->regressions.count)) {
    add(&result->regressions, startup);
  }
  if (startup && startup->trend == VV_MAYBE_SLOWER) add(&result->suspects, startup);
}

void vv_rank(vv_comparer *self) {
  vv_comparison *result = &self->result;
  vv_difference_list *lists[] = {&result->regressions, &result->suspects, &result->improvements,
                                 &result->new_methods, &result->vanished_methods};
  for (size_t i = 0; i < VV_LENGTH(lists); i++)
    VV_NEW(self, lists[i]->items, self->methods.count + 2);
  list_slower_methods(self);
  for (size_t i = 0; i < self->methods.count; i++) {
    const vv_subject *subject = &self->methods.items[i];
    const vv_difference *rising = subject->difference;
    const vv_difference *falling = &result->methods.items[self->methods.count - 1 - i];
    if (rising->trend == VV_MAYBE_SLOWER && !rising->over_budget && !subject->is_accepted) {
      add(&result->suspects, rising);
    }
    if (rising->is_new) add(&result->new_methods, rising);
    if (falling->trend == VV_FASTER) add(&result->improvements, falling);
    if (falling->is_vanished) add(&result->vanished_methods, falling);
  }
  list_whole_run(self);
}
