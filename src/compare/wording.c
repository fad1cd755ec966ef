#include "compare/wording.h"

#include <math.h>

enum { PATH_HEAD = 2, PATH_TAIL = 4 };

const char *vv_measure_name(vv_measure measure) {
  return (const char *const[]){"self", "self_cpu", "wall", "cpu", "calls"}[measure];
}

const char *vv_measure_words(vv_measure measure) {
  return (const char *const[]){"self time", "self CPU time", "wall time", "CPU time",
                               "calls"}[measure];
}

const char *vv_verdict_name(vv_verdict verdict) {
  return (const char *const[]){"no_regression", "regression", "no_evidence"}[verdict];
}

const char *vv_trend_name(vv_trend trend) {
  return (const char *const[]){"unchanged", "slower", "faster", "maybe_slower", "moved"}[trend];
}

void vv_say_signed_time(vv_buffer *out, int64_t time) {
  vv_say(out, time > 0 ? "+{time}" : "{time}", time);
}

void vv_say_growth(vv_buffer *out, const vv_change *change) {
  if (change->base <= 0) {
    vv_say(out, change->test > 0 ? "new" : "-");
    return;
  }
  double percent = 100 * (double)change->delta / (double)change->base;
  vv_buffer_printf(out, fabs(percent) < 9.95 ? "%+.1f%%" : "%+.0f%%", percent);
}

void vv_say_interval(vv_buffer *out, const vv_change *change) {
  vv_say_signed_time(out, change->low);
  if (change->low == VV_NOT_KNOWN) return;
  vv_say(out, " to ");
  vv_say_signed_time(out, change->high);
}

// "20.0 ms to 25.0 ms (+5.0 ms, +25%)"
static void say_change(vv_buffer *out, const vv_change *change) {
  vv_say(out, "{time} to {time} (", change->base, change->test);
  vv_say_signed_time(out, change->delta);
  vv_say(out, ", ");
  vv_say_growth(out, change);
  vv_say(out, ")");
}

void vv_say_difference(vv_buffer *out, const vv_difference *difference) {
  const vv_change *change = vv_deciding_change(difference);
  if (!strcmp(difference->kind, "method")) {
    vv_say(out, "{text} ", vv_measure_words(difference->measure));
  }
  say_change(out, change);
  if (change->low != VV_NOT_KNOWN) {
    vv_say(out, ", 95% interval ");
    vv_say_interval(out, change);
  }
  if (difference->text) vv_say(out, "; {text}", difference->text);
  if (difference->over_budget) vv_say(out, "; over budget");
}

void vv_say_path(vv_buffer *out, const vv_difference *difference) {
  size_t count = difference->path.count;
  for (size_t i = 0; i < count; i++) {
    if (i == PATH_HEAD && count > PATH_HEAD + PATH_TAIL + 1) {
      vv_say(out, "({count} more) > ", (int64_t)(count - PATH_HEAD - PATH_TAIL));
      i = count - PATH_TAIL;
    }
    vv_say(out, "{name} > ", difference->path.items[i]);
  }
  vv_say(out, "{name}", difference->name);
}

void vv_say_scope(vv_buffer *out, const vv_comparison *comparison) {
  vv_say(out, "{count} base and {count} test run{s}", (int64_t)comparison->used[VV_BASE],
         (int64_t)comparison->used[VV_TEST]);
  if (comparison->process) vv_say(out, " of {name}", comparison->process);
  if (comparison->start_type) vv_say(out, ", {text} starts", comparison->start_type);
  vv_say(out, "; {count} method{s}. A change counts from {time} and ",
         (int64_t)comparison->methods.count, comparison->min_effect_ns);
  vv_buffer_printf(out, "%g%%.", 100 * comparison->min_effect_share);
}
