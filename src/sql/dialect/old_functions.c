// The older ways to create a function, which scripts still have:
//
//   SELECT CREATE_FUNCTION('name(parameter TYPE, ...)', 'TYPE', 'SELECT ...')
//   SELECT CREATE_VIEW_FUNCTION('name(parameter TYPE, ...)', 'column TYPE, ...', 'SELECT ...')
#include "sql/dialect/parts.h"
#include "sql/dialect/statements.h"

enum { PARTS = 3 };

// Each has what goes before each of its strings in the statement that takes its place.
static const struct {
  const char *call, *joints[PARTS];
} FORMS[] = {
    {"SELECT CREATE_FUNCTION(", {"CREATE OR REPLACE PERFETTO FUNCTION ", "\nRETURNS ", "\nAS "}},
    {"SELECT CREATE_VIEW_FUNCTION(",
     {"CREATE OR REPLACE PERFETTO FUNCTION ", "\nRETURNS TABLE(", "\n) AS "}},
};

// NULL if it is neither.
static const char *const *take_call(vv_text *rest) {
  for (size_t i = 0; i < VV_LENGTH(FORMS); i++) {
    if (vv_sql_take(rest, FORMS[i].call)) return FORMS[i].joints;
  }
  return NULL;
}

bool vv_calls_create_function(vv_text statement) { return take_call(&statement); }

typedef struct {
  vv_script *script;
  vv_buffer text;
} translation;

static bool take_string(translation *self, vv_error *error) {
  vv_text token = vv_sql_peek_token(self->script->rest), string = vv_sql_unquoted(token);
  if (string.size == token.size || !strchr("'\"", *token.data)) {
    return vv_script_expected(self->script, "a string", error);
  }
  vv_sql_take_token(&self->script->rest);
  for (size_t at = 0; at < string.size; at += 1 + (string.data[at] == *token.data)) {
    vv_vec_push(&self->text, string.data[at]);
  }
  return true;
}

static bool translate(void *context, vv_error *error) {
  translation *self = context;
  vv_script *script = self->script;
  const char *const *joints = take_call(&script->rest);
  for (int part = 0; part < PARTS; part++) {
    vv_buffer_append(&self->text, vv_text_of(joints[part]));
    if (!take_string(self, error) || !vv_take_phrase(script, part + 1 < PARTS ? "," : ")", error)) {
      return false;
    }
  }
  if (vv_sql_take(&script->rest, "AS")) vv_sql_take_token(&script->rest);
  return vv_take_end(script, error) && vv_buffer_string(&self->text);
}

// A body can hold further statements, so it counts as a module.
static bool run_translation(translation *self, vv_error *error) {
  vv_sql *sql = self->script->sql;
  if (sql->include_depth == VV_MAX_NESTING) {
    return vv_fail(error, "CREATE_FUNCTION nests more than %d deep", VV_MAX_NESTING);
  }
  vv_script created =
      vv_script_of(sql, (vv_source){"CREATE_FUNCTION", vv_buffer_text(&self->text)});
  sql->include_depth++;
  bool succeeded = vv_script_run_all(&created, error);
  sql->include_depth--;
  return succeeded || vv_fail(error, "%s\ncalled at %s", error->message,
                              vv_script_place(self->script, self->script->statement.data).name);
}

bool vv_script_call_create_function(vv_script *script, vv_error *error) {
  translation self = {.script = script};
  bool succeeded = vv_guard(translate, &self, error) && run_translation(&self, error);
  vv_vec_free(&self.text);
  return succeeded;
}
