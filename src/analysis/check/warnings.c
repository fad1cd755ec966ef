// Habits of instrumentation that make a trace large, or its names useless to SQL.
#include <ctype.h>

#include "analysis/check/result.h"
#include "analysis/wording.h"

enum { NAMES_THAT_SUGGEST_AN_ID = 20, MAX_WARNINGS_OF_A_KIND = 20 };
enum { BY_STEM = 200 };  // a kind of key, apart from those of the other steps

enum { TENTHS = 10, TENTH_NS = 100000000 };

// The events of the last second, by its tenths.
struct vv_name_load {
  int64_t tenth;
  uint32_t counts[TENTHS], count, peak;
};

static void add_to_load(struct vv_name_load *load, int64_t tenth) {
  for (load->tenth = VV_MAX(load->tenth, tenth - TENTHS); load->tenth < tenth;) {
    uint32_t *oldest = &load->counts[++load->tenth % TENTHS];
    load->count -= *oldest;
    *oldest = 0;
  }
  load->counts[tenth % TENTHS]++;
  load->count++;
  load->peak = VV_MAX(load->peak, load->count);
}

static void warn(vv_check_result *self, const char *kind) {
  size_t earlier = 0;
  VV_EACH (warning, &self->warnings) earlier += warning->kind == kind;
  vv_check_warning warning = {kind, vv_take_check_text(self)};
  if (earlier < MAX_WARNINGS_OF_A_KIND) vv_vec_push(&self->warnings, warning);
}

// Hashes the name without its numbers, decimal or hexadecimal. False if it has none.
static bool find_stem(vv_text name, uint64_t *stem) {
  bool has_number = false;
  while (name.size) {
    bool has_digit = false;
    size_t size = 0;
    for (; size < name.size && isxdigit((uint8_t)name.data[size]); size++) {
      has_digit |= vv_is_digit(name.data[size]);
    }
    size = VV_MAX(size, 1);
    if (!has_digit) *stem = vv_hash_pair(*stem, vv_hash_bytes(name.data, size));
    has_number |= has_digit;
    name = vv_text_skip(name, size);
  }
  return has_number;
}

static void count_toward_stem(vv_check_result *self, vv_text name) {
  uint64_t stem = 0;
  if (!find_stem(name, &stem)) return;
  uint32_t number = vv_keyset_add(&self->keys, (vv_key){BY_STEM, stem, 0});
  if (++*vv_vec_ensure(&self->indexes, number) != NAMES_THAT_SUGGEST_AN_ID) return;
  vv_say(&self->text,
         "{count} or more event names differ from {slice} only in a number. Keep the name "
         "fixed, and put the id in an argument.",
         (int64_t)NAMES_THAT_SUGGEST_AN_ID, name.data);
  warn(self, "id_in_name");
}

static int64_t budget_of(const vv_check_result *self, vv_string name) {
  const vv_dictionary *dictionary = self->options.dictionary;
  uint32_t phase = vv_map_get(&self->phases_by_name, name);
  return !dictionary        ? VV_DEFAULT_WRITE_BUDGET
         : phase == VV_NONE ? dictionary->max_per_second
                            : dictionary->phases.items[phase].max_per_second;
}

static void judge_name(vv_check_result *self, vv_string name, int64_t peak) {
  vv_text text = vv_trace_text(self->trace, name);
  count_toward_stem(self, text);
  if (peak <= budget_of(self, name)) return;
  vv_say(&self->text,
         "{slice} is written up to {count} times a second, over its budget of {count}. Sample it, "
         "or give it a debug category.",
         text.data, peak, budget_of(self, name));
  warn(self, "over_budget");
}

static void measure_loads(vv_check_result *self) {
  vv_trace *trace = self->trace;
  const vv_slices *slices = &trace->slices;
  vv_string binder = vv_trace_find(trace, "binder");
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    if (!vv_is_app_event(trace, slice, binder) || !vv_is_in_window(self, slice)) continue;
    struct vv_name_load *load = vv_vec_ensure(&self->name_loads, slices->name[slice]);
    if (!load->peak) vv_vec_push(&self->names, slices->name[slice]);
    add_to_load(load, (slices->ts[slice] - trace->start_ts) / TENTH_NS);
  }
}

static void check_required_arguments(vv_check_result *self, const vv_phase_entry *phase) {
  const vv_dictionary *dictionary = self->options.dictionary;
  VV_EACH_NAME (name, phase->required_arguments) {
    if (vv_json_lists(vv_identity_of(dictionary, phase), name)) continue;
    const vv_phase_argument *argument = vv_find_argument(dictionary, name);
    int64_t lacking = 0;
    VV_EACH_EVENT_OF (event, self, phase - dictionary->phases.items) {
      lacking += vv_is_in_window(self, event->slice) &&
                 !vv_phase_argument_of(self, event->slice, argument);
    }
    if (!lacking) continue;
    vv_say(&self->text, "The required argument {text} is missing from {count} {text} event{s}.",
           name, lacking, phase->event_name);
    warn(self, "missing_argument");
  }
}

static void check_type(vv_check_result *self, const vv_phase_entry *phase,
                       const vv_phase_argument *argument) {
  bool wants_text = argument->kind == VV_TYPE_STRING;
  int64_t wrong = 0;
  VV_EACH_EVENT_OF (event, self, phase - self->options.dictionary->phases.items) {
    const vv_arg *arg = vv_phase_argument_of(self, event->slice, argument);
    wrong +=
        arg && (arg->type == VV_ARG_STRING) != wants_text && vv_is_in_window(self, event->slice);
  }
  if (!wrong) return;
  vv_say(&self->text,
         "The argument {text} is {text} in {count} {text} event{s}, but its type is {text}.",
         argument->name, wants_text ? "a number" : "text", wrong, phase->event_name,
         argument->type);
  warn(self, "wrong_type");
}

static void check_types(vv_check_result *self, const vv_phase_entry *phase) {
  const vv_dictionary *dictionary = self->options.dictionary;
  json_t *lists[] = {vv_identity_of(dictionary, phase), phase->required_arguments,
                     phase->optional_arguments};
  for (size_t list = 0; list < VV_LENGTH(lists); list++) {
    VV_EACH_NAME (name, lists[list]) {
      if (!list || !vv_json_lists(lists[0], name))
        check_type(self, phase, vv_find_argument(dictionary, name));
    }
  }
}

void vv_find_warnings(vv_check_result *self) {
  measure_loads(self);
  VV_EACH (name, &self->names) judge_name(self, *name, self->name_loads.items[*name].peak);
  if (!self->options.dictionary) return;
  VV_EACH (phase, &self->options.dictionary->phases) {
    check_required_arguments(self, phase);
    check_types(self, phase);
  }
}
