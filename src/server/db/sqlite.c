#include <sqlite3.h>
#include <stdio.h>

#include "server/db/driver.h"
#include "server/db/sqlite_wipe.h"

enum { BUSY_TIMEOUT_MS = 30000, OPEN_PAUSE_MS = 10 };
enum { SCRUB_TRIES = 12, SCRUB_WAIT_MS = 200 };

// A commit is durable, and what is deleted is overwritten. EXTRA is the same as FULL in WAL mode,
// but SQLite silently keeps its rollback journal where it cannot have that mode.
static const char SETTINGS[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;"
    "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8000;"
    "PRAGMA max_page_count = " VV_SQLITE_MOST_PAGES;

static bool fail(vv_db *db, vv_error *error) {
  int code = sqlite3_errcode(db->connection);
  bool is_rejected = code == SQLITE_ERROR || code == SQLITE_CONSTRAINT || code == SQLITE_TOOBIG ||
                     code == SQLITE_MISMATCH || code == SQLITE_RANGE;
  db->failure = is_rejected ? VV_DB_REJECTED : VV_DB_UNAVAILABLE;
  return vv_fail(error, "%s: %s", db->pool->location, sqlite3_errmsg(db->connection));
}

static bool run_script(vv_db *db, const char *sql, vv_error *error) {
  return !sqlite3_exec(db->connection, sql, NULL, NULL, NULL) || fail(db, error);
}

static void disconnect(vv_db *db) {
  VV_EACH (prepared, &db->prepared) {
    sqlite3_finalize(prepared->handle);
    free(prepared->key);
  }
  vv_vec_free(&db->prepared);
  sqlite3_close(db->connection);
  free(db->wiper);
  db->connection = db->wiper = NULL;
}

// SQLite does not wait for its locks while two processes turn a new file to WAL mode.
static bool configure(vv_db *db, vv_error *error) {
  db->wiper = vv_sqlite_wipe_on_write(db->connection);
  sqlite3_busy_timeout(db->connection, BUSY_TIMEOUT_MS);
  for (int ms = 0; !run_script(db, SETTINGS, error); ms += sqlite3_sleep(OPEN_PAUSE_MS)) {
    if (sqlite3_errcode(db->connection) != SQLITE_BUSY || ms > BUSY_TIMEOUT_MS) return false;
  }
  return true;
}

static bool connect(vv_db *db, vv_error *error) {
  if (db->connection) return true;
  sqlite3 *connection;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  int code = sqlite3_open_v2(db->pool->location, &connection, flags, NULL);
  db->connection = connection;
  if (code ? fail(db, error) : configure(db, error)) return true;
  disconnect(db);
  return false;
}

static sqlite3_stmt *prepare(vv_db *db, const char *sql) {
  const vv_db_prepared *known = vv_db_find_prepared(db, sql);
  if (known) return known->handle;
  sqlite3_stmt *statement;
  sqlite3_prepare_v3(db->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL);
  if (statement) vv_db_add_prepared(db, sql, statement);
  return statement;
}

// To SQLite, $2 is a name and not a position.
static int bind(sqlite3_stmt *statement, size_t number, const vv_db_value *value) {
  char name[24];
  snprintf(name, sizeof name, "$%zu", number);
  int at = sqlite3_bind_parameter_index(statement, name);
  const vv_text text = value->text;
  if (!at || value->is_null) return SQLITE_OK;
  if (value->type == VV_DB_INT) return sqlite3_bind_int64(statement, at, value->integer);
  return value->type == VV_DB_TEXT
             ? sqlite3_bind_text64(statement, at, text.data, text.size, SQLITE_STATIC, SQLITE_UTF8)
             : sqlite3_bind_blob64(statement, at, text.data, text.size, SQLITE_STATIC);
}

static vv_db_value read_cell(vv_db *db, sqlite3_stmt *statement, int column) {
  int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return (vv_db_value){.is_null = true};
  if (type == SQLITE_INTEGER) return vv_db_int(sqlite3_column_int64(statement, column));
  const char *bytes = sqlite3_column_blob(statement, column);
  vv_text text = vv_db_keep(db, (vv_text){bytes, (size_t)sqlite3_column_bytes(statement, column)});
  return type == SQLITE_BLOB ? vv_db_bytes(text) : vv_db_text(text);
}

typedef struct {
  vv_db *db;
  sqlite3_stmt *statement;
  vv_db_args args;
  vv_db_rows *rows;
  VV_VEC(vv_db_value) cells;
} execution;

static void keep_result(execution *self) {
  vv_db_rows *rows = self->rows;
  size_t size = self->cells.count * sizeof *rows->cells;
  rows->cells =
      (vv_db_value *)vv_db_keep(self->db, (vv_text){(char *)self->cells.items, size}).data;
  rows->names = vv_arena_alloc(&self->db->results, rows->width * sizeof *rows->names);
  for (size_t i = 0; i < rows->width; i++) {
    const char *name = sqlite3_column_name(self->statement, (int)i) ?: "";
    rows->names[i] = vv_db_keep(self->db, vv_text_of(name)).data;
  }
  if (!sqlite3_stmt_readonly(self->statement))
    rows->changed = sqlite3_changes(self->db->connection);
}

static bool execute(void *context, vv_error *error) {
  execution *self = context;
  for (size_t i = 0; i < self->args.count; i++) {
    if (bind(self->statement, i + 1, &self->args.items[i])) return fail(self->db, error);
  }
  int code, width = sqlite3_column_count(self->statement);
  for (; (code = sqlite3_step(self->statement)) == SQLITE_ROW; self->rows->count++) {
    for (int i = 0; i < width; i++) {
      vv_vec_push(&self->cells, read_cell(self->db, self->statement, i));
    }
  }
  if (code != SQLITE_DONE) return fail(self->db, error);
  self->rows->width = (size_t)width;
  keep_result(self);
  return true;
}

static bool run(vv_db *db, const char *sql, vv_db_args args, vv_db_rows *rows, vv_error *error) {
  execution self = {db, prepare(db, sql), args, .rows = rows};
  if (!self.statement) return fail(db, error);
  bool queues = !db->is_in_transaction && !sqlite3_stmt_readonly(self.statement);
  if (queues) pthread_mutex_lock(&db->pool->writer);
  bool has_run = vv_guard(execute, &self, error);
  sqlite3_reset(self.statement);
  if (queues) pthread_mutex_unlock(&db->pool->writer);
  sqlite3_clear_bindings(self.statement);
  vv_vec_free(&self.cells);
  return has_run;
}

// Writers wait while this waits for readers, so it tries in short turns.
static bool scrub(vv_db *db, vv_error *error) {
  for (int tries = 1;; tries++, sqlite3_sleep(SCRUB_WAIT_MS)) {
    pthread_mutex_lock(&db->pool->writer);
    sqlite3_busy_timeout(db->connection, SCRUB_WAIT_MS);
    int code =
        sqlite3_wal_checkpoint_v2(db->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db->connection, BUSY_TIMEOUT_MS);
    pthread_mutex_unlock(&db->pool->writer);
    if (code != SQLITE_BUSY) return !code || fail(db, error);
    if (tries == SCRUB_TRIES)
      return vv_fail(error, "a reader keeps SQLite's log from being emptied");
  }
}

const vv_db_driver vv_sqlite_driver = {"sqlite", true, connect, disconnect, run, run_script, scrub};
