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

// `keepings` has an entry for each column, or is NULL to keep all exactly. Finalizes the statement.
// Returns a finished table, or NULL.
vv_table *vv_store_rows(vv_sql *sql, sqlite3_stmt *statement, const vv_keeping *keepings,
                        vv_error *error);

// Prepares the SELECT, and keeps all that it gives exactly.
vv_table *vv_store_select(vv_sql *sql, const char *select, vv_error *error);
