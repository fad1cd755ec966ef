#include "sql/script.h"

#include "sql/grouping/rewrite.h"
#include "sql/lexer.h"

static bool expose_native_table(vv_script *script, vv_error *error) {
  const vv_table_kind *kind =
      vv_catalog_kind(&script->sql->catalog, vv_sql_peek_token(script->rest));
  if (!kind) return vv_script_expected(script, "a native table", error);
  vv_sql_take_token(&script->rest);
  vv_sql_expose(script->sql, kind);
  return true;
}

static bool create(vv_script *script, bool may_replace, vv_error *error) {
  if (vv_sql_take(&script->rest, "FUNCTION")) {
    return vv_script_create_function(script, may_replace, error);
  }
  vv_fail(error, "only functions can be created with CREATE PERFETTO");
  return vv_script_fail_at(script, vv_sql_peek_token(script->rest).data,
                           "CREATE TABLE, CREATE VIEW and CREATE INDEX work as in SQLite", error);
}

static bool run_in_sqlite(vv_script *script, sqlite3_stmt **result, vv_error *error) {
  sqlite3_stmt *statement;
  const char *tail;
  int status = sqlite3_prepare_v2(script->sql->db, script->statement, -1, &statement, &tail);
  if (status != SQLITE_OK) return vv_script_fail_in_sqlite(script, script->statement, error);
  script->rest = vv_text_between(tail, vv_text_end(script->whole));
  if (sqlite3_column_count(statement)) {
    *result = vv_group_by_hashing(statement);
    return true;
  }
  while (statement && sqlite3_step(statement) == SQLITE_ROW) continue;
  return sqlite3_finalize(statement) == SQLITE_OK ||
         vv_script_fail_in_sqlite(script, script->statement, error);
}

static bool run_statement(vv_script *script, sqlite3_stmt **result, vv_error *error) {
  vv_text *rest = &script->rest;
  if (vv_sql_take(rest, ";")) return true;
  if (vv_sql_take(rest, "INCLUDE")) return vv_script_include(script, error);
  if (vv_sql_take(rest, "CREATE PERFETTO")) return create(script, false, error);
  if (vv_sql_take(rest, "CREATE OR REPLACE PERFETTO")) return create(script, true, error);
  if (script->is_module && vv_sql_take(rest, "CREATE NATIVE TABLE")) {
    return expose_native_table(script, error);
  }
  return run_in_sqlite(script, result, error);
}

bool vv_script_next(vv_script *script, sqlite3_stmt **result, vv_error *error) {
  *result = NULL;
  for (vv_text first; !*result && (first = vv_sql_peek_token(script->rest)).size;) {
    script->statement = first.data;
    if (!run_statement(script, result, error)) return false;
  }
  return true;
}
