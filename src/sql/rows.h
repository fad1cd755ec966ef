// Reads the rows of a prepared statement. If all that SQLite would do for each is to copy columns
// of one of our tables, it only starts the scan, and the rest is read from the columns directly.
#pragma once

#include "sql/program.h"
#include "sql/value.h"

// Set the first two members, and leave the rest zero.
typedef struct {
  vv_catalog *catalog;
  sqlite3_stmt *statement;
  bool has_begun;
  vv_cursor *direct;  // NULL while SQLite gives the rows
  uint64_t rows_left;
  size_t column_count;
  const vv_column *columns[VV_MAX_DIRECT_COLUMNS];
} vv_rows;

// As sqlite3_step. It must not be called again once it has given anything but SQLITE_ROW.
int vv_rows_step(vv_rows *rows);
// The cause of a status that is an error.
const char *vv_rows_failure(const vv_rows *rows, int status);

// For a direct scan: lists the current row, and then those that follow without a test, up to `most`
// in all. The last becomes the current one. Returns their count.
VV_INLINE uint32_t vv_rows_take(vv_rows *rows, uint32_t *list, uint32_t most) {
  vv_scan *scan = &rows->direct->scan;
  list[0] = scan->row;
  if (scan->test_count || scan->zone_test_count) return 1;
  vv_span rest = scan->rest;
  uint32_t more = (uint32_t)VV_MIN(VV_MIN(most - 1, vv_span_count(rest)), rows->rows_left);
  for (uint32_t i = 0; i < more; i++) list[1 + i] = vv_span_at(rest, rest.begin + i);
  scan->row = list[more];
  scan->rest.begin += more;
  rows->rows_left -= more;
  return 1 + more;
}

// Those of the query's current result.
vv_rows *vv_query_rows(vv_query *query);

VV_INLINE vv_value vv_rows_value(const vv_rows *rows, size_t column) {
  if (rows->direct && column < rows->column_count) {
    return vv_column_value(rows->columns[column], rows->direct->scan.row);
  }
  // Reading this value directly is safe because the connection has no mutex and one thread.
  return vv_value_of(sqlite3_column_value(rows->statement, (int)column));
}
