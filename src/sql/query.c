#include "sql/lexer.h"
#include "sql/operators/created.h"
#include "sql/rows.h"
#include "sql/script.h"

struct vv_query {
  vv_script script;
  vv_rows rows;    // of the current result, if there is one
  bool has_ended;  // that has given its last row
  char texts[];    // the statements, and their origin
};

vv_query *vv_query_start(vv_sql *sql, const char *text, size_t size, const char *origin,
                         vv_error *error) {
  if (!vv_source_check((vv_source){origin, {text, size}}, error)) return NULL;
  size_t origin_size = origin ? strlen(origin) + 1 : 0;
  vv_query *query = calloc(1, sizeof *query + size + 1 + origin_size);
  if (!query) {
    vv_fail(error, "out of memory");
    return NULL;
  }
  if (origin) origin = memcpy(query->texts + size + 1, origin, origin_size);
  vv_text copy = vv_source_copy(query->texts, (vv_text){text, size});
  query->script = vv_script_of(sql, (vv_source){origin, copy});
  query->has_ended = true;
  sql->catalog.is_interrupted = false;
  return query;
}

static vv_step give_up(vv_query *query) {
  query->script.unread.size = 0;
  query->script.sql->catalog.is_interrupted = false;
  return VV_STEP_FAILED;
}

static void close_result(vv_query *query) {
  query->script.sql->open_results -= query->rows.statement != NULL;
  sqlite3_finalize(query->rows.statement);
  query->rows = (vv_rows){.catalog = &query->script.sql->catalog};
}

static bool run_to_result(void *context, vv_error *error) {
  vv_query *query = context;
  return vv_script_next(&query->script, &query->rows.statement, error);
}

vv_step vv_query_next_result(vv_query *query, vv_error *error) {
  close_result(query);
  bool succeeded = vv_guard(run_to_result, query, error);
  query->has_ended = !query->rows.statement;
  query->script.sql->open_results += !query->has_ended;
  return !succeeded ? give_up(query) : query->has_ended ? VV_STEP_DONE : VV_STEP_READY;
}

static vv_step end_rows(vv_query *query, int status, vv_error *error) {
  const vv_script *script = &query->script;
  query->has_ended = true;
  if (status == SQLITE_DONE) {
    // A scan that was read directly would go on locking its table.
    query->rows.direct = NULL;
    sqlite3_reset(query->rows.statement);
    return VV_STEP_DONE;
  }
  if (status == SQLITE_AUTH) {
    vv_script_fail_in_sqlite(script, script->statement.data, error);
  } else {
    vv_fail(error, "%s", vv_rows_failure(&query->rows, status));
    vv_script_fail_with_cause(script, script->statement.data, error);
  }
  return give_up(query);
}

vv_step vv_query_next_row(vv_query *query, vv_error *error) {
  if (query->has_ended) return VV_STEP_DONE;
  int status = vv_rows_step(&query->rows);
  return VV_LIKELY(status == SQLITE_ROW) ? VV_STEP_READY : end_rows(query, status, error);
}

static bool is_at_last_statement(const vv_query *query) {
  vv_text rest = query->script.unread;
  while (vv_sql_take(&rest, ";")) continue;
  return !vv_sql_peek_token(rest).size;
}

vv_step vv_query_last_result(vv_query *query, vv_error *error) {
  vv_step step;
  while ((step = vv_query_next_result(query, error)) == VV_STEP_READY) {
    if (is_at_last_statement(query)) break;
    while ((step = vv_query_next_row(query, error)) == VV_STEP_READY) continue;
    if (step == VV_STEP_FAILED) break;
  }
  return step;
}

size_t vv_query_column_count(const vv_query *query) {
  return sqlite3_column_count(query->rows.statement);
}

const char *vv_query_column_name(const vv_query *query, size_t column) {
  const char *name = sqlite3_column_name(query->rows.statement, (int)column);
  return name ? name : "";
}

vv_value vv_query_value(const vv_query *query, size_t column) {
  return vv_rows_value(&query->rows, column);
}

vv_rows *vv_query_rows(vv_query *query) { return &query->rows; }

void vv_query_close(vv_query *query) {
  if (!query) return;
  close_result(query);
  vv_created_sweep(query->script.sql);
  vv_expansion_free(&query->script.expansion);
  free(query);
}
