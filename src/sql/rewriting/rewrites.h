// Puts statements into forms that are answered faster. Each function takes a prepared statement,
// and returns it or a faster one with the same result. What is not plainly safe stays as it is.
#pragma once

#include "sql/connection.h"

// Does all that follows, and folds groups in a hash table.
sqlite3_stmt *vv_sql_speed_up(vv_sql *sql, sqlite3_stmt *statement);

// SQLite tells a table of `t.ts < x`, but not of `t.ts + t.dur > y`, so an overlap join would read
// all earlier rows for each outer one. This names the table's hidden column for the sum instead.
sqlite3_stmt *vv_sql_name_ends(vv_sql *sql, sqlite3_stmt *statement);

// SQLite keeps the values of count(DISTINCT x) in a B-tree. This calls an aggregate that hashes.
sqlite3_stmt *vv_sql_hash_distinct_counts(sqlite3_stmt *statement);

// Works out each SELECT that has DISTINCT or window functions, and each grouped subquery, now, and
// has the statement read the table that results.
sqlite3_stmt *vv_sql_precompute(vv_sql *sql, sqlite3_stmt *statement);

// The same, for the SELECT inside a view of which the statement reads every row.
sqlite3_stmt *vv_sql_precompute_view(vv_sql *sql, sqlite3_stmt *statement, const char *view);

// For the rewrites themselves.

// NULL unless SQLite accepts the text, and names its columns as it does the statement's.
sqlite3_stmt *vv_sql_prepare_alike(sqlite3_stmt *statement, const char *text);
// Returns that in place of the statement, if there is one.
sqlite3_stmt *vv_sql_replace(sqlite3_stmt *statement, const char *text);
