// Puts statements into forms that our tables answer faster.
#pragma once

#include "sql/connection.h"

// Each takes a prepared statement and returns it, or a faster one with the same result.

// Does all that follows, and folds groups in a hash table.
sqlite3_stmt *vv_sql_speed_up(vv_sql *sql, sqlite3_stmt *statement);

// SQLite tells a table of `t.ts < x`, but not of `t.ts + t.dur > y`, so an overlap join would read
// all earlier rows for each outer one. This names the table's hidden column for the sum instead.
sqlite3_stmt *vv_sql_name_ends(sqlite3_stmt *statement);
