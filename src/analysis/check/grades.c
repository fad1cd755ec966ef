// Gathers the dictionary's events into frames or requests, and grades each.
#include <inttypes.h>
#include <math.h>

#include "analysis/analyzer.h"
#include "analysis/check/result.h"
#include "analysis/wording.h"

const char *const VV_GRADES[] = {"complete", "partial", "partial_or_duplicate", "missing_identity"};

// Kinds of key: the start of an identity, and then the kinds of its values.
enum { OWNER, NUMBER, REAL, TEXT };

static void find_names(vv_check_result *self) {
  const vv_dictionary *dictionary = self->options.dictionary;
  VV_EACH (argument, &dictionary->argument_list) {
    for (const char *const *prefix = (const char *[]){"debug", "args", NULL}; *prefix; prefix++) {
      vv_buffer_printf(&self->text, "%s.%s", *prefix, argument->name);
      vv_string key = vv_take_check_text(self);
      vv_vec_push(&self->argument_keys, key);
    }
  }
  VV_EACH (phase, &dictionary->phases) {
    vv_map_put(&self->phases_by_name, vv_trace_intern(self->trace, phase->event_name),
               (uint32_t)(phase - dictionary->phases.items));
    vv_vec_push(&self->last_events, VV_NONE);
  }
}

const vv_arg *vv_phase_argument_of(const vv_check_result *self, uint32_t slice,
                                   const vv_phase_argument *argument) {
  const vv_string *keys =
      &self->argument_keys.items[2 * (argument - self->options.dictionary->argument_list.items)];
  const vv_args *args = &self->trace->args;
  const vv_arg *arg = vv_args_find(args, self->trace->slices.args[slice], keys[0]);
  if (!arg) arg = vv_args_find(args, self->trace->slices.args[slice], keys[1]);
  return arg && arg->type != VV_ARG_NULL ? arg : NULL;
}

static const vv_arg *argument_called(const vv_check_result *self, uint32_t slice,
                                     const char *name) {
  return vv_phase_argument_of(self, slice, vv_find_argument(self->options.dictionary, name));
}

// 7, 7u and 7.0 are one id.
static vv_key key_after(uint32_t before, const vv_arg *arg) {
  if (arg->type == VV_ARG_STRING || arg->type == VV_ARG_JSON)
    return (vv_key){TEXT, before, (uint64_t)arg->integer};
  if (arg->type != VV_ARG_REAL) return (vv_key){NUMBER, before, (uint64_t)arg->integer};
  bool is_whole = fabs(arg->real) < 0x1p63 && arg->real == trunc(arg->real);
  return (vv_key){is_whole ? NUMBER : REAL, before,
                  (uint64_t)(is_whole ? (int64_t)arg->real : arg->integer)};
}

// Numbers the identity. If part of it is missing, returns VV_NONE and says which in `text`.
static uint32_t identify(vv_check_result *self, uint32_t slice, const vv_phase_entry *phase) {
  vv_actor owner = vv_track_actor(self->trace, self->trace->slices.track[slice]);
  uint32_t number = vv_keyset_add(&self->keys, (vv_key){OWNER, phase->scope, (uint64_t)owner.pid});
  VV_EACH_NAME (name, vv_identity_of(self->options.dictionary, phase)) {
    const vv_arg *arg = argument_called(self, slice, name);
    if (arg) {
      number = vv_keyset_add(&self->keys, key_after(number, arg));
    } else if (!self->text.count) {
      vv_say(&self->text, "{text} has no {text}", phase->event_name, name);
    } else {
      vv_say(&self->text, ", {text}", name);
    }
  }
  return self->text.count ? VV_NONE : number;
}

static void add_to_unit(vv_check_result *self, uint32_t event, const vv_phase_entry *phase) {
  uint32_t slice = self->events.items[event].slice, number = identify(self, slice, phase);
  int64_t ts = self->trace->slices.ts[slice], end = ts + VV_MAX(self->trace->slices.dur[slice], 0);
  uint32_t *known = number == VV_NONE ? NULL : vv_vec_ensure(&self->indexes, number);  // plus one
  if (known && *known) {
    vv_unit *unit = &self->units.items[*known - 1];
    unit->last_event = self->events.items[unit->last_event].next = event;
    unit->end = VV_MAX(unit->end, end);
    return;
  }
  vv_unit unit = {.scope = phase->scope,
                  .first_event = event,
                  .last_event = event,
                  .grade = known ? VV_COMPLETE : VV_MISSING_IDENTITY,
                  .reason = vv_take_check_text(self),
                  .start = ts,
                  .end = end,
                  .frame = VV_NONE};
  vv_vec_push(&self->units, unit);
  if (known) *known = (uint32_t)self->units.count;
}

static void say_next(vv_check_result *self, const char *separator) {
  if (self->text.count) vv_say(&self->text, separator);
}

// Returns how many events of the phase the unit has, and the last of them.
static size_t count_phase(const vv_check_result *self, const vv_unit *unit, const char *name,
                          uint32_t *slice) {
  size_t count = 0;
  for (uint32_t at = unit->first_event; at != VV_NONE; at = self->events.items[at].next) {
    const vv_phase_event *event = &self->events.items[at];
    if (strcmp(self->options.dictionary->phases.items[event->phase].event_name, name) != 0)
      continue;
    count++;
    *slice = event->slice;
  }
  return count;
}

static void list_missing(vv_check_result *self, const vv_unit *unit, const char *name) {
  const vv_dictionary *dictionary = self->options.dictionary;
  uint32_t slice;
  if (!count_phase(self, unit, name, &slice)) {
    say_next(self, ";");
    vv_say(&self->text, "{text}", name);
  } else if (dictionary->downgrades_on_null) {
    VV_EACH_NAME (argument, vv_find_phase(dictionary, name)->required_arguments) {
      if (argument_called(self, slice, argument)) continue;
      say_next(self, ";");
      vv_say(&self->text, "{text}.{text}", name, argument);
    }
  }
}

static void list_doubts(vv_check_result *self, const vv_unit *unit, const char *name) {
  uint32_t slice;
  size_t count = count_phase(self, unit, name, &slice);
  if (!count || (count == 1 && self->trace->slices.dur[slice] != VV_UNFINISHED)) return;
  say_next(self, "; ");
  vv_say(&self->text, count == 1 ? "{text} never ends" : "{text} occurs {count} times", name,
         (int64_t)count);
}

static void grade(vv_check_result *self, vv_unit *unit) {
  json_t *required = self->options.dictionary->scopes.items[unit->scope].required_phases;
  VV_EACH_NAME (name, required) list_missing(self, unit, name);
  unit->missing_marker = vv_take_check_text(self);
  VV_EACH_NAME (name, required) list_doubts(self, unit, name);
  unit->grade = self->text.count       ? VV_PARTIAL_OR_DUPLICATE
                : unit->missing_marker ? VV_PARTIAL
                                       : VV_COMPLETE;
  if (unit->missing_marker) {
    say_next(self, "; ");
    vv_say(&self->text, "no {text}", vv_trace_text(self->trace, unit->missing_marker).data);
  }
  unit->reason = vv_take_check_text(self);
}

static bool reaches_window(const vv_check_result *self, const vv_unit *unit) {
  for (uint32_t at = unit->first_event; at != VV_NONE; at = self->events.items[at].next) {
    if (vv_is_in_window(self, self->events.items[at].slice)) return true;
  }
  return self->window.from <= self->window.to && unit->start <= self->window.to &&
         unit->end >= self->window.from;
}

// A unit that reaches into the window is graded on all its events, so the window's edges cut none.
void vv_grade_units(vv_check_result *self) {
  const vv_dictionary *dictionary = self->options.dictionary;
  const vv_slices *slices = &self->trace->slices;
  find_names(self);
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t index = vv_map_get(&self->phases_by_name, slices->name[slice]);
    if (index == VV_NONE) continue;
    vv_vec_push(&self->events,
                (vv_phase_event){slice, index, VV_NONE, self->last_events.items[index]});
    self->last_events.items[index] = (uint32_t)self->events.count - 1;
    self->has_phase_events |= vv_is_in_window(self, slice);
    const vv_phase_entry *phase = &dictionary->phases.items[index];
    if (phase->scope != VV_NONE) add_to_unit(self, self->last_events.items[index], phase);
  }
  while (self->scopes.count < dictionary->scopes.count)
    vv_vec_push(&self->scopes, (vv_scope_totals){0});
  size_t kept = 0;
  VV_EACH (unit, &self->units) {
    if (!reaches_window(self, unit)) continue;
    if (unit->grade != VV_MISSING_IDENTITY) grade(self, unit);
    self->grades[unit->grade]++;
    self->scopes.items[unit->scope].grades[unit->grade]++;
    self->units.items[kept++] = *unit;
  }
  self->units.count = kept;
}

void vv_append_id(const vv_check_result *self, const vv_unit *unit, const char *name,
                  vv_buffer *out) {
  const vv_arg *arg = argument_called(self, self->events.items[unit->first_event].slice, name);
  if (!arg) return;
  if (arg->type == VV_ARG_STRING || arg->type == VV_ARG_JSON) {
    vv_buffer_append(out, vv_trace_text(self->trace, (vv_string)arg->integer));
  } else if (arg->type == VV_ARG_REAL) {
    vv_buffer_printf(out, "%.17g", arg->real);
  } else {
    vv_buffer_printf(out, arg->type == VV_ARG_INT ? "%" PRId64 : "%" PRIu64, arg->integer);
  }
}
