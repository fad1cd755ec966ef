// Lets an operator read a statement's rows in runs. SQLite gives the first row of each scan in its
// innermost loop. If that loop is plain, the operator can take the others from the columns.
#pragma once

#include "sql/program.h"

enum { VV_RUN_SIZE = 1024 };

// Set the first two members, and leave the rest zero.
typedef struct {
  vv_catalog *catalog;
  sqlite3_stmt *statement;
  vv_tristate is_plain;
  vv_plain_loop loop;
  // Set if rows that follow SQLite's can be taken. A result without a column is the same in all.
  vv_scan *scan;
  const vv_column *columns[VV_MAX_DIRECT_COLUMNS];
  uint32_t rows[VV_RUN_SIZE];
} vv_runs;

// As sqlite3_step. It gives the rows that have not been taken.
int vv_runs_step(vv_runs *runs);

// Empty once SQLite has to go on.
static inline vv_span vv_runs_take(vv_runs *runs) {
  return vv_scan_take(runs->scan, runs->rows, VV_RUN_SIZE);
}
