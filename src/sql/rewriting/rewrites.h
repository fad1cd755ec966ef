// Each function takes a prepared statement, and returns it or a faster one with the same result.
// What is not plainly safe stays as it is. Two of them mend an answer instead.
#pragma once

#include "sql/connection.h"

// Does all that follows, and folds aggregates.
sqlite3_stmt *vv_sql_rewrite(vv_sql *sql, sqlite3_stmt *statement);
// Only what holds for any values of parameters, and however often the statement is run.
sqlite3_stmt *vv_sql_rewrite_body(vv_sql *sql, sqlite3_stmt *statement);

// Of `(name, dur) IN (SELECT ...)` SQLite gives a virtual table one equality for each column, and
// then checks those without the affinities and collations of the list. This keeps it from that.
sqlite3_stmt *vv_sql_keep_row_values_whole(vv_sql *sql, sqlite3_stmt *statement);

// The trace's tables are not in SQLite's schema. This adds them to what `sqlite_master` shows.
sqlite3_stmt *vv_sql_complete_schema(sqlite3_stmt *statement);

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
