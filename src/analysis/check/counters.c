// Each value of a counter counts for as long as it held: until the next, or the end of the window.
#include <math.h>

#include "analysis/check/result.h"

// Times are seconds since the counter's first value in the window.
struct vv_counter_sums {
  bool is_wanted, has_value, has_peak;
  int64_t first_ts, since, peak_ns;
  double value, peak, area, moment;
};

static bool is_wanted(const vv_check_result *self, const vv_track *track) {
  const vv_dictionary *dictionary = self->options.dictionary;
  vv_text name = vv_trace_text(self->trace, track->name),
          type = vv_trace_text(self->trace, track->type);
  if (dictionary && dictionary->counters) return vv_json_lists(dictionary->counters, name.data);
  bool is_thread_clock =
      vv_text_is(name, "thread_time") || vv_text_is(name, "thread_instruction_count");
  return !is_thread_clock && (vv_text_find(type, "track_event") || vv_text_find(type, "json"));
}

static void hold_until(struct vv_counter_sums *sums, int64_t ts) {
  double from = (double)(sums->since - sums->first_ts) / 1e9,
         to = (double)(ts - sums->first_ts) / 1e9;
  if (!sums->has_peak || sums->value > sums->peak) sums->peak = sums->value, sums->peak_ns = 0;
  if (sums->value == sums->peak) sums->peak_ns += ts - sums->since;
  sums->has_peak = true;
  sums->area += sums->value * (to - from);
  sums->moment += sums->value * (to - from) * (to + from) / 2;
}

static void take_value(struct vv_counter_sums *sums, int64_t ts, double value,
                       int64_t window_start) {
  if (sums->has_value && ts > window_start)
    hold_until(sums, ts);
  else
    sums->first_ts = VV_MAX(ts, window_start);
  sums->has_value = true;
  sums->since = VV_MAX(ts, window_start);
  sums->value = value;
}

// The slope is that of the least-squares line through the steps.
static vv_counter_summary finish(struct vv_counter_sums *sums, uint32_t track, int64_t end) {
  hold_until(sums, end);
  double span = (double)(end - sums->first_ts) / 1e9;
  double slope =
      span > 0 ? 12 * (sums->moment - sums->area * span / 2) / (span * span * span) : NAN;
  return (vv_counter_summary){track,       sums->peak, span > 0 ? sums->area / span : sums->value,
                              sums->value, slope,      sums->peak_ns};
}

void vv_measure_counters(vv_check_result *self) {
  const vv_trace *trace = self->trace;
  const vv_counters *counters = &trace->counters;
  if (self->window.from > self->window.to) return;
  VV_EACH (track, &trace->tracks) {
    vv_vec_push(&self->counter_sums,
                (struct vv_counter_sums){.is_wanted = track->is_counter && is_wanted(self, track)});
  }
  for (uint32_t row = 0; row < counters->count && counters->ts[row] <= self->window.to; row++) {
    struct vv_counter_sums *sums = &self->counter_sums.items[counters->track[row]];
    if (sums->is_wanted && isfinite(counters->value[row]))
      take_value(sums, counters->ts[row], counters->value[row], self->window.from);
  }
  for (uint32_t track = 0; track < trace->tracks.count; track++) {
    struct vv_counter_sums *sums = &self->counter_sums.items[track];
    if (sums->has_value) vv_vec_push(&self->counters, finish(sums, track, self->window.to));
  }
}
