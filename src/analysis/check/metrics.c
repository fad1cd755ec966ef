// The dictionary's metrics, and the time from end to end of what is complete.
#include <math.h>

#include "analysis/check/result.h"

static int by_key_and_value(const void *left, const void *right) {
  const vv_sample *a = left, *b = right;
  return a->key != b->key ? VV_COMPARE(a->key, b->key) : VV_COMPARE(a->value, b->value);
}

// Percentiles are by nearest rank, so each is a value that occurred.
static vv_summary summarize(const vv_sample *sorted, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += sorted[i].value;
  return (vv_summary){count,
                      {
                          [VV_MEAN] = sum / (double)count,
                          [VV_LEAST] = sorted[0].value,
                          [VV_MEDIAN] = sorted[(count - 1) / 2].value,
                          [VV_P95] = sorted[(count * 95 + 99) / 100 - 1].value,
                          [VV_MOST] = sorted[count - 1].value,
                          [VV_SUM] = sum,
                      }};
}

void vv_summarize_samples(vv_check_result *self,
                          void (*take)(vv_check_result *self, int64_t key, vv_summary summary)) {
  vv_vec_sort(&self->samples, by_key_and_value);
  const vv_sample *samples = self->samples.items;
  for (size_t first = 0, end; first < self->samples.count; first = end) {
    for (end = first; end < self->samples.count && samples[end].key == samples[first].key;) end++;
    take(self, samples[first].key, summarize(samples + first, end - first));
  }
  self->samples.count = 0;
}

// NAN if the event has none. Durations are in milliseconds.
static double value_of(const vv_check_result *self, const vv_phase_metric *metric, uint32_t slice) {
  int64_t dur = self->trace->slices.dur[slice];
  if (!metric->of) return dur == VV_UNFINISHED ? NAN : (double)dur / 1e6;
  const vv_arg *arg =
      vv_phase_argument_of(self, slice, vv_find_argument(self->options.dictionary, metric->of));
  if (!arg || arg->type == VV_ARG_STRING || arg->type == VV_ARG_JSON) return NAN;
  return vv_arg_number(arg);
}

static void take_metric(vv_check_result *self, int64_t metric, vv_summary summary) {
  self->metrics.items[metric] = summary;
}

static void take_end_to_end(vv_check_result *self, int64_t scope, vv_summary summary) {
  self->scopes.items[scope].end_to_end_ns = summary;
}

void vv_measure_phases(vv_check_result *self) {
  VV_EACH (metric, &self->options.dictionary->metrics) {
    int64_t index = (int64_t)self->metrics.count;
    vv_vec_push(&self->metrics, (vv_summary){0});
    VV_EACH_EVENT_OF (event, self, metric->phase) {
      if (!vv_is_in_window(self, event->slice)) continue;
      double value = value_of(self, metric, event->slice);
      if (isfinite(value)) vv_vec_push(&self->samples, (vv_sample){index, value});
    }
    vv_summarize_samples(self, take_metric);
  }
  VV_EACH (unit, &self->units) {
    if (unit->grade == VV_COMPLETE)
      vv_vec_push(&self->samples,
                  (vv_sample){unit->scope, (double)unit->end - (double)unit->start});
  }
  vv_summarize_samples(self, take_end_to_end);
}
