#pragma once

#include "vivace/export.h"

// vv_sql_export, which prints why it fails and leaves no draft behind after Ctrl-C.
bool vv_cli_export(vv_sql *sql, const char *path, const char *const *tables);
bool vv_cli_export_without_ftrace(vv_sql *sql, const char *path);
