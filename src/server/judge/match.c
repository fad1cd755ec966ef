// Puts the trigger on the trace's timeline, and finds the app's event that is nearest to it.
#include <stdio.h>

#include "analysis/frames.h"
#include "server/judge/judging.h"

// An event with the package's own id counts only this close to the trigger: ids are used again.
static const int64_t ID_REACH_NS = 1000000000;
// A trace ends with its last event, which an app that hangs or rests wrote some time before.
static const int64_t SILENCE_NS = 10000000000;

typedef struct {
  const char *value;
  vv_string keys[2];  // Track Event's and JSON's
} context_id;

// Negative if the window ended before the time, and 0 if it holds it.
static int64_t gap_to(vv_window window, int64_t time) {
  return window.from > time ? window.from - time : VV_MIN(window.to - time, 0);
}

static int64_t find_trigger_packet(const vv_judging *self) {
  const vv_trace *trace = self->trace;
  vv_string name = vv_trace_find(trace, self->claims.trigger);
  vv_string triggers = vv_trace_find(trace, "triggers");
  int64_t claimed = self->claims.trigger_elapsed_realtime_ns, nearest = VV_NOT_KNOWN;
  for (uint32_t slice = 0; name && triggers && slice < trace->slices.count; slice++) {
    if (trace->slices.name[slice] != name) continue;
    if (trace->tracks.items[trace->slices.track[slice]].type != triggers) continue;
    int64_t ts = trace->slices.ts[slice];
    if (nearest == VV_NOT_KNOWN || llabs(ts - claimed) < llabs(nearest - claimed)) nearest = ts;
  }
  return nearest;
}

static void place_trigger(vv_judging *self) {
  const vv_trace *trace = self->trace;
  vv_trigger_match *match = &self->match;
  int64_t claimed = self->claims.trigger_elapsed_realtime_ns;
  bool is_reached = claimed >= trace->start_ts && claimed - SILENCE_NS <= trace->end_ts;
  *match = (vv_trigger_match){find_trigger_packet(self), .marker = VV_NONE, .matched_by = "none"};
  if (match->trigger_ts != VV_NOT_KNOWN && llabs(match->trigger_ts) <= VV_MAX_TIME / 4) {
    match->matched_by = "trigger_packet";
    // A service stamps a trigger a little late, which does not mean that the clocks differ.
    match->shift_ns = is_reached ? 0 : match->trigger_ts - claimed;
  } else {
    match->trigger_ts = is_reached ? claimed : VV_NOT_KNOWN;
    if (is_reached) match->matched_by = "elapsed_realtime";
  }
}

// History that the device's rings never had is a shortfall, and not a loss.
static void place_window(vv_judging *self) {
  const vv_claims *claims = &self->claims;
  const vv_trace *trace = self->trace;
  int64_t trigger = self->match.trigger_ts, shift = self->match.shift_ns;
  self->window = (vv_window){trace->start_ts, trace->end_ts};
  if (trigger == VV_NOT_KNOWN) return;
  int64_t from = claims->window_start_elapsed_realtime_ns + claims->history_shortfall_ns + shift;
  int64_t to = claims->window_end_elapsed_realtime_ns ?: trace->end_ts - shift;
  self->window.from = VV_MIN(VV_MAX(from, trace->start_ts), trigger);
  self->window.to = VV_MAX(VV_MIN(to + shift, trace->end_ts), trigger);
}

static bool has_id(const vv_trace *trace, uint32_t slice, const context_id *id) {
  for (size_t i = 0; i < VV_LENGTH(id->keys); i++) {
    const vv_arg *arg = vv_args_find(&trace->args, trace->slices.args[slice], id->keys[i]);
    int64_t number;
    if (!arg) continue;
    if (arg->type == VV_ARG_STRING) {
      return vv_text_is(vv_trace_text(trace, (vv_string)arg->integer), id->value);
    }
    return (arg->type == VV_ARG_INT || arg->type == VV_ARG_UINT) &&
           vv_text_to_int(vv_text_of(id->value), &number) && number == arg->integer;
  }
  return false;
}

// Of equally near slices, the one that began last. `id` may be NULL for any.
static bool find_marker(vv_judging *self, const context_id *id) {
  vv_trace *trace = self->trace;
  vv_trigger_match *match = &self->match;
  int64_t least = id ? ID_REACH_NS : INT64_MAX;
  for (uint32_t slice = 0; slice < trace->slices.count; slice++) {
    if (!vv_is_apps_slice(self, slice) || (id && !has_id(trace, slice, id))) continue;
    const vv_window window = vv_slice_window(trace, slice);
    int64_t gap = gap_to(window, match->trigger_ts);
    if (llabs(gap) > least || window.to < self->window.from || window.from > self->window.to ||
        vv_is_frame_timeline_track(trace, trace->slices.track[slice])) {
      continue;
    }
    least = llabs(gap);
    match->marker = slice;
    match->marker_gap_ns = gap;
  }
  return match->marker != VV_NONE;
}

static vv_string find_key(const vv_trace *trace, const char *prefix, const char *name) {
  char key[32];
  snprintf(key, sizeof key, "%s.%s", prefix, name);
  return vv_trace_find(trace, key);
}

static bool find_marker_by(vv_judging *self, const char *name, const char *value) {
  const context_id id = {
      value, {find_key(self->trace, "debug", name), find_key(self->trace, "args", name)}};
  if (!value || (!id.keys[0] && !id.keys[1]) || !find_marker(self, &id)) return false;
  self->match.matched_by = name;
  return true;
}

void vv_match_trigger(vv_judging *self) {
  place_trigger(self);
  place_window(self);
  if (self->match.trigger_ts == VV_NOT_KNOWN) return;
  if (!find_marker_by(self, "action_id", self->claims.action_id) &&
      !find_marker_by(self, "session_id", self->claims.session_id) &&
      !find_marker_by(self, "scenario_id", self->claims.scenario_id)) {
    find_marker(self, NULL);
  }
}
