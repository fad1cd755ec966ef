// CREATE PERFETTO FUNCTION name(parameter TYPE, ...) RETURNS {TYPE | TABLE(column TYPE, ...)} AS
// ...
#include "sql/function.h"
#include "sql/lexer.h"
#include "sql/script.h"

static const char *keep_text(vv_sql_function *function, const char *prefix, vv_text text) {
  char *kept = vv_arena_alloc(&function->texts, strlen(prefix) + text.size + 1);
  memcpy(stpcpy(kept, prefix), text.data, text.size);
  return kept;
}

static bool take_word(vv_script *script, const char *expected, vv_text *word, vv_error *error) {
  if (!vv_sql_is_word(vv_sql_peek_token(script->rest))) {
    return vv_script_expected(script, expected, error);
  }
  *word = vv_sql_take_token(&script->rest);
  return true;
}

static bool take_phrase(vv_script *script, const char *phrase, vv_error *error) {
  return vv_sql_take(&script->rest, phrase) || vv_script_expected(script, phrase, error);
}

// A type may name a column, as JOINID(slice.id) does. Values are not checked against it.
static bool take_type(vv_script *script, const char **affinity, vv_error *error) {
  vv_text *rest = &script->rest, word;
  if (vv_sql_take(rest, "STRING")) {
    *affinity = "TEXT";
    return true;
  }
  *affinity = "NUMERIC";
  if (!take_word(script, "a type", &word, error)) return false;
  if (!vv_sql_take(rest, "(")) return true;
  do {
    if (!take_word(script, "a column", &word, error)) return false;
  } while (vv_sql_take(rest, "."));
  return take_phrase(script, ")", error);
}

static bool take_list(vv_script *script, vv_sql_function *function, bool of_columns,
                      vv_error *error) {
  if (!take_phrase(script, "(", error)) return false;
  if (!of_columns && vv_sql_take(&script->rest, ")")) return true;
  do {
    vv_text name = {0};
    const char *affinity;
    if (!take_word(script, "a name", &name, error) || !take_type(script, &affinity, error)) {
      return false;
    }
    if (of_columns) {
      vv_buffer_printf(&function->column_definitions, "%s\"%.*s\" %s",
                       function->columns.count ? "," : "", VV_TEXT_ARGS(name), affinity);
      vv_vec_push(&function->columns, keep_text(function, "", name));
    } else {
      vv_vec_push(&function->parameters, keep_text(function, "$", name));
    }
  } while (vv_sql_take(&script->rest, ","));
  return take_phrase(script, ")", error);
}

static bool take_result(vv_script *script, vv_sql_function *function, vv_error *error) {
  const char *affinity;
  if (!take_phrase(script, "RETURNS", error)) return false;
  return vv_sql_take(&script->rest, "TABLE") ? take_list(script, function, true, error)
                                             : take_type(script, &affinity, error);
}

static bool exists(const vv_sql *sql, vv_text name) {
  VV_EACH (function, &sql->functions) {
    if ((*function)->name && vv_sql_names(name, vv_text_of((*function)->name))) return true;
  }
  return false;
}

static bool has_parameter(const vv_sql_function *function, const char *name) {
  VV_EACH (parameter, &function->parameters) {
    if (name && !strcmp(*parameter, name)) return true;
  }
  return false;
}

static bool check_body(vv_script *script, vv_sql_function *function, const char *body,
                       vv_error *error) {
  if (sqlite3_prepare_v2(script->sql->db, function->body, -1, &function->idle, NULL)) {
    return vv_script_fail_in_sqlite(script, body, error);
  }
  int wanted = VV_MAX((int)function->columns.count, 1);
  if (sqlite3_column_count(function->idle) != wanted || !sqlite3_stmt_readonly(function->idle)) {
    vv_fail(error, "the body must be a SELECT of %d column%s", wanted, wanted == 1 ? "" : "s");
    return vv_script_fail_at(script, body, NULL, error);
  }
  for (int slot = 1; slot <= sqlite3_bind_parameter_count(function->idle); slot++) {
    const char *name = sqlite3_bind_parameter_name(function->idle, slot);
    if (has_parameter(function, name)) continue;
    vv_fail(error, "the function has no parameter %s", name ? name : "?");
    return vv_script_fail_at(script, body, NULL, error);
  }
  return true;
}

bool vv_script_create_function(vv_script *script, bool may_replace, vv_error *error) {
  vv_text name = {0};
  if (!take_word(script, "a name", &name, error)) return false;
  if (!may_replace && !script->is_module && exists(script->sql, name)) {
    vv_fail(error, "the function %.*s exists already", VV_TEXT_ARGS(name));
    return vv_script_fail_at(script, name.data, "CREATE OR REPLACE replaces it", error);
  }
  vv_sql_function *function = vv_sql_function_new(script->sql);
  if (!take_list(script, function, false, error) || !take_result(script, function, error) ||
      !take_phrase(script, "AS", error)) {
    return false;
  }
  vv_text body = vv_sql_take_to_semicolon(&script->rest);
  function->body = keep_text(function, "", body);
  // Preparing a body builds the tables that it names, which including a module must not do.
  if (!script->is_module && !check_body(script, function, body.data, error)) return false;
  function->name = keep_text(function, "", name);
  if (vv_sql_function_register(function) == SQLITE_OK) return true;
  function->name = NULL;
  vv_fail(error, "cannot create a function with this name and these parameters");
  return vv_script_fail_at(script, name.data, NULL, error);
}
