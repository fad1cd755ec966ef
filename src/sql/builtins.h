// The SQL functions that are written in C.
#pragma once

#include <sqlite3.h>

#include "model/trace.h"

void vv_sql_add_builtins(sqlite3 *db, vv_trace *trace);
