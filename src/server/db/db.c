#include "base/unicode.h"
#include "server/db/driver.h"

enum { TRIES = 5 };

vv_text vv_db_keep(vv_db *db, vv_text text) {
  char *copy = vv_arena_alloc(&db->results, text.size + 1);
  if (text.size) memcpy(copy, text.data, text.size);
  return (vv_text){copy, text.size};
}

vv_db_prepared *vv_db_find_prepared(const vv_db *db, const char *key) {
  VV_EACH (prepared, &db->prepared) {
    if (!strcmp(prepared->key, key)) return prepared;
  }
  return NULL;
}

vv_db_prepared *vv_db_add_prepared(vv_db *db, const char *key, void *handle) {
  vv_vec_push(&db->prepared, (vv_db_prepared){strcpy(vv_alloc(strlen(key) + 1, 1), key), handle});
  return vv_vec_last(&db->prepared);
}

// PostgreSQL refuses what is not UTF-8, and both databases should hold the same.
static vv_text as_utf8(vv_db *db, vv_text text) {
  const vv_text replacement = vv_text_of("\xef\xbf\xbd");
  char *start = vv_arena_alloc(&db->results, text.size * replacement.size + 1), *end = start;
  while (text.size) {
    const char *first = text.data;
    uint32_t code = vv_utf8_consume(&text);
    bool is_valid = code && code != VV_REPLACEMENT_CHARACTER;
    vv_text character = is_valid ? vv_text_between(first, text.data) : replacement;
    end = mempcpy(end, character.data, character.size);
  }
  return vv_text_between(start, end);
}

const vv_db_rows *vv_db_run_sql(vv_db *db, const char *sql, vv_db_args args, vv_error *error) {
  const vv_db_driver *driver = db->pool->driver;
  vv_db_value *values = vv_arena_alloc(&db->results, args.count * sizeof *values);
  for (size_t i = 0; i < args.count; i++) {
    values[i] = args.items[i];
    if (values[i].type == VV_DB_TEXT) values[i].text = as_utf8(db, values[i].text);
  }
  vv_db_rows *rows = vv_arena_alloc(&db->results, sizeof *rows);
  bool has_run = (db->is_in_transaction || driver->connect(db, error)) &&
                 driver->run(db, sql, (vv_db_args){values, args.count}, rows, error);
  return has_run ? rows : NULL;
}

const vv_db_rows *vv_db_run(vv_db *db, const char *name, vv_db_args args, vv_error *error) {
  const char *sql = vv_db_statement(db, name);
  if (!sql) return vv_fail(error, "there is no statement %s", name), NULL;
  const vv_db_rows *rows = vv_db_run_sql(db, sql, args, error);
  if (!rows && db->failure == VV_DB_REJECTED) vv_fail(error, "%s: %s", name, error->message);
  return rows;
}

typedef struct {
  vv_db *db;
  const char *name;
  vv_db_args args;
  const vv_db_rows *rows;
} named_run;

static bool run_named(void *context, vv_error *error) {
  named_run *self = context;
  return (self->rows = vv_db_run(self->db, self->name, self->args, error));
}

const vv_db_rows *vv_db_run_into(vv_db *db, vv_arena *arena, const char *name, vv_db_args args,
                                 vv_error *error) {
  const vv_arena own = db->results;
  named_run self = {db, name, args, NULL};
  db->results = *arena;
  vv_guard(run_named, &self, error);
  *arena = db->results;
  db->results = own;
  return self.rows;
}

typedef struct {
  vv_db *db;
  vv_db_work work;
  void *context;
} transaction;

static bool work_and_commit(void *context, vv_error *error) {
  const transaction *self = context;
  return vv_db_run(self->db, "begin", VV_DB_NO_ARGS, error) &&
         self->work(self->db, self->context, error) &&
         vv_db_run(self->db, "commit", VV_DB_NO_ARGS, error);
}

static bool try_transaction(transaction *self, vv_error *error) {
  vv_db *db = self->db;
  const vv_db_driver *driver = db->pool->driver;
  db->failure = VV_DB_REJECTED;
  if (!driver->connect(db, error)) return false;
  if (driver->has_one_writer) pthread_mutex_lock(&db->pool->writer);
  db->is_in_transaction = true;
  bool is_committed = vv_guard(work_and_commit, self, error);
  if (!is_committed) {
    // This fails harmlessly if the database has rolled back by itself.
    vv_db_failure cause = db->failure;
    driver->run_script(db, "ROLLBACK", &(vv_error){0});
    db->failure = cause;
  }
  db->is_in_transaction = false;
  if (driver->has_one_writer) pthread_mutex_unlock(&db->pool->writer);
  return is_committed;
}

bool vv_db_transact(vv_db *db, vv_db_work work, void *context, vv_error *error) {
  transaction self = {db, work, context};
  for (int tries = 1; !try_transaction(&self, error); tries++) {
    if (db->failure != VV_DB_DEADLOCKED || tries == TRIES) return false;
  }
  return true;
}

bool vv_db_was_unavailable(const vv_db *db) { return db->failure != VV_DB_REJECTED; }

bool vv_db_scrub(vv_db *db, vv_error *error) {
  const vv_db_driver *driver = db->pool->driver;
  return !driver->scrub || (driver->connect(db, error) && driver->scrub(db, error));
}
