// GET /v1/labels and /v1/percentiles.
#include "server/index/groups.h"
#include "server/index/version_order.h"

enum { MOST_LISTED_VALUES = 200 };

static void write_values(vv_question *question, vv_label label, vv_tally *all) {
  vv_json *json = &question->call->json;
  vv_tallies tallies = vv_count_by_label(question, label);
  vv_tallies_rank(question, &tallies, label);
  tallies.count = VV_MIN(tallies.count, MOST_LISTED_VALUES);
  vv_json_begin_array(json, VV_LABEL_NAMES[label]);
  VV_EACH (tally, &tallies) {
    vv_json_begin_object(json, NULL);
    vv_json_text(json, "value", vv_fleet_value(question->fleet, label, tally->key));
    vv_json_counts(json, tally);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
  *all = tallies.all;
}

static bool answer_labels(vv_question *question, __attribute__((unused)) vv_error *error) {
  vv_json *json = &question->call->json;
  vv_tally all;
  vv_json_begin_object(json, NULL);
  vv_json_begin_object(json, "labels");
  for (vv_label label = 0; label < VV_LABEL_CAUSE; label++) write_values(question, label, &all);
  vv_json_end_object(json);
  vv_json_counts(json, &all);
  const vv_version_order order = vv_order_versions(question);
  vv_json_text(json, "latest_version", vv_version_at(question, &order, order.latest));
  vv_json_text(json, "previous_version", vv_version_at(question, &order, order.previous));
  vv_json_begin_array(json, "metrics");
  vv_json_string(json, NULL, VV_DURATION_METRIC);
  VV_EACH (column, &question->fleet->metrics) {
    if (strcmp(column->name, VV_DURATION_METRIC) != 0) vv_json_string(json, NULL, column->name);
  }
  vv_json_end_array(json);
  vv_json_end_object(json);
  return true;
}

bool vv_serve_labels(vv_call *call, vv_error *error) {
  return vv_ask(call, VV_NO_PARAMETERS, answer_labels, error);
}

static bool answer_percentiles(vv_question *question, vv_error *error) {
  vv_json *json = &question->call->json;
  unsigned label = VV_LABEL_VERSION;
  size_t limit = VV_USUAL_GROUPS;
  if (!vv_call_choice(question->call, "by", VV_LABEL_NAMES, &label, error) ||
      !vv_call_limit(question->call, VV_MOST_GROUPS, &limit, error)) {
    return false;
  }
  vv_tallies tallies = vv_tallies_by_label(question, label);
  vv_tallies_rank(question, &tallies, label);
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "metric", question->metric_name);
  vv_json_string(json, "by", VV_LABEL_NAMES[label]);
  vv_json_int(json, "total_groups", (int64_t)tallies.count);
  tallies.count = VV_MIN(tallies.count, limit);
  vv_json_begin_array(json, "groups");
  VV_EACH (tally, &tallies) {
    vv_json_begin_object(json, NULL);
    vv_json_text(json, "value", vv_fleet_value(question->fleet, label, tally->key));
    vv_json_figures(json, tally);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
  vv_json_begin_object(json, "all");
  vv_json_figures(json, &tallies.all);
  vv_json_end_object(json);
  vv_json_end_object(json);
  return true;
}

bool vv_serve_percentiles(vv_call *call, vv_error *error) {
  return vv_ask(call, (const char *[]){"metric", "by", "limit", NULL}, answer_percentiles, error);
}
