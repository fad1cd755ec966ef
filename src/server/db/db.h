// One interface over SQLite and PostgreSQL.
//
// Statements stand in src/server/statements/*.sql, each below a line `-- name: NAME`, and take $1,
// $2 and so on. There and in migrations, a line that ends in `-- sqlite` or `-- postgres` is for
// that database alone. Each connection prepares a statement once.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef struct vv_db_pool vv_db_pool;
typedef struct vv_db vv_db;  // a connection, for one thread at a time

typedef enum { VV_DB_INT, VV_DB_TEXT, VV_DB_BYTES } vv_db_type;

// In a result, `text` has a NUL after it, and a null is all zeros but for `is_null`.
typedef struct {
  vv_db_type type;
  bool is_null;
  int64_t integer;
  vv_text text;
} vv_db_value;

static inline vv_db_value vv_db_null(vv_db_type type) {
  return (vv_db_value){.type = type, .is_null = true};
}
static inline vv_db_value vv_db_int(int64_t value) {
  return (vv_db_value){VV_DB_INT, .integer = value};
}
// An absent text or a NULL string is null. NUL, and bytes that are not UTF-8, become U+FFFD.
static inline vv_db_value vv_db_text(vv_text text) {
  return (vv_db_value){VV_DB_TEXT, .is_null = !text.data, .text = text};
}
static inline vv_db_value vv_db_string(const char *string) {
  return string ? vv_db_text(vv_text_of(string)) : vv_db_null(VV_DB_TEXT);
}
static inline vv_db_value vv_db_bytes(vv_text bytes) {
  return (vv_db_value){VV_DB_BYTES, .is_null = !bytes.data, .text = bytes};
}

typedef struct {
  const vv_db_value *items;
  size_t count;
} vv_db_args;

#define VV_DB_NO_ARGS ((vv_db_args){0})
#define VV_DB_ARGS(...)                       \
  ((vv_db_args){(vv_db_value[]){__VA_ARGS__}, \
                sizeof((vv_db_value[]){__VA_ARGS__}) / sizeof(vv_db_value)})

// It needs no freeing, and lasts until the connection is given back.
typedef struct {
  size_t count, width;
  int64_t changed;  // by an INSERT, UPDATE or DELETE
  const char **names;
  vv_db_value *cells;
} vv_db_rows;

static inline const vv_db_value *vv_db_row(const vv_db_rows *rows, size_t index) {
  return rows->cells + index * rows->width;
}

// Runs the statement of that name; NULL if it fails.
const vv_db_rows *vv_db_run(vv_db *db, const char *name, vv_db_args args, vv_error *error);

// The same, with the result in the caller's arena: for work that reads more than should be kept.
const vv_db_rows *vv_db_run_into(vv_db *db, vv_arena *arena, const char *name, vv_db_args args,
                                 vv_error *error);

// Commits durably if `work` returns true, and rolls back otherwise. After a deadlock `work` runs
// again. A commit that fails may still have happened.
typedef bool (*vv_db_work)(vv_db *db, void *context, vv_error *error);
bool vv_db_transact(vv_db *db, vv_db_work work, void *context, vv_error *error);

// Whether the last failure was the database's own, such as a restart or a full disk.
bool vv_db_was_unavailable(const vv_db *db);

// Clears what has been deleted out of the database's own files, as far as it allows.
bool vv_db_scrub(vv_db *db, vv_error *error);

bool vv_db_is_url(const char *location);

// `location` is a postgresql:// URL or the path of a SQLite file. Brings the schema up to date, and
// refuses a newer one.
vv_db_pool *vv_db_pool_open(const char *location, size_t size, vv_error *error);
void vv_db_pool_close(vv_db_pool *pool);

// Waits for a free connection. It connects on first use, and again after the database restarts.
vv_db *vv_db_take(vv_db_pool *pool);
void vv_db_give_back(vv_db *db);

// One transaction, on a connection that is taken for it.
bool vv_db_pool_transact(vv_db_pool *pool, vv_db_work work, void *context, vv_error *error);
