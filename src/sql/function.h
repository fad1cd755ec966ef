// Functions whose body is a SELECT statement, with $name for each parameter.
#pragma once

#include "base/buffer.h"
#include "sql/connection.h"

// SQLite tests any further argument against its hidden column, which fails for NULL.
enum { VV_MAX_TABLE_PARAMETERS = 16 };

typedef struct {
  const char *name;  // with its dollar sign
  bool is_real;      // an integer that it is given becomes one
} vv_parameter;

typedef struct vv_sql_function {
  vv_sql *sql;
  const char *name, *body;
  VV_VEC(vv_parameter) parameters;
  size_t column_count;  // 0 for a scalar function
  vv_buffer column_definitions;
  sqlite3_stmt *idle;  // the body, prepared and not in use
  bool is_built_in;
} vv_sql_function;

// The connection owns it.
vv_sql_function *vv_sql_function_new(vv_sql *sql);
// Returns SQLite's status.
int vv_sql_function_register(vv_sql_function *function);
// Undoes that, and takes its name away.
void vv_sql_function_withdraw(vv_sql_function *function);
// Must come before the connection is closed, and the release after.
void vv_sql_function_finalize(vv_sql_function *function);
void vv_sql_function_free(vv_sql_function *function);
