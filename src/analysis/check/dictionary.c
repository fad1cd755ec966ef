#include "analysis/check/dictionary.h"

#include <stdio.h>

#include "base/map.h"

enum { MAX_TEXT = 200, MAX_PROSE = 2000, MAX_ITEMS = 1000, MAX_ARGUMENTS = 64 };

const char *const VV_ARGUMENT_TYPES[] = {"int", "uint", "real", "bool", "string", NULL};
const char *const VV_STATISTICS[] = {"mean", "min", "median", "p95", "max", "sum", NULL};
static const char *const NULLABLE_POLICIES[] = {"allow", "downgrade", NULL};

static const vv_member DICTIONARY[] = {
    VV_REQUIRED(vv_dictionary, name, TEXT, MAX_TEXT),
    VV_REQUIRED(vv_dictionary, arg_schema_version, INT, INT32_MAX),
    VV_OPTIONAL(vv_dictionary, frame_id_domain, TEXT, MAX_PROSE),
    VV_OPTIONAL(vv_dictionary, nullable_policy, TEXT, MAX_TEXT),
    VV_OPTIONAL(vv_dictionary, compatibility_policy, PROSE, MAX_PROSE),
    VV_OPTIONAL(vv_dictionary, max_per_second, INT, INT32_MAX),
    VV_OPTIONAL(vv_dictionary, arguments, ARRAY, MAX_ITEMS),
    VV_OPTIONAL(vv_dictionary, identity_scopes, ARRAY, MAX_ITEMS),
    VV_REQUIRED(vv_dictionary, events, ARRAY, MAX_ITEMS),
    VV_OPTIONAL(vv_dictionary, counters, TEXTS, MAX_ITEMS),
    {0},
};

static const vv_member ARGUMENT[] = {
    VV_REQUIRED(vv_phase_argument, name, TEXT, MAX_TEXT),
    VV_REQUIRED(vv_phase_argument, type, TEXT, MAX_TEXT),
    VV_OPTIONAL(vv_phase_argument, unit, TEXT, MAX_TEXT),
    VV_OPTIONAL(vv_phase_argument, description, PROSE, MAX_PROSE),
    {0},
};

static const vv_member SCOPE[] = {
    VV_REQUIRED(vv_identity_scope, name, TEXT, MAX_TEXT),
    VV_REQUIRED(vv_identity_scope, identity, TEXTS, MAX_ARGUMENTS),
    VV_REQUIRED(vv_identity_scope, required_phases, TEXTS, MAX_ARGUMENTS),
    VV_OPTIONAL(vv_identity_scope, vsync_argument, TEXT, MAX_TEXT),
    VV_OPTIONAL(vv_identity_scope, description, PROSE, MAX_PROSE),
    {0},
};

static const vv_member EVENT[] = {
    VV_REQUIRED(vv_phase_entry, event_name, TEXT, MAX_TEXT),
    VV_REQUIRED(vv_phase_entry, category, TEXT, MAX_TEXT),
    VV_REQUIRED(vv_phase_entry, phase, TEXT, MAX_TEXT),
    VV_OPTIONAL(vv_phase_entry, identity_scope, TEXT, MAX_TEXT),
    VV_OPTIONAL(vv_phase_entry, required_arguments, TEXTS, MAX_ARGUMENTS),
    VV_OPTIONAL(vv_phase_entry, optional_arguments, TEXTS, MAX_ARGUMENTS),
    VV_OPTIONAL(vv_phase_entry, sampling, PROSE, MAX_PROSE),
    VV_OPTIONAL(vv_phase_entry, max_per_second, INT, INT32_MAX),
    VV_OPTIONAL(vv_phase_entry, report_metrics, ARRAY, MAX_ARGUMENTS),
    {0},
};

static const vv_member METRIC[] = {
    VV_REQUIRED(vv_phase_metric, name, TEXT, MAX_TEXT),
    VV_REQUIRED(vv_phase_metric, statistic, TEXT, MAX_TEXT),
    VV_OPTIONAL(vv_phase_metric, of, TEXT, MAX_TEXT),
    {0},
};

// Every kind of row begins with its name.
static const void *find_named(const void *rows, size_t count, size_t size, const char *name) {
  for (const char *row = rows; count--; row += size) {
    if (!strcmp(*(const char *const *)row, name)) return row;
  }
  return NULL;
}

#define FIND(vec, name) find_named((vec).items, (vec).count, sizeof *(vec).items, name)

const vv_phase_argument *vv_find_argument(const vv_dictionary *dictionary, const char *name) {
  const json_t *number = json_object_get(dictionary->argument_numbers, name);
  return number ? &dictionary->argument_list.items[json_integer_value(number)] : NULL;
}

const vv_identity_scope *vv_find_scope(const vv_dictionary *dictionary, const char *name) {
  return FIND(dictionary->scopes, name);
}

const vv_phase_entry *vv_find_phase(const vv_dictionary *dictionary, const char *event_name) {
  return FIND(dictionary->phases, event_name);
}

const vv_phase_metric *vv_find_metric(const vv_dictionary *dictionary, const char *name) {
  return FIND(dictionary->metrics, name);
}

json_t *vv_identity_of(const vv_dictionary *dictionary, const vv_phase_entry *phase) {
  return phase->scope == VV_NONE ? NULL : dictionary->scopes.items[phase->scope].identity;
}

bool vv_phase_takes(const vv_dictionary *dictionary, const vv_phase_entry *phase,
                    const char *argument) {
  return vv_json_lists(vv_identity_of(dictionary, phase), argument) ||
         vv_json_lists(phase->required_arguments, argument) ||
         vv_json_lists(phase->optional_arguments, argument);
}

// Returns the word's index; or -1, with an error that lists the choices.
static int choose(const char *word, const char *const *choices, const char *what, vv_error *error) {
  for (int i = 0; choices[i]; i++) {
    if (!strcmp(word, choices[i])) return i;
  }
  vv_fail(error, "the %s '%s' is none of %s", what, word, choices[0]);
  while (*++choices) vv_fail(error, "%s, %s", error->message, *choices);
  return -1;
}

static bool read_item(json_t *array, size_t index, const char *list, const vv_member *members,
                      void *row, vv_error *error) {
  char where[MAX_TEXT];
  snprintf(where, sizeof where, "%s[%zu]", list, index);
  return vv_schema_read(json_array_get(array, index), where, members, row, error);
}

// Readers change other characters in a key, and the name becomes a macro's parameter.
static bool is_identifier(const char *name) {
  static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  return !vv_is_digit(*name) && !name[strspn(name, ALLOWED)];
}

static bool read_argument(vv_dictionary *dictionary, size_t index, vv_error *error) {
  vv_phase_argument row = {0};
  if (!read_item(dictionary->arguments, index, "arguments", ARGUMENT, &row, error)) return false;
  if (!is_identifier(row.name))
    return vv_fail(error, "the argument '%s' needs a name of letters, digits and _", row.name);
  if (vv_find_argument(dictionary, row.name))
    return vv_fail(error, "the argument %s is there twice", row.name);
  int kind = choose(row.type, VV_ARGUMENT_TYPES, "type", error);
  row.kind = (vv_argument_type)kind;
  vv_vec_push(&dictionary->argument_list, row);
  if (json_object_set_new(dictionary->argument_numbers, row.name, json_integer((json_int_t)index)))
    vv_out_of_memory();
  return kind >= 0;
}

static bool check_declared(const vv_dictionary *dictionary, const char *user, const char *name,
                           vv_error *error) {
  if (!name || vv_find_argument(dictionary, name)) return true;
  return vv_fail(error, "%s uses '%s', which is not among the arguments", user,
                 is_identifier(name) ? name : "?");
}

static bool check_all_declared(const vv_dictionary *dictionary, const char *user, json_t *names,
                               vv_error *error) {
  VV_EACH_NAME (name, names) {
    if (!check_declared(dictionary, user, name, error)) return false;
    for (size_t earlier = 0; earlier < name_at; earlier++) {
      if (json_equal(json_array_get(names, earlier), json_array_get(names, name_at)))
        return vv_fail(error, "%s lists %s twice", user, name);
    }
  }
  return true;
}

static bool read_scope(vv_dictionary *dictionary, size_t index, vv_error *error) {
  vv_identity_scope row = {0};
  if (!read_item(dictionary->identity_scopes, index, "identity_scopes", SCOPE, &row, error))
    return false;
  if (vv_find_scope(dictionary, row.name))
    return vv_fail(error, "the scope '%s' is there twice", row.name);
  if (!json_array_size(row.identity) || !json_array_size(row.required_phases))
    return vv_fail(error, "the scope '%s' needs an identity and a required phase", row.name);
  vv_vec_push(&dictionary->scopes, row);
  return check_all_declared(dictionary, row.name, row.identity, error) &&
         check_declared(dictionary, row.name, row.vsync_argument, error);
}

static bool read_metric(vv_dictionary *dictionary, const vv_phase_entry *phase, size_t index,
                        vv_error *error) {
  vv_phase_metric row = {.phase = (uint32_t)(phase - dictionary->phases.items)};
  if (!read_item(phase->report_metrics, index, "report_metrics", METRIC, &row, error))
    return vv_fail(error, "%s: %s", phase->event_name, error->message);
  if (vv_find_metric(dictionary, row.name))
    return vv_fail(error, "the metric '%s' is there twice", row.name);
  if (row.of && (!vv_phase_takes(dictionary, phase, row.of) ||
                 vv_find_argument(dictionary, row.of)->kind == VV_TYPE_STRING)) {
    return vv_fail(error, "the metric '%s' is of '%s', which is not a number that %s takes",
                   row.name, row.of, phase->event_name);
  }
  if (vv_json_lists(vv_identity_of(dictionary, phase), row.of))
    return vv_fail(error, "the metric '%s' is of %s, which is an id and not an amount", row.name,
                   row.of);
  int kind = choose(row.statistic, VV_STATISTICS, "statistic", error);
  row.kind = (vv_statistic)kind;
  vv_vec_push(&dictionary->metrics, row);
  return kind >= 0;
}

static bool read_event(vv_dictionary *dictionary, size_t index, vv_error *error) {
  vv_phase_entry row = {.max_per_second = dictionary->max_per_second, .scope = VV_NONE};
  if (!read_item(dictionary->events, index, "events", EVENT, &row, error)) return false;
  if (vv_find_phase(dictionary, row.event_name))
    return vv_fail(error, "the event '%s' is there twice", row.event_name);
  if (row.identity_scope) {
    const vv_identity_scope *scope = vv_find_scope(dictionary, row.identity_scope);
    if (!scope)
      return vv_fail(error, "%s is in the scope '%s', which is not among identity_scopes",
                     row.event_name, row.identity_scope);
    row.scope = (uint32_t)(scope - dictionary->scopes.items);
  }
  vv_vec_push(&dictionary->phases, row);
  bool is_sound = check_all_declared(dictionary, row.event_name, row.required_arguments, error) &&
                  check_all_declared(dictionary, row.event_name, row.optional_arguments, error);
  for (size_t i = 0; is_sound && i < json_array_size(row.report_metrics); i++)
    is_sound = read_metric(dictionary, vv_vec_last(&dictionary->phases), i, error);
  return is_sound;
}

static bool check_required_phases(const vv_dictionary *dictionary, vv_error *error) {
  VV_EACH (scope, &dictionary->scopes) {
    VV_EACH_NAME (name, scope->required_phases) {
      const vv_phase_entry *phase = vv_find_phase(dictionary, name);
      if (phase && phase->scope == scope - dictionary->scopes.items) continue;
      return vv_fail(error,
                     "required_phases[%zu] of '%s' is not the event_name of an event in that scope",
                     name_at, scope->name);
    }
  }
  return true;
}

static bool read_list(vv_dictionary *dictionary, json_t *list,
                      bool (*read)(vv_dictionary *, size_t, vv_error *), vv_error *error) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    if (!read(dictionary, i, error)) return false;
  }
  return true;
}

static bool read_dictionary(void *context, vv_error *error) {
  vv_dictionary *dictionary = context;
  dictionary->argument_numbers = json_object();
  dictionary->nullable_policy = NULLABLE_POLICIES[0];
  dictionary->max_per_second = VV_DEFAULT_WRITE_BUDGET;
  if (!vv_schema_read(dictionary->document, NULL, DICTIONARY, dictionary, error)) return false;
  if (!is_identifier(dictionary->name))
    return vv_fail(error, "name must be of letters, digits and _, as macros begin with it");
  int policy = choose(dictionary->nullable_policy, NULLABLE_POLICIES, "nullable_policy", error);
  dictionary->downgrades_on_null = policy > 0;
  return policy >= 0 && read_list(dictionary, dictionary->arguments, read_argument, error) &&
         read_list(dictionary, dictionary->identity_scopes, read_scope, error) &&
         read_list(dictionary, dictionary->events, read_event, error) &&
         check_required_phases(dictionary, error);
}

// Takes over the document, which may be NULL.
static vv_dictionary *dictionary_of(json_t *document, vv_error *error) {
  if (!document) return NULL;
  vv_dictionary *dictionary = calloc(1, sizeof *dictionary);
  if (!dictionary) {
    json_decref(document);
    vv_fail(error, VV_OUT_OF_MEMORY);
    return NULL;
  }
  dictionary->document = document;
  if (vv_guard(read_dictionary, dictionary, error)) return dictionary;
  vv_dictionary_free(dictionary);
  return NULL;
}

vv_dictionary *vv_dictionary_parse(vv_text text, vv_error *error) {
  return dictionary_of(vv_json_parse(text, error), error);
}

vv_dictionary *vv_dictionary_open(const char *path, vv_error *error) {
  json_t *document = vv_json_load(path, error);
  vv_dictionary *dictionary = dictionary_of(document, error);
  if (document && !dictionary) vv_fail(error, "%s: %s", path, error->message);
  return dictionary;
}

void vv_dictionary_free(vv_dictionary *dictionary) {
  if (!dictionary) return;
  json_decref(dictionary->document);
  json_decref(dictionary->argument_numbers);
  vv_vec_free(&dictionary->argument_list);
  vv_vec_free(&dictionary->scopes);
  vv_vec_free(&dictionary->phases);
  vv_vec_free(&dictionary->metrics);
  free(dictionary);
}
