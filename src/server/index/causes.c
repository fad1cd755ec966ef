// GET /v1/causes.
#include "server/index/groups.h"

enum { DAYS = 14 };

typedef struct {
  uint32_t first_version;  // a place among the versions, or 0
  int64_t first_ms, last_ms;
  uint32_t daily_counts[DAYS];
} history;

typedef struct {
  vv_question *question;
  vv_string *versions;  // by place, from the lowest up; place 0 is none
  uint32_t *places;     // by version
  history *histories;   // by cause
  uint32_t new_in;      // a place, or 0
} survey;

static int lowest_first(const void *left, const void *right, void *values) {
  return vv_compare_versions(vv_strings_text(values, *(const vv_string *)left).data,
                             vv_strings_text(values, *(const vv_string *)right).data);
}

static void order_versions(survey *self) {
  const vv_strings *values = &self->question->fleet->values[VV_LABEL_VERSION];
  size_t count = vv_fleet_value_count(self->question->fleet, VV_LABEL_VERSION);
  self->versions = VV_SCRATCH(self->question, vv_string, count);
  self->places = VV_SCRATCH(self->question, uint32_t, count);
  for (vv_string version = 0; version < count; version++) self->versions[version] = version;
  qsort_r(self->versions + 1, count - 1, sizeof *self->versions, lowest_first, (void *)values);
  for (uint32_t place = 0; place < count; place++) self->places[self->versions[place]] = place;
  self->places[vv_strings_find(values, vv_text_of(VV_OTHER_VALUE))] = 0;
}

// A cause is not new for having been outside the filter, so this looks at the whole fleet.
static void find_first_versions(survey *self) {
  const vv_fleet *fleet = self->question->fleet;
  uint32_t lowest = UINT32_MAX, highest = 0;
  VV_EACH (incident, &fleet->incidents) {
    uint32_t place = self->places[incident->labels[VV_LABEL_VERSION]];
    uint32_t *first = &self->histories[incident->labels[VV_LABEL_CAUSE]].first_version;
    if (incident->standing != VV_STRONG || !place) continue;
    if (!*first || place < *first) *first = place;
    lowest = VV_MIN(lowest, place);
    highest = VV_MAX(highest, place);
  }
  const char *asked = vv_call_parameter(self->question->call, VV_LABEL_NAMES[VV_LABEL_VERSION]);
  uint32_t place =
      asked ? self->places[vv_strings_find(&fleet->values[VV_LABEL_VERSION], vv_text_of(asked))]
            : highest;
  self->new_in = place > lowest ? place : 0;
}

static void trace_histories(survey *self) {
  const vv_question *question = self->question;
  int64_t last_ms = 0;
  for (size_t row = 0; row < question->count; row++) {
    last_ms = VV_MAX(last_ms, vv_question_row(question, row)->received_ms);
  }
  int64_t first_day = last_ms / VV_MS_PER_DAY - (DAYS - 1);
  for (size_t row = 0; row < question->count; row++) {
    const vv_incident *incident = vv_question_row(question, row);
    history *cause = &self->histories[incident->labels[VV_LABEL_CAUSE]];
    int64_t time = incident->received_ms, day = time / VV_MS_PER_DAY - first_day;
    cause->first_ms = cause->last_ms ? VV_MIN(cause->first_ms, time) : time;
    cause->last_ms = VV_MAX(cause->last_ms, time);
    if (day >= 0) cause->daily_counts[day] += incident->standing == VV_STRONG;
  }
}

static vv_text version_at(const survey *self, uint32_t place) {
  return vv_fleet_value(self->question->fleet, VV_LABEL_VERSION, self->versions[place]);
}

static bool is_new(const survey *self, const vv_tally *cause) {
  return self->new_in && self->histories[cause->key].first_version == self->new_in;
}

static void write_cause(const survey *self, const vv_tally *tally) {
  vv_json *json = &self->question->call->json;
  const history *cause = &self->histories[tally->key];
  vv_json_begin_object(json, NULL);
  vv_json_cause(json, vv_fleet_value(self->question->fleet, VV_LABEL_CAUSE, tally->key));
  vv_json_figures(json, tally);
  vv_json_text(json, "first_version", version_at(self, cause->first_version));
  vv_json_bool(json, "is_new", is_new(self, tally));
  vv_json_int(json, "first_seen_at", cause->first_ms / VV_MS_PER_SECOND);
  vv_json_int(json, "last_seen_at", cause->last_ms / VV_MS_PER_SECOND);
  vv_json_begin_array(json, "daily_counts");
  for (size_t day = 0; day < DAYS; day++) vv_json_int(json, NULL, cause->daily_counts[day]);
  vv_json_end_array(json);
  vv_json_end_object(json);
}

static bool answer(vv_question *question, vv_error *error) {
  vv_json *json = &question->call->json;
  unsigned only_new = false;
  size_t limit = VV_USUAL_GROUPS, total = 0;
  if (!vv_call_choice(question->call, "only_new", (const char *[]){"false", "true", NULL},
                      &only_new, error) ||
      !vv_call_limit(question->call, VV_MOST_GROUPS, &limit, error)) {
    return false;
  }
  vv_tallies causes = vv_tallies_by_label(question, VV_LABEL_CAUSE);
  survey self = {question, .histories = VV_SCRATCH(question, history, causes.count)};
  order_versions(&self);
  find_first_versions(&self);
  trace_histories(&self);
  vv_tallies_rank(question, &causes, VV_LABEL_CAUSE);
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "metric", question->metric_name);
  vv_json_counts(json, &causes.all);
  vv_json_text(json, "new_in", version_at(&self, self.new_in));
  vv_json_begin_array(json, "causes");
  VV_EACH (cause, &causes) {
    if ((!only_new || is_new(&self, cause)) && total++ < limit) write_cause(&self, cause);
  }
  vv_json_end_array(json);
  vv_json_int(json, "total_causes", (int64_t)total);
  vv_json_end_object(json);
  return true;
}

bool vv_serve_causes(vv_call *call, vv_error *error) {
  return vv_ask(call, (const char *[]){"metric", "only_new", "limit", NULL}, answer, error);
}
