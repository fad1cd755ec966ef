// What db.c and its two drivers share.
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/embedded.h"
#include "server/db/db.h"

typedef struct {
  const char *dialect;
  bool has_one_writer;
  // Does nothing if the connection is open and sound.
  bool (*connect)(vv_db *db, vv_error *error);
  void (*disconnect)(vv_db *db);
  bool (*run)(vv_db *db, const char *sql, vv_db_args args, vv_db_rows *rows, vv_error *error);
  bool (*run_script)(vv_db *db, const char *sql, vv_error *error);
  bool (*scrub)(vv_db *db, vv_error *error);  // may be NULL
} vv_db_driver;

extern const vv_db_driver vv_sqlite_driver, vv_postgres_driver;

typedef enum { VV_DB_REJECTED, VV_DB_DEADLOCKED, VV_DB_UNAVAILABLE } vv_db_failure;

typedef struct {
  char *key;
  void *handle;
} vv_db_prepared;

struct vv_db {
  vv_db_pool *pool;
  void *connection;
  void *wiper;  // SQLite's
  VV_VEC(vv_db_prepared) prepared;
  vv_arena results;
  vv_db_failure failure;
  bool is_taken, is_in_transaction;
};

typedef struct {
  vv_text name;
  vv_buffer sql;
} vv_db_named;

struct vv_db_pool {
  const vv_db_driver *driver;
  char *location;
  VV_VEC(vv_db_named) statements;
  vv_db *connections;
  size_t size;
  pthread_mutex_t lock;
  pthread_cond_t has_free;
  // SQLite would make writers sleep and try again, so those of one process queue here instead.
  pthread_mutex_t writer;
};

// The statement that was prepared under this key, or NULL.
vv_db_prepared *vv_db_find_prepared(const vv_db *db, const char *key);
vv_db_prepared *vv_db_add_prepared(vv_db *db, const char *key, void *handle);

// The text of a named statement in this database's dialect, or NULL.
const char *vv_db_statement(const vv_db *db, const char *name);

// As vv_db_run, for a statement that has no name.
const vv_db_rows *vv_db_run_sql(vv_db *db, const char *sql, vv_db_args args, vv_error *error);

// Runs a COPY FROM STDIN, and feeds it the first columns of these rows.
bool vv_postgres_copy_in(vv_db *db, const char *sql, const vv_db_rows *rows, size_t columns,
                         vv_error *error);

// A copy among the results, with a NUL after it.
vv_text vv_db_keep(vv_db *db, vv_text text);

// Appends a line unless it is marked for another dialect.
void vv_db_append_line(const vv_db_pool *pool, vv_text line, vv_buffer *sql);

void vv_db_load_statements(vv_db_pool *pool);
bool vv_db_migrate(vv_db_pool *pool, vv_error *error);
