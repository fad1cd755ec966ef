// Reads the program that SQLite has made of a statement. SQLite does not promise that programs stay
// the same from one version to the next, so whatever is not exactly as expected is left to it.
#pragma once

#include "sql/engine/virtual_table.h"

// Lists the program, with these columns. NULL if that fails.
sqlite3_stmt *vv_sql_explain(sqlite3_stmt *statement);
enum {
  VV_EXPLAIN_OPCODE = 1,
  VV_EXPLAIN_P1,
  VV_EXPLAIN_P2,
  VV_EXPLAIN_P3,
  VV_EXPLAIN_P4,
  VV_EXPLAIN_P5
};

enum { VV_MAX_DIRECT_COLUMNS = 64, VV_SAME_THROUGHOUT = -1 };

// An innermost loop that scans one of our tables, and only copies columns into the result.
typedef struct {
  uint64_t table;                      // the address of its sqlite3_vtab
  bool is_all;                         // the statement ends with it
  uint64_t limit;                      // on the rows, or UINT64_MAX
  size_t width;                        // of the result
  int sources[VV_MAX_DIRECT_COLUMNS];  // the table's column for each, or VV_SAME_THROUGHOUT
} vv_plain_loop;

// False unless every row of the statement comes from such a loop.
bool vv_find_plain_loop(sqlite3_stmt *statement, vv_plain_loop *loop);

// Sets the column for each result, or NULL for one that is the same throughout. False if the cursor
// is not the loop's, or only SQLite can read one of the columns.
bool vv_plain_loop_columns(const vv_plain_loop *loop, const vv_cursor *cursor,
                           const vv_column **columns);
