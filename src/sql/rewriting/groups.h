// SQLite groups rows by sorting them all. Where a table cannot deliver them grouped, it is several
// times faster to fold them in a hash table first, and leave only the groups to SQLite:
//
//   SELECT tid, avg(dur) FROM thread_state JOIN thread USING (utid) GROUP BY tid, state
//
// becomes, over partials of `SELECT tid, state, dur, dur FROM thread_state JOIN thread ...`,
//
//   SELECT c0 AS tid, total(c2) / sum(c3) AS "avg(dur)" FROM _partials(...) GROUP BY c0, c1
//
// Without GROUP BY there is one group, which gains if its rows can be read from the columns.
#pragma once

#include "sql/connection.h"

// Takes a prepared statement and returns it, or a faster one with the same result. Anything that
// is not plainly safe to rewrite stays as it is.
sqlite3_stmt *vv_sql_fold_aggregates(vv_sql *sql, sqlite3_stmt *statement);
