// Keeps the result of a SELECT as a table of columns.
#pragma once

#include "sql/connection.h"

// What a column may hold.
typedef enum {
  VV_KEEP_EXACTLY,  // any values, unchanged
  VV_KEEP_ANY,      // any values, but integers among reals become reals, as in all that follow
  VV_KEEP_NUMBERS,
  VV_KEEP_REALS,
  VV_KEEP_TEXT,
} vv_keeping;

typedef struct {
  // One for each column. If it is NULL all are kept exactly, and only those have an affinity whose
  // values are of the type that the statement declares.
  const vv_keeping *keepings;
  bool is_distinct;  // a row that repeats an earlier one is left out
  // If it is set, the types are those that this statement declares, and the names c0, c1...
  sqlite3_stmt *declaring;
} vv_storing;

// Finalizes the statement. Returns a finished table, or NULL.
vv_table *vv_store_rows(vv_sql *sql, sqlite3_stmt *statement, vv_storing how, vv_error *error);

// Reads a type as sqlite3_column_decltype gives it. False unless its affinity is that of ours.
bool vv_declared_type(const char *declared, vv_sql_type *type);
