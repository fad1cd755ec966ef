#include "cli/sql_options.h"

#include "sql/connection.h"

bool vv_take_sql_option(vv_sql_options *options, int option) {
  if (option == VV_OPTION_SQL_PACKAGE) vv_vec_push(&options->packages, optarg);
  options->allows_files |= option == VV_OPTION_SQL_FILES;
  return option == VV_OPTION_SQL_PACKAGE || option == VV_OPTION_SQL_FILES;
}

vv_sql *vv_cli_connect(vv_trace *trace, const vv_sql_options *options, vv_error *error) {
  vv_sql *sql = vv_sql_open(trace, error);
  if (!sql) return NULL;
  sql->how_to_allow_files = "--allow-sql-file-access allows it";
  if (options->allows_files) vv_sql_allow_file_access(sql);
  VV_EACH (path, &options->packages) {
    if (vv_sql_add_package(sql, *path, error)) continue;
    vv_sql_close(sql);
    return NULL;
  }
  return sql;
}
