// GET and PUT /v1/analysis: an app's summary SQL and phase dictionary.
#include "base/file.h"
#include "base/json_reader.h"
#include "server/index/question.h"
#include "server/judge/judge.h"
#include "server/packages/children.h"
#include "server/packages/hooks.h"

enum { SQL, DICTIONARY, SETTING_COUNT };

typedef struct {
  vv_call *call;
  const char *app;
  json_t *request;
  char *dictionary;
  vv_text inputs[VV_JUDGE_INPUT_COUNT];
} setting;

bool vv_index_judge_inputs(vv_db *db, const char *app, vv_text inputs[SETTING_COUNT],
                           vv_error *error) {
  const vv_db_rows *rows = vv_db_run(db, "find_analysis", VV_DB_ARGS(vv_db_string(app)), error);
  for (size_t i = 0; rows && i < SETTING_COUNT; i++) {
    inputs[i] = rows->count && !rows->cells[i].is_null ? rows->cells[i].text : vv_text_of("");
  }
  return rows;
}

static bool write_analysis(vv_call *call, const char *app, vv_error *error) {
  vv_text texts[SETTING_COUNT];
  if (!vv_index_judge_inputs(call->db, app, texts, error)) return false;
  vv_json_begin_object(&call->json, NULL);
  vv_json_text(&call->json, "summary_sql", texts[SQL].size ? texts[SQL] : (vv_text){0});
  vv_json_raw(&call->json, "dictionary",
              texts[DICTIONARY].size ? texts[DICTIONARY] : vv_text_of("null"));
  vv_json_end_object(&call->json);
  return true;
}

bool vv_serve_analysis(vv_call *call, vv_error *error) {
  const char *app;
  return vv_call_allow_parameters(call, VV_NO_PARAMETERS, error) &&
         vv_find_app(call, &app, error) && write_analysis(call, app, error);
}

static bool read_request(setting *self, vv_error *error) {
  if (!(self->request = vv_json_parse(self->call->input, error))) return false;
  const char *key;
  json_t *value;
  json_object_foreach(self->request, key, value) {
    if (!strcmp(key, "summary_sql") && (json_is_string(value) || json_is_null(value))) {
      self->inputs[VV_JUDGE_SQL] = vv_without_bom(vv_text_of(json_string_value(value) ?: ""));
    } else if (!strcmp(key, "dictionary") && json_is_object(value)) {
      if (!(self->dictionary = json_dumps(value, 0))) vv_out_of_memory();
      self->inputs[VV_JUDGE_DICTIONARY] = vv_text_of(self->dictionary);
    } else if (strcmp(key, "dictionary") != 0 || !json_is_null(value)) {
      return vv_fail(error,
                     "the body may hold only the text summary_sql and the object dictionary");
    }
  }
  return true;
}

static bool store(vv_db *db, void *context, vv_error *error) {
  const setting *self = context;
  return vv_db_run(db, "set_analysis",
                   VV_DB_ARGS(vv_db_string(self->app), vv_db_text(self->inputs[VV_JUDGE_SQL]),
                              vv_db_text(self->inputs[VV_JUDGE_DICTIONARY])),
                   error);
}

static bool set_analysis(void *context, vv_error *error) {
  setting *self = context;
  vv_call *call = self->call;
  if (!vv_call_allow_parameters(call, VV_NO_PARAMETERS, error) ||
      !vv_find_app(call, &self->app, error)) {
    return false;
  }
  if (!self->app) return vv_call_refuse(call, 400, error, "name the app with app=");
  if (!read_request(self, error)) return vv_call_refuse(call, 400, error, "%s", error->message);
  const vv_child_task trial = {vv_try_analysis, self->inputs, VV_LENGTH(self->inputs)};
  vv_child_outcome outcome = vv_child_run(call->server->children, trial, &call->output, error);
  if (outcome == VV_CHILD_REFUSED) call->status = 400;
  return outcome == VV_CHILD_DONE && vv_db_transact(call->db, store, self, error) &&
         write_analysis(call, self->app, error);
}

bool vv_serve_set_analysis(vv_call *call, vv_error *error) {
  setting self = {.call = call};
  bool is_set = vv_guard(set_analysis, &self, error);
  json_decref(self.request);
  free(self.dictionary);
  return is_set;
}
