// CREATE PERFETTO FUNCTION name(parameter TYPE, ...)
// RETURNS {TYPE | TABLE(column TYPE, ...)} AS SELECT ...
#include "sql/dialect/parts.h"
#include "sql/dialect/statements.h"
#include "sql/function.h"

static bool take_parameters(vv_script *script, vv_sql_function *function, vv_error *error) {
  vv_fields fields;
  if (!vv_take_fields(script, &fields, error)) return false;
  for (size_t i = 0; i < fields.count; i++) {
    vv_text name = fields.items[i].name;
    char *parameter = vv_arena_alloc(&script->sql->memory, name.size + sizeof "$");
    memcpy(stpcpy(parameter, "$"), name.data, name.size);
    vv_vec_push(&function->parameters,
                (vv_parameter){parameter, fields.items[i].keeping == VV_KEEP_REALS});
  }
  return true;
}

// Values are not checked against the types.
static bool take_result(vv_script *script, vv_sql_function *function, vv_error *error) {
  vv_keeping scalar;
  vv_fields fields;
  if (!vv_take_phrase(script, "RETURNS", error)) return false;
  if (!vv_sql_take(&script->rest, "TABLE")) return vv_take_type(script, &scalar, error);
  if (vv_sql_begins(script->rest, "()")) {
    return vv_script_expected(script, "some columns", error);
  }
  if (function->parameters.count > VV_MAX_TABLE_PARAMETERS) {
    vv_fail(error, "a table function can have at most %d parameters", VV_MAX_TABLE_PARAMETERS);
    return vv_script_fail_at(script, script->statement.data, NULL, error);
  }
  if (!vv_take_fields(script, &fields, error)) return false;
  for (size_t i = 0; i < fields.count; i++) {
    vv_buffer_printf(&function->column_definitions, "%s\"%.*s\" %s", i ? "," : "",
                     VV_TEXT_ARGS(fields.items[i].name),
                     fields.items[i].keeping == VV_KEEP_TEXT ? "TEXT" : "NUMERIC");
  }
  function->column_count = fields.count;
  return true;
}

// The latest with this name that SQLite could not tell from `function`, or NULL.
static vv_sql_function *find_rival(const vv_sql_function *function, vv_text name) {
  vv_sql_function *found = NULL;
  VV_EACH (entry, &function->sql->functions) {
    vv_sql_function *other = *entry;
    if (other->name && vv_sql_same_name(name, vv_text_of(other->name)) &&
        !other->column_count == !function->column_count &&
        (other->column_count || other->parameters.count == function->parameters.count)) {
      found = other;
    }
  }
  return found;
}

static bool has_parameter(const vv_sql_function *function, const char *name) {
  VV_EACH (parameter, &function->parameters) {
    if (name && !strcmp(parameter->name, name)) return true;
  }
  return false;
}

static bool check_statement(const vv_sql_function *function, sqlite3_stmt *body, vv_error *error) {
  int wanted = VV_MAX((int)function->column_count, 1);
  if (sqlite3_column_count(body) != wanted || !sqlite3_stmt_readonly(body)) {
    return vv_fail(error, "the body must be a SELECT of %d column%s", wanted,
                   wanted == 1 ? "" : "s");
  }
  for (int slot = 1; slot <= sqlite3_bind_parameter_count(body); slot++) {
    const char *name = sqlite3_bind_parameter_name(body, slot);
    if (!has_parameter(function, name)) {
      return vv_fail(error, "the function has no parameter %s", name ?: "?");
    }
  }
  return true;
}

static bool check_body(vv_script *script, const vv_sql_function *function, const char *body,
                       vv_error *error) {
  sqlite3_stmt *statement;
  if (vv_sql_prepare_to_check(script->sql, body, &statement) != SQLITE_OK) {
    return vv_script_fail_in_sqlite(script, body, error);
  }
  bool is_right = check_statement(function, statement, error);
  sqlite3_finalize(statement);
  return is_right || vv_script_fail_at(script, body, NULL, error);
}

bool vv_script_create_function(vv_script *script, bool may_replace, vv_error *error) {
  vv_text name, body;
  vv_sql_function *function = vv_sql_function_new(script->sql);
  if (!vv_take_name(script, "a name", &name, error) || !take_parameters(script, function, error) ||
      !take_result(script, function, error) || !vv_take_body(script, &body, error)) {
    return false;
  }
  vv_sql_function *rival = find_rival(function, name);
  if (rival && !rival->is_built_in && !may_replace) {
    return script->is_built_in || vv_fail_as_taken(script, "function", name, error);
  }
  function->is_built_in = script->is_built_in;
  function->body = vv_sql_keep(script->sql, body);
  function->name = vv_sql_keep(script->sql, name);
  if (vv_sql_function_register(function) != SQLITE_OK) {
    function->name = NULL;
    vv_fail(error, "cannot create a function with this name and these parameters now");
    return vv_script_fail_at(script, name.data, NULL, error);
  }
  // The body may call the function itself, so it is checked last. Preparing it builds the tables
  // that it names, which including a built-in module must not do.
  if (script->is_built_in || check_body(script, function, body.data, error)) return true;
  vv_sql_function_withdraw(function);
  if (rival) vv_sql_function_register(rival);
  return false;
}
