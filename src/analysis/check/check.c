#include "analysis/check/result.h"
#include "analysis/frames.h"

static bool run_trust(void *context, vv_error *error) {
  vv_check_result *self = context;
  if (self->options.from_ts > self->options.to_ts)
    return vv_fail(error, "the window ends before it begins");
  self->window = (vv_window){VV_MAX(self->options.from_ts, self->trace->start_ts),
                             VV_MIN(self->options.to_ts, self->trace->end_ts)};
  vv_judge_trust(self);
  return true;
}

static bool run_all(void *context, vv_error *error) {
  vv_check_result *self = context;
  if (!run_trust(self, error)) return false;
  if (self->options.dictionary) {
    vv_grade_units(self);
    vv_match_frames(self);
    vv_measure_phases(self);
  }
  vv_measure_queues(self);
  vv_measure_counters(self);
  vv_find_warnings(self);
  return true;
}

static vv_check_result *run(vv_trace *trace, const vv_check_options *options,
                            bool (*steps)(void *, vv_error *), vv_error *error) {
  vv_check_result *self = malloc(sizeof *self);
  if (!self) {
    vv_fail(error, VV_OUT_OF_MEMORY);
    return NULL;
  }
  *self = (vv_check_result){.trace = trace, .options = VV_CHECK_DEFAULTS};
  if (options) memcpy(&self->options, options, VV_MIN(options->size, sizeof *options));
  if (vv_guard(steps, self, error)) return self;
  vv_check_free(self);
  return NULL;
}

vv_check_result *vv_check(vv_trace *trace, const vv_check_options *options, vv_error *error) {
  return run(trace, options, run_all, error);
}

vv_check_result *vv_check_trust(vv_trace *trace, const vv_check_options *options, vv_error *error) {
  return run(trace, options, run_trust, error);
}

vv_check_outcome vv_check_outcome_of(const vv_check_result *result) {
  if (!result->has_events || (result->options.dictionary && !result->has_phase_events))
    return VV_CHECK_NO_EVIDENCE;
  return result->has_loss || result->grades[VV_COMPLETE] < result->units.count ? VV_CHECK_FAILED
                                                                               : VV_CHECK_PASSED;
}

bool vv_is_in_window(const vv_check_result *self, uint32_t slice) {
  int64_t ts = self->trace->slices.ts[slice], dur = self->trace->slices.dur[slice];
  return self->window.from <= self->window.to && ts <= self->window.to &&
         (dur == VV_UNFINISHED || ts + dur >= self->window.from);
}

bool vv_is_app_event(vv_trace *trace, uint32_t slice, vv_string binder) {
  uint32_t track = trace->slices.track[slice];
  if (trace->slices.category[slice])
    return trace->slices.category[slice] != binder && trace->tracks.items[track].cpu == VV_NONE;
  // On Android most markers without a category are the platform's.
  return !vv_trace_frames(trace)->count;
}

vv_string vv_take_check_text(vv_check_result *self) {
  vv_string text =
      self->text.count ? vv_strings_intern(&self->trace->strings, vv_buffer_text(&self->text)) : 0;
  self->text.count = 0;
  return text;
}

void vv_check_free(vv_check_result *result) {
  if (!result) return;
  void *lists[] = {result->stats.items,        result->events.items,   result->units.items,
                   result->scopes.items,       result->metrics.items,  result->queues.items,
                   result->counters.items,     result->warnings.items, result->argument_keys.items,
                   result->indexes.items,      result->samples.items,  result->name_loads.items,
                   result->counter_sums.items, result->text.items,     result->names.items,
                   result->last_events.items};
  for (size_t i = 0; i < VV_LENGTH(lists); i++) free(lists[i]);
  vv_map_free(&result->phases_by_name);
  vv_keyset_free(&result->keys);
  free(result);
}
