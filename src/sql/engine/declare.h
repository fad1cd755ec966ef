// The start and the end of every kind of virtual table.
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
