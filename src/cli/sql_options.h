// The options of every command that runs SQL.
#pragma once

#include <getopt.h>

#include "base/vec.h"
#include "vivace/query.h"

// Release `packages` with vv_vec_free.
typedef struct {
  VV_VEC(const char *) packages;
  bool allows_files;
} vv_sql_options;

enum { VV_OPTION_SQL_PACKAGE = 0x1000, VV_OPTION_SQL_FILES };

// clang-format off
#define VV_SQL_OPTIONS                                                 \
  {"add-sql-package", required_argument, NULL, VV_OPTION_SQL_PACKAGE}, \
  {"allow-sql-file-access", no_argument, NULL, VV_OPTION_SQL_FILES}
// clang-format on

#define VV_SQL_OPTIONS_HELP                                                             \
  "      --add-sql-package PATH[@NAME]\n"                                               \
  "                          let INCLUDE PERFETTO MODULE find the .sql files in PATH\n" \
  "      --allow-sql-file-access\n"                                                     \
  "                          let SQL read and write files\n"

// Takes what getopt_long returned. False if it is not one of these.
bool vv_take_sql_option(vv_sql_options *options, int option);

vv_sql *vv_cli_connect(vv_trace *trace, const vv_sql_options *options, vv_error *error);
