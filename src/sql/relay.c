#include "sql/relay.h"

typedef struct {
  sqlite3_vtab base;
  vv_relay *relay;
} relay_table;

static vv_relay *relay_of(const sqlite3_vtab_cursor *cursor) {
  return ((relay_table *)cursor->pVtab)->relay;
}

static int connect_table(sqlite3 *db, void *context, __attribute__((unused)) int argc,
                         __attribute__((unused)) const char *const *argv, sqlite3_vtab **table,
                         __attribute__((unused)) char **message) {
  vv_relay *relay = context;
  sqlite3_str *text = sqlite3_str_new(db);
  for (int i = 0; i < sqlite3_column_count(relay->rows.statement); i++) {
    sqlite3_str_appendf(text, "%s c%d", i ? "," : "CREATE TABLE x(", i);
  }
  sqlite3_str_appendall(text, ")");
  char *declaration = sqlite3_str_finish(text);
  int status = declaration ? sqlite3_declare_vtab(db, declaration) : SQLITE_NOMEM;
  sqlite3_free(declaration);
  if (status != SQLITE_OK) return status;
  relay_table *self = calloc(1, sizeof *self);
  if (!self) return SQLITE_NOMEM;
  self->relay = relay;
  *table = &self->base;
  return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table) {
  free(table);
  return SQLITE_OK;
}

static int plan(__attribute__((unused)) sqlite3_vtab *table,
                __attribute__((unused)) sqlite3_index_info *request) {
  return SQLITE_OK;
}

static int open_cursor(__attribute__((unused)) sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  *cursor = calloc(1, sizeof **cursor);
  return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
  free(cursor);
  return SQLITE_OK;
}

static int next(sqlite3_vtab_cursor *cursor) {
  vv_relay *relay = relay_of(cursor);
  relay->status = vv_rows_step(&relay->rows);
  return relay->status == SQLITE_ROW || relay->status == SQLITE_DONE ? SQLITE_OK : SQLITE_ERROR;
}

static int filter(sqlite3_vtab_cursor *cursor, __attribute__((unused)) int number,
                  __attribute__((unused)) const char *text, __attribute__((unused)) int argc,
                  __attribute__((unused)) sqlite3_value **argv) {
  return next(cursor);
}

static int is_at_end(sqlite3_vtab_cursor *cursor) { return relay_of(cursor)->status != SQLITE_ROW; }

static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column) {
  vv_value value = vv_rows_value(&relay_of(cursor)->rows, (size_t)column);
  switch (value.type) {
    case VV_VALUE_NULL:
      break;
    case VV_VALUE_INTEGER:
      sqlite3_result_int64(result, value.integer);
      break;
    case VV_VALUE_REAL:
      sqlite3_result_double(result, value.real);
      break;
    case VV_VALUE_TEXT:
      sqlite3_result_text(result, value.data, (int)value.size, SQLITE_STATIC);
      break;
    case VV_VALUE_BYTES:
      sqlite3_result_blob(result, value.data, (int)value.size, SQLITE_STATIC);
      break;
  }
  return SQLITE_OK;
}

int vv_relay_register(sqlite3 *db, vv_relay *relay) {
  static const sqlite3_module MODULE = {
      .xConnect = connect_table,
      .xBestIndex = plan,
      .xDisconnect = disconnect_table,
      .xOpen = open_cursor,
      .xClose = close_cursor,
      .xFilter = filter,
      .xNext = next,
      .xEof = is_at_end,
      .xColumn = read_column,
  };
  return sqlite3_create_module(db, "sqlite_relay", &MODULE, relay);
}
