// Shows the rows of a statement as `sqlite_relay` on another connection, so that one INSERT
// there takes them all. That is twice as fast as binding each row to a statement.
#pragma once

#include "sql/rows.h"

typedef struct {
  vv_rows rows;
  int status;  // of the last step
} vv_relay;

// The table takes the columns of the statement, and can be read once. It replaces an earlier one.
// Returns SQLite's status.
int vv_relay_register(sqlite3 *db, vv_relay *relay);
