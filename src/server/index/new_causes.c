#include "server/index/new_causes.h"

#include <math.h>

enum { MOST_LISTED = 50 };

// The chance of naming any cause when the versions are alike.
static const double FALSE_ALARM_RATE = 0.002;
static const double LEAST_SHARE = 0.01;

// By cause: whether the base side has strong evidence of it.
static const bool *find_base_causes(vv_question *question, const vv_tallies *sides) {
  bool *is_in_base =
      VV_SCRATCH(question, bool, vv_fleet_value_count(question->fleet, VV_LABEL_CAUSE));
  for (size_t row = 0; row < question->count; row++) {
    const vv_incident *incident = vv_question_row(question, row);
    is_in_base[incident->labels[VV_LABEL_CAUSE]] |=
        incident->standing == VV_STRONG && sides->keys[row] == VV_BASE;
  }
  return is_in_base;
}

bool vv_json_new_causes(vv_question *question, const vv_tallies *sides) {
  vv_json *json = &question->call->json;
  const bool *is_in_base = find_base_causes(question, sides);
  double on_test = sides->items[VV_TEST].counts[VV_STRONG], on_both = sides->all.counts[VV_STRONG];
  vv_tallies causes = vv_count_by_label(question, VV_LABEL_CAUSE);
  vv_tallies_rank(question, &causes, VV_LABEL_CAUSE);
  size_t listed = 0, candidates = 0;
  VV_EACH (cause, &causes) candidates += cause->counts[VV_STRONG] > 0;
  vv_json_begin_array(json, "new_causes");
  VV_EACH (cause, &causes) {
    uint32_t count = cause->counts[VV_STRONG];
    if (is_in_base[cause->key] || !count || count < LEAST_SHARE * on_test) continue;
    double chance = pow(on_test / on_both, count) * (double)candidates;
    if (chance > FALSE_ALARM_RATE || listed++ >= MOST_LISTED) continue;
    vv_json_begin_object(json, NULL);
    vv_json_cause(json, vv_fleet_value(question->fleet, VV_LABEL_CAUSE, cause->key));
    vv_json_int(json, "count", count);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
  return listed;
}
