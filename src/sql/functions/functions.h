// The SQL functions that are written in C, by subject.
#pragma once

#include "sql/engine/column.h"

typedef void vv_sql_call(sqlite3_context *context, int count, sqlite3_value **values);
typedef void vv_sql_finish(sqlite3_context *context);

// A list of them ends in an entry with no name. The user data of each is the vv_sql.
typedef struct {
  const char *name;
  int argument_count;  // or -1 for any
  vv_sql_call *call;   // for an aggregate, its step
  vv_sql_finish *final;
  // For one that can be a window function too.
  vv_sql_finish *value;
  vv_sql_call *inverse;
} vv_builtin;

extern const vv_builtin VV_AGGREGATE_FUNCTIONS[], VV_ANDROID_NAME_FUNCTIONS[],
    VV_BASE64_FUNCTIONS[], VV_CLOCK_FUNCTIONS[], VV_COUNT_DISTINCT[], VV_FILE_FUNCTIONS[],
    VV_FTRACE_FUNCTIONS[], VV_GATHERING_AGGREGATES[], VV_GATHERING_FUNCTIONS[],
    VV_PPROF_FUNCTIONS[], VV_REGEXP_FUNCTIONS[], VV_SCHEMA_FUNCTIONS[], VV_TEXT_FUNCTIONS[],
    VV_TRACE_FUNCTIONS[];

enum { VV_PURE_FUNCTION = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

// These depend on the version of SQLite, and have user data of their own.
bool vv_sql_add_rounding(sqlite3 *db);

static inline bool vv_any_is_null(int count, sqlite3_value **values) {
  for (int i = 0; i < count; i++) {
    if (sqlite3_value_type(values[i]) == SQLITE_NULL) return true;
  }
  return false;
}

// Makes the text the result, and releases it.
static inline void vv_result_built(sqlite3_context *context, sqlite3_str *text) {
  int status = sqlite3_str_errcode(text), size = sqlite3_str_length(text);
  char *data = sqlite3_str_finish(text);
  if (status != SQLITE_OK) {
    sqlite3_result_error_code(context, status);
  } else {
    sqlite3_result_text(context, data ?: "", size, data ? sqlite3_free : SQLITE_STATIC);
  }
}
