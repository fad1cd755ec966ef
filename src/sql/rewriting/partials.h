// A table that runs a statement and folds its rows by key in a hash table. The hash table is
// emptied whenever it is full, so a key can come more than once: the rows are parts of groups, for
// an outer GROUP BY to merge.
#pragma once

#include "sql/operators/folder.h"

typedef struct {
  vv_catalog *catalog;
  sqlite3_stmt *source;
  unsigned count;
  vv_fold folds[VV_MAX_PARTIAL_COLUMNS];  // of each column of the source, into c0, c1...
} vv_partials;

// To stand after FROM.
#define VV_PARTIALS_TABLE "_partials(:_partials)"

bool vv_partials_register(sqlite3 *db);

// Gives the statement a copy of `partials`. It takes over the source, and sets that to NULL.
bool vv_partials_bind(sqlite3_stmt *statement, vv_partials *partials);
