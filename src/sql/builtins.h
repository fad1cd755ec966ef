// The SQL functions that are written in C.
#pragma once

#include "sql/connection.h"

enum { VV_PURE_FUNCTION = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

void vv_sql_add_builtins(vv_sql *sql);

// The parts of it that have files of their own.
bool vv_sql_add_rounding(sqlite3 *db);
void vv_pprof_step(sqlite3_context *context, int count, sqlite3_value **values);
void vv_pprof_final(sqlite3_context *context);
