// Beside a TEXT column, SQLite compares a computed number as text, but never a number that is a
// column of a table. So a rewrite that makes a column of an expression can change an answer. These
// read the statement's program to see whether it has any such comparison; in doubt they say so.
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

// By <, <=, >, >= or BETWEEN.
bool vv_sql_orders_as_text(sqlite3_stmt *statement);
// In any way, IN and lookups in an index too.
bool vv_sql_compares_as_text(sqlite3_stmt *statement);
