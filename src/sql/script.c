#include "sql/script.h"

#include "sql/dialect/parts.h"
#include "sql/dialect/statements.h"
#include "sql/lexer.h"
#include "sql/operators/created.h"
#include "sql/rewriting/rewrites.h"

static bool expose_native_table(vv_script *script, vv_error *error) {
  const vv_table_kind *kind =
      vv_catalog_kind(&script->sql->catalog, vv_sql_peek_token(script->rest));
  if (!kind) return vv_script_expected(script, "a native table", error);
  vv_sql_expose(script->sql, kind);
  return true;
}

static bool create(vv_script *script, bool may_replace, vv_error *error) {
  vv_text *rest = &script->rest;
  if (vv_sql_take(rest, "TABLE")) return vv_script_create_table(script, may_replace, error);
  if (vv_sql_take(rest, "VIEW")) return vv_script_create_view(script, may_replace, error);
  if (vv_sql_take(rest, "FUNCTION")) return vv_script_create_function(script, may_replace, error);
  if (vv_sql_take(rest, "MACRO")) return vv_script_create_macro(script, may_replace, error);
  if (vv_sql_take(rest, "INDEX")) return vv_script_create_index(script, may_replace, error);
  return vv_script_expected(script, "TABLE, VIEW, FUNCTION, MACRO or INDEX", error);
}

static bool run_in_sqlite(vv_script *script, sqlite3_stmt **result, vv_error *error) {
  sqlite3_stmt *statement;
  const char *start = script->statement.data, *tail;
  if (sqlite3_prepare_v2(script->sql->db, start, -1, &statement, &tail) != SQLITE_OK) {
    return vv_script_fail_in_sqlite(script, start, error);
  }
  // SQLite and we can disagree on where malformed text ends.
  if (vv_sql_peek_token(vv_text_of(tail)).size) {
    sqlite3_finalize(statement);
    script->rest = vv_text_of(tail);
    return vv_script_expected(script, "the end of the statement", error);
  }
  if (!statement) return true;
  if (sqlite3_column_count(statement)) {
    *result = vv_sql_rewrite(script->sql, statement);
    return true;
  }
  return vv_sql_finish_statement(script->sql, statement) == SQLITE_OK ||
         vv_script_fail_in_sqlite(script, start, error);
}

// Many of our tables are views in Perfetto, which scripts drop before they make their own.
static bool drops_our_table(vv_sql *sql, vv_text rest) {
  if (!vv_sql_take(&rest, "DROP TABLE") && !vv_sql_take(&rest, "DROP VIEW")) return false;
  vv_sql_take(&rest, "IF EXISTS");
  vv_text name = vv_sql_unquoted(vv_sql_take_token(&rest));
  return !vv_sql_peek_token(rest).size && vv_sql_withdraw(sql, name);
}

// SELECT IMPORT('name') is the old spelling of INCLUDE.
static bool take_import(vv_text *statement) {
  vv_text rest = *statement;
  if (!vv_sql_take(&rest, "SELECT IMPORT(")) return false;
  vv_text name = vv_sql_unquoted(vv_sql_take_token(&rest));
  if (!vv_sql_same(rest, vv_text_of(")"))) return false;
  *statement = name;
  return true;
}

static bool run_statement(vv_script *script, sqlite3_stmt **result, vv_error *error) {
  vv_text *rest = &script->rest;
  if (script->sql->catalog.is_interrupted) {
    vv_fail(error, "%s", sqlite3_errstr(SQLITE_INTERRUPT));
    return vv_script_fail_at(script, rest->data, NULL, error);
  }
  if (vv_sql_take(rest, "INCLUDE")) {
    return vv_take_phrase(script, "PERFETTO MODULE", error) && vv_script_include(script, error);
  }
  if (take_import(rest)) return vv_script_include(script, error);
  if (vv_calls_create_function(*rest)) return vv_script_call_create_function(script, error);
  if (drops_our_table(script->sql, *rest)) return true;
  if (vv_sql_take(rest, "CREATE PERFETTO")) return create(script, false, error);
  if (vv_sql_take(rest, "CREATE OR REPLACE PERFETTO")) return create(script, true, error);
  if (vv_sql_take(rest, "DROP PERFETTO")) return vv_script_drop_index(script, error);
  if (vv_creates_span_join(*rest)) return vv_script_create_span_join(script, error);
  if (script->is_built_in && vv_sql_take(rest, "CREATE NATIVE TABLE")) {
    return expose_native_table(script, error);
  }
  return run_in_sqlite(script, result, error);
}

// The body of a trigger has semicolons of its own.
static vv_text take_statement(vv_text *unread) {
  vv_text statement = vv_sql_take_to_semicolon(unread), words = statement;
  vv_sql_take(&words, "EXPLAIN");
  if (!vv_sql_take(&words, "CREATE TRIGGER") && !vv_sql_take(&words, "CREATE TEMP TRIGGER") &&
      !vv_sql_take(&words, "CREATE TEMPORARY TRIGGER")) {
    return statement;
  }
  while (!vv_sql_take(unread, "; END") && vv_sql_take(unread, ";")) {
    vv_sql_take_to_semicolon(unread);
  }
  return vv_text_between(statement.data, unread->data);
}

static bool defines_macro(vv_text statement) {
  return vv_sql_take(&statement, "CREATE PERFETTO MACRO") ||
         vv_sql_take(&statement, "CREATE OR REPLACE PERFETTO MACRO");
}

// The calls in a macro's body wait until it is called itself.
static bool read_statement(vv_script *script, vv_error *error) {
  vv_text written = take_statement(&script->unread);
  if (defines_macro(written)) {
    vv_expand_nothing(&script->expansion, written);
  } else if (!vv_expand_macros(script, written, error)) {
    return false;
  }
  script->statement.data = vv_buffer_string(&script->expansion.text);
  script->statement.size = script->expansion.text.count;
  script->rest = script->statement;
  return true;
}

bool vv_script_next(vv_script *script, sqlite3_stmt **result, vv_error *error) {
  *result = NULL;
  while (!*result && vv_sql_peek_token(script->unread).size) {
    if (vv_sql_take(&script->unread, ";")) continue;
    vv_created_sweep(script->sql);
    script->sql->catalog.most_planned_rows = 0;
    if (!read_statement(script, error) || !run_statement(script, result, error)) return false;
  }
  return true;
}

static bool run_without_results(void *context, vv_error *error) {
  vv_script *script = context;
  sqlite3_stmt *result;
  if (!vv_script_next(script, &result, error)) return false;
  if (!result) return true;
  sqlite3_finalize(result);
  vv_fail(error, "a module cannot return rows");
  return vv_script_fail_at(script, script->statement.data, NULL, error);
}

bool vv_script_run_all(vv_script *script, vv_error *error) {
  bool succeeded = vv_guard(run_without_results, script, error);
  vv_expansion_free(&script->expansion);
  return succeeded;
}
