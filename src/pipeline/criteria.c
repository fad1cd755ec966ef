#include "pipeline/criteria.h"

#include "base/duration.h"
#include "pipeline/settings.h"

static const vv_budget NO_LIMITS = {NULL, VV_MEASURE_WALL, VV_NOT_KNOWN, VV_NOT_KNOWN, -1};

const char *vv_arena_string(vv_arena *arena, vv_text text) {
  return text.data ? memcpy(vv_arena_alloc(arena, text.size + 1), text.data, text.size) : NULL;
}

// Sets one of the two.
static bool parse_amount(vv_text text, int64_t *ns, double *share, vv_error *error) {
  vv_text amount = vv_text_trim(text);
  vv_text_consume(&amount, "+");
  if (!vv_text_ends(amount, "%")) {
    return vv_parse_duration(amount, ns, error) ||
           vv_fail(error, "%s, or a share such as 10%%", error->message);
  }
  amount.size--;
  double percent;
  if (!vv_text_to_real(vv_text_trim(amount), &percent) || !(percent >= 0 && percent <= 1e6)) {
    return vv_fail(error, "'%.*s' is not a share such as 2.5%%", VV_TEXT_ARGS(text));
  }
  *share = percent / 100;
  return true;
}

bool vv_criteria_set_min_effect(vv_criteria *criteria, vv_text effect, vv_error *error) {
  vv_compare_options *options = &criteria->options;
  return parse_amount(effect, &options->min_effect_ns, &options->min_effect_share, error);
}

// The name is absent for the startup.
static bool add(vv_criteria *self, vv_budget budget, vv_text name, vv_text max, vv_text increase,
                vv_error *error) {
  if (!max.data && !increase.data) return vv_fail(error, "it needs max or max_increase");
  if (max.data && !vv_parse_duration(max, &budget.max_ns, error)) return false;
  if (increase.data &&
      !parse_amount(increase, &budget.max_increase_ns, &budget.max_increase_share, error)) {
    return false;
  }
  budget.method = vv_arena_string(&self->names, name);
  vv_vec_push(&self->budgets, budget);
  self->options.budgets = self->budgets.items;
  self->options.budget_count = self->budgets.count;
  return true;
}

bool vv_criteria_add_budget(vv_criteria *criteria, vv_text budget, vv_error *error) {
  const char *equals = memrchr(budget.data, '=', budget.size);
  vv_text none = {0},
          name = vv_text_trim(vv_text_between(budget.data, equals ? equals : budget.data));
  if (!name.size) {
    return vv_fail(error, "'%.*s' is not NAME=LIMIT, as in startup=500ms", VV_TEXT_ARGS(budget));
  }
  vv_text limit = vv_text_trim(vv_text_between(equals + 1, vv_text_end(budget)));
  bool is_increase = vv_text_starts(limit, "+") || vv_text_ends(limit, "%");
  return add(criteria, NO_LIMITS, vv_text_is(name, "startup") ? none : name,
             is_increase ? none : limit, is_increase ? limit : none, error);
}

static bool add_message(vv_criteria *self, const vv_proto_field *message, vv_error *error) {
  vv_proto_field fields[VV_SETTING_COUNT];
  vv_proto_unpack(message->bytes, fields, VV_SETTING_COUNT);
  vv_text name = fields[VV_SETTING_method].bytes;
  if (name.data) name = vv_text_trim(name);
  if (message->number == VV_SETTING_budget && !name.size) {
    return vv_fail(error, "a budget needs a method; for the startup, write startup_budget");
  }
  vv_budget budget = NO_LIMITS;
  if (fields[VV_SETTING_measure].number) {
    if (fields[VV_SETTING_measure].value >= VV_MEASURE_CALLS) {
      return vv_fail(error, "a budget's measure is SELF, SELF_CPU, WALL or CPU");
    }
    budget.measure = (vv_measure)fields[VV_SETTING_measure].value;
  }
  vv_text shown = name.data ? name : vv_text_of("the startup");
  return add(self, budget, name, fields[VV_SETTING_max].bytes,
             fields[VV_SETTING_max_increase].bytes, error) ||
         vv_fail(error, "the budget of %.*s: %s", VV_TEXT_ARGS(shown), error->message);
}

bool vv_criteria_add_settings(vv_criteria *criteria, vv_text message, const char *origin,
                              vv_error *error) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_SETTING_min_effect &&
        !vv_criteria_set_min_effect(criteria, field.bytes, error)) {
      vv_fail(error, "min_effect: %s", error->message);
      return vv_settings_fail(origin, error);
    }
    if ((field.number == VV_SETTING_budget || field.number == VV_SETTING_startup_budget) &&
        !add_message(criteria, &field, error)) {
      return vv_settings_fail(origin, error);
    }
  }
  return true;
}

bool vv_criteria_add_file(vv_criteria *criteria, const char *path, vv_error *error) {
  vv_proto_writer binary = {0};
  bool added = vv_settings_load(path, "Budgets", &binary, error) &&
               (binary.size || vv_fail(error, "%s: it holds no budget", path)) &&
               vv_criteria_add_settings(criteria, vv_proto_written(&binary), path, error);
  free(binary.data);
  return added;
}

void vv_criteria_free(vv_criteria *criteria) {
  vv_vec_free(&criteria->budgets);
  vv_arena_free(&criteria->names);
}
