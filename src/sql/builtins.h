// Makes those of src/sql/functions known to SQLite.
#pragma once

#include "sql/connection.h"

void vv_sql_add_builtins(vv_sql *sql);
