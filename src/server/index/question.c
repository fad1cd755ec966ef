#include "server/index/question.h"

#include "base/digits.h"
#include "server/index/index.h"
#include "server/judge/signature.h"

enum { MOST_PARAMETERS = 24 };

static const int64_t LAST_SECOND = INT64_MAX / VV_MS_PER_SECOND / 2;

typedef struct {
  vv_question question;
  vv_answer answer;
} asking;

// Compared in one go, label by label under a mask.
typedef struct {
  uint16_t wanted[VV_LABEL_COUNT], mask[VV_LABEL_COUNT];
} label_filter;

static bool allow_filter_and(vv_call *call, const char *const *parameters, vv_error *error) {
  const char *names[MOST_PARAMETERS] = {"from", "to"};
  size_t count = 2;
  for (const char *const *name = VV_LABEL_NAMES; *name; name++) names[count++] = *name;
  while (*parameters) names[count++] = *parameters++;
  return vv_call_allow_parameters(call, names, error);
}

bool vv_find_app(vv_call *call, const char **app, vv_error *error) {
  if ((*app = call->app)) return vv_call_check_app(call, error);
  const vv_db_rows *apps = vv_db_run(call->db, "list_apps", VV_DB_NO_ARGS, error);
  if (!apps) return false;
  if (apps->count) *app = apps->cells->text.data;
  return apps->count <= 1 ||
         vv_call_refuse(call, 400, error, "there are %zu apps; name one with app=", apps->count);
}

bool vv_call_choice(vv_call *call, const char *name, const char *const *choices, unsigned *choice,
                    vv_error *error) {
  const char *given = vv_call_parameter(call, name);
  if (!given) return true;
  for (*choice = 0; choices[*choice]; ++*choice) {
    if (!strcmp(given, choices[*choice])) return true;
  }
  vv_call_refuse(call, 400, error, "%s must be one of", name);
  for (unsigned i = 0; choices[i]; i++) {
    vv_fail(error, "%s%s %s", error->message, i ? "," : "", choices[i]);
  }
  return false;
}

bool vv_call_limit(vv_call *call, size_t most, size_t *limit, vv_error *error) {
  const char *given = vv_call_parameter(call, "limit");
  int64_t number = (int64_t)*limit;
  if (given &&
      (!vv_text_to_int(vv_text_of(given), &number) || number < 1 || (size_t)number > most)) {
    return vv_call_refuse(call, 400, error, "limit must be from 1 to %zu", most);
  }
  *limit = (size_t)number;
  return true;
}

// False if no incident can pass.
static bool read_labels(const vv_question *self, label_filter *filter) {
  for (vv_label label = 0; label < VV_LABEL_COUNT; label++) {
    const char *value = vv_call_parameter(self->call, VV_LABEL_NAMES[label]);
    if (!value) continue;
    filter->mask[label] = UINT16_MAX;
    filter->wanted[label] =
        (uint16_t)vv_strings_find(&self->fleet->values[label], vv_text_of(value));
    if (*value && !filter->wanted[label]) return false;
  }
  return true;
}

// Without a branch, as whether an incident passes cannot be predicted.
static void apply_filter(vv_question *self) {
  const vv_incident *incidents = self->fleet->incidents.items;
  size_t all = self->fleet->incidents.count, count = 0;
  label_filter filter = {0};
  self->rows = VV_SCRATCH(self, uint32_t, all);
  if (!read_labels(self, &filter)) return;
  for (size_t index = 0; index < all; index++) {
    const vv_incident *incident = &incidents[index];
    unsigned differs = 0;
    for (vv_label label = 0; label < VV_LABEL_COUNT; label++) {
      differs |= (incident->labels[label] ^ filter.wanted[label]) & filter.mask[label];
    }
    self->rows[count] = (uint32_t)index;
    count += !differs & (incident->standing != VV_GONE) & (incident->received_ms >= self->from_ms) &
             (incident->received_ms < self->to_ms);
  }
  self->count = count;
}

bool vv_call_period(vv_call *call, int64_t *from_ms, int64_t *to_ms, vv_error *error) {
  int64_t from = 0, to = -1;
  if (!vv_call_number(call, "from", LAST_SECOND, &from, error) ||
      !vv_call_number(call, "to", LAST_SECOND, &to, error)) {
    return false;
  }
  *from_ms = from * VV_MS_PER_SECOND;
  *to_ms = to < 0 ? INT64_MAX : to * VV_MS_PER_SECOND;
  return *from_ms <= *to_ms || vv_call_refuse(call, 400, error, "from is after to");
}

static bool read_metric(vv_question *self, vv_error *error) {
  self->metric_name = vv_call_parameter(self->call, "metric") ?: VV_DURATION_METRIC;
  const vv_metric_column *column = vv_fleet_metric(self->fleet, vv_text_of(self->metric_name));
  self->metric = column ? column->values.items : NULL;
  return column || !strcmp(self->metric_name, VV_DURATION_METRIC) ||
         vv_call_refuse(self->call, 400, error,
                        "no incident has that metric; /v1/labels lists them");
}

static bool read_fleet(const vv_fleet *fleet, void *context, vv_error *error) {
  asking *self = context;
  self->question.fleet = fleet;
  if (!read_metric(&self->question, error)) return false;
  apply_filter(&self->question);
  return self->answer(&self->question, error);
}

static bool ask(void *context, vv_error *error) {
  asking *self = context;
  vv_call *call = self->question.call;
  const char *app;
  return vv_call_period(call, &self->question.from_ms, &self->question.to_ms, error) &&
         vv_find_app(call, &app, error) &&
         vv_index_read(call->server->index, call->db, app, (vv_fleet_reader){read_fleet, self},
                       error);
}

bool vv_ask(vv_call *call, const char *const *parameters, vv_answer answer, vv_error *error) {
  asking self = {{.call = call}, answer};
  bool is_answered = allow_filter_and(call, parameters, error) && vv_guard(ask, &self, error);
  vv_arena_free(&self.question.scratch);
  vv_vec_free(&self.question.text);
  return is_answered;
}

void vv_list_number(vv_buffer *list, int64_t number) {
  if (list->count) vv_vec_push(list, ',');
  vv_buffer_append_int(list, number);
}

void vv_json_cause(vv_json *json, vv_text signature) {
  vv_buffer title = {0};
  vv_json_begin_object(json, "cause");
  vv_json_text(json, "signature", signature);
  vv_json_string(json, "kind", vv_append_cause_title(&title, signature));
  vv_json_text(json, "title", vv_buffer_text(&title));
  vv_json_end_object(json);
  vv_vec_free(&title);
}

// The page has a strict policy of its own. The sandbox keeps it from the server's origin as well.
void vv_call_answer_with_page(vv_call *call) {
  call->content_type = "text/html; charset=utf-8";
  vv_call_set_header(call, "Content-Security-Policy",
                     "sandbox allow-scripts allow-downloads; frame-ancestors 'self'");
}
