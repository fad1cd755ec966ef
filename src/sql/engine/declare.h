// What every kind of virtual table needs.
#pragma once

#include <sqlite3.h>
#include <stdlib.h>

// For xConnect: declares the columns from `schema`, which it releases, and allocates a zeroed table
// of `size` bytes.
static inline int vv_declare_table(sqlite3 *db, sqlite3_str *schema, size_t size,
                                   sqlite3_vtab **table) {
  char *text = sqlite3_str_finish(schema);
  int status = text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;
  sqlite3_free(text);
  if (status != SQLITE_OK) return status;
  sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
  return (*table = calloc(1, size)) ? SQLITE_OK : SQLITE_NOMEM;
}

static inline int vv_free_table(sqlite3_vtab *table) {
  free(table);
  return SQLITE_OK;
}

// Makes the message that of the table's next error, and returns `status`.
static inline int vv_fail_in_table(sqlite3_vtab *table, int status, const char *message) {
  char *copy = sqlite3_mprintf("%s", message);
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = copy;
  return status;
}

// The constraint that gives a table function's hidden column its value, or -1.
static inline int vv_find_argument(const sqlite3_index_info *request, int column) {
  int found = -1;
  for (int term = 0; term < request->nConstraint; term++) {
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[term];
    if (constraint->iColumn == column && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ) found = term;
  }
  return found;
}

// For a request that lacks an argument. That is no error yet: SQLite also asks about each side of
// an OR alone.
static inline void vv_discourage_plan(sqlite3_index_info *request) {
  request->estimatedRows = 1 << 30;
  request->estimatedCost = 1e30;
}
