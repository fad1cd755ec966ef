#include "sql/builtins.h"

#include "sql/functions/functions.h"

static int add_function(vv_sql *sql, const vv_builtin *function, int flags) {
  if (!function->final) {
    return sqlite3_create_function(sql->db, function->name, function->argument_count, flags, sql,
                                   function->call, NULL, NULL);
  }
  return sqlite3_create_window_function(sql->db, function->name, function->argument_count, flags,
                                        sql, function->call, function->final, function->value,
                                        function->inverse, NULL);
}

static void add_list(vv_sql *sql, const vv_builtin *function, int flags) {
  for (; function->name; function++) {
    if (add_function(sql, function, flags) != SQLITE_OK) vv_out_of_memory();
  }
}

void vv_sql_add_builtins(vv_sql *sql) {
  static const vv_builtin *const PURE[] = {
      VV_AGGREGATE_FUNCTIONS,  VV_ANDROID_NAME_FUNCTIONS, VV_BASE64_FUNCTIONS,
      VV_CLOCK_FUNCTIONS,      VV_COUNT_DISTINCT,         VV_FTRACE_FUNCTIONS,
      VV_GATHERING_AGGREGATES, VV_PPROF_FUNCTIONS,        VV_REGEXP_FUNCTIONS,
      VV_TEXT_FUNCTIONS,       VV_TRACE_FUNCTIONS};
  for (size_t i = 0; i < VV_LENGTH(PURE); i++) add_list(sql, PURE[i], VV_PURE_FUNCTION);
  add_list(sql, VV_SCHEMA_FUNCTIONS, SQLITE_UTF8);
  // No view or trigger of an attached file may call these.
  add_list(sql, VV_FILE_FUNCTIONS, SQLITE_UTF8 | SQLITE_DIRECTONLY);
  add_list(sql, VV_GATHERING_FUNCTIONS, SQLITE_UTF8 | SQLITE_DIRECTONLY);
  if (!vv_sql_add_rounding(sql->db)) vv_out_of_memory();
}
