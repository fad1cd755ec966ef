// GET /v1/causes.
#include "report/json_fields.h"
#include "server/index/groups.h"
#include "server/index/version_order.h"

enum { DAYS = 14 };

typedef struct {
  uint32_t first_version;  // a place among the versions, or 0
  int64_t first_ms, last_ms;
  uint32_t daily_counts[DAYS];
} history;

typedef struct {
  vv_question *question;
  vv_version_order order;
  history *histories;  // by cause
  uint32_t new_in;     // a place, or 0
} survey;

// A cause is not new for having been outside the filter, so this looks at the whole fleet.
static void find_first_versions(survey *self) {
  const vv_fleet *fleet = self->question->fleet;
  const uint32_t *places = self->order.places;
  VV_EACH (incident, &fleet->incidents) {
    uint32_t place = places[incident->labels[VV_LABEL_VERSION]];
    uint32_t *first = &self->histories[incident->labels[VV_LABEL_CAUSE]].first_version;
    if (incident->standing != VV_STRONG || !place) continue;
    if (!*first || place < *first) *first = place;
  }
  const char *asked = vv_call_parameter(self->question->call, VV_LABEL_NAMES[VV_LABEL_VERSION]);
  uint32_t place =
      asked ? places[vv_strings_find(&fleet->values[VV_LABEL_VERSION], vv_text_of(asked))]
            : self->order.latest;
  self->new_in = self->order.earliest && place > self->order.earliest ? place : 0;
}

static void trace_histories(survey *self) {
  const vv_question *question = self->question;
  int64_t last_ms = 0;
  for (size_t row = 0; row < question->count; row++) {
    const vv_incident *incident = vv_question_row(question, row);
    last_ms = VV_MAX(last_ms, incident->standing == VV_STRONG ? incident->received_ms : 0);
  }
  int64_t first_day = last_ms / VV_MS_PER_DAY - (DAYS - 1);
  for (size_t row = 0; row < question->count; row++) {
    const vv_incident *incident = vv_question_row(question, row);
    if (incident->standing != VV_STRONG) continue;
    history *cause = &self->histories[incident->labels[VV_LABEL_CAUSE]];
    int64_t time = incident->received_ms, day = time / VV_MS_PER_DAY - first_day;
    cause->first_ms = cause->last_ms ? VV_MIN(cause->first_ms, time) : time;
    cause->last_ms = VV_MAX(cause->last_ms, time);
    if (day >= 0) cause->daily_counts[day]++;
  }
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
  vv_json_text(json, "first_version",
               vv_version_at(self->question, &self->order, cause->first_version));
  vv_json_bool(json, "is_new", is_new(self, tally));
  bool is_seen = tally->counts[VV_STRONG];
  vv_json_number(json, "first_seen_at",
                 is_seen ? cause->first_ms / VV_MS_PER_SECOND : VV_NOT_KNOWN);
  vv_json_number(json, "last_seen_at", is_seen ? cause->last_ms / VV_MS_PER_SECOND : VV_NOT_KNOWN);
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
  survey self = {question, vv_order_versions(question),
                 .histories = VV_SCRATCH(question, history, causes.count)};
  find_first_versions(&self);
  trace_histories(&self);
  vv_tallies_rank(question, &causes, VV_LABEL_CAUSE);
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "metric", question->metric_name);
  vv_json_counts(json, &causes.all);
  vv_json_text(json, "new_in", vv_version_at(question, &self.order, self.new_in));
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
