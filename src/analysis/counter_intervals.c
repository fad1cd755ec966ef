#include "analysis/counter_intervals.h"

static bool is_redundant(vv_rows samples, const double *values, uint32_t at) {
  const uint32_t *rows = samples.items;
  double value = values[rows[at]];
  return at >= 2 && values[rows[at - 1]] == value && values[rows[at - 2]] == value &&
         (at + 1 == samples.count || values[rows[at + 1]] == value);
}

size_t vv_counter_intervals(vv_counter_interval *out, vv_rows samples, const vv_counters *counters,
                            int64_t end) {
  size_t count = 0;
  for (uint32_t at = 0; at < samples.count; at++) {
    if (is_redundant(samples, counters->value, at)) continue;
    uint32_t sample = samples.items[at];
    if (count) {
      vv_counter_interval *last = &out[count - 1];
      last->next = sample;
      last->dur = counters->ts[sample] - counters->ts[last->sample];
    }
    out[count++] = (vv_counter_interval){end - counters->ts[sample], sample, VV_NONE};
  }
  return count;
}

static void build(vv_trace *trace, void *derived) {
  vv_groups_build(derived, trace->counters.track, trace->counters.count, trace->tracks.count);
}

static void release(void *derived) { vv_groups_free(derived); }

const vv_groups *vv_counters_by_track(vv_trace *trace) {
  static const vv_derivation COUNTERS = {sizeof(vv_groups), build, release};
  return vv_trace_derive(trace, &COUNTERS);
}
