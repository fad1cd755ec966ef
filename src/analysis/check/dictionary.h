// A phase dictionary, checked. Its strings point into `document`.
#pragma once

#include "base/json_reader.h"
#include "base/vec.h"
#include "vivace/check.h"

typedef enum {
  VV_TYPE_INT,
  VV_TYPE_UINT,
  VV_TYPE_REAL,
  VV_TYPE_BOOL,
  VV_TYPE_STRING
} vv_argument_type;

typedef enum {
  VV_MEAN,
  VV_LEAST,
  VV_MEDIAN,
  VV_P95,
  VV_MOST,
  VV_SUM,
  VV_STATISTIC_COUNT
} vv_statistic;

extern const char *const VV_ARGUMENT_TYPES[], *const VV_STATISTICS[];  // each ends in NULL

typedef struct {
  const char *name, *type, *unit, *description;
  vv_argument_type kind;
} vv_phase_argument;

// What the phases are phases of: a frame, say.
typedef struct {
  const char *name, *vsync_argument, *description;
  json_t *identity, *required_phases;  // names of arguments, and of events
} vv_identity_scope;

typedef struct {
  const char *event_name, *category, *phase, *identity_scope, *sampling;
  json_t *required_arguments, *optional_arguments, *report_metrics;
  int64_t max_per_second;
  uint32_t scope;  // an index, or VV_NONE
} vv_phase_entry;

typedef struct {
  const char *name, *of, *statistic;  // `of` is an argument, or NULL for the duration
  vv_statistic kind;
  uint32_t phase;
} vv_phase_metric;

struct vv_dictionary {
  json_t *document;
  const char *name, *frame_id_domain, *nullable_policy, *compatibility_policy;
  int64_t arg_schema_version, max_per_second;
  json_t *arguments, *identity_scopes, *events, *counters;
  VV_VEC(vv_phase_argument) argument_list;
  json_t *argument_numbers;  // by name, since every event is asked for its arguments
  VV_VEC(vv_identity_scope) scopes;
  VV_VEC(vv_phase_entry) phases;
  VV_VEC(vv_phase_metric) metrics;
  bool downgrades_on_null;
};

enum { VV_DEFAULT_WRITE_BUDGET = 10000 };  // events of one name in a second

// `name` takes each string of an array, which may be NULL.
#define VV_EACH_NAME(name, array)                                                          \
  for (size_t name##_at = 0; name##_at < json_array_size(array); name##_at++)              \
    for (const char *(name) = json_string_value(json_array_get(array, name##_at)); (name); \
         (name) = NULL)

// As vv_dictionary_open, from the text.
vv_dictionary *vv_dictionary_parse(vv_text text, vv_error *error);

// Each returns NULL if there is none.
const vv_phase_argument *vv_find_argument(const vv_dictionary *dictionary, const char *name);
const vv_identity_scope *vv_find_scope(const vv_dictionary *dictionary, const char *name);
const vv_phase_entry *vv_find_phase(const vv_dictionary *dictionary, const char *event_name);
const vv_phase_metric *vv_find_metric(const vv_dictionary *dictionary, const char *name);

// NULL if the event has no scope.
json_t *vv_identity_of(const vv_dictionary *dictionary, const vv_phase_entry *phase);
bool vv_phase_takes(const vv_dictionary *dictionary, const vv_phase_entry *phase,
                    const char *argument);
