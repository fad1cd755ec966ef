// Works out one SELECT of a statement now: its windows, its distinct rows or its groups.
#pragma once

#include "base/buffer.h"
#include "sql/connection.h"

// What matters of the statement around the SELECT.
typedef struct {
  vv_sql *sql;
  vv_text statement;                 // as it was written
  vv_text with;                      // its WITH clause as it now stands, or nothing
  bool has_limit, compares_as_text;  // anywhere in it
  bool is_outermost;                 // the SELECT is no subquery
} vv_surroundings;

// Offers the rows to the current statement as a table, and sets `replacement` to a SELECT of that
// with the same result. False leaves the work to SQLite.
bool vv_store_select(const vv_surroundings *around, vv_text select, vv_buffer *replacement);
