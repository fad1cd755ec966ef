#pragma once

#include <sys/types.h>

#include "vivace/export.h"

// As vv_sql_export, but the file gets no permission beyond those in `mode`.
bool vv_sql_export_with_mode(vv_sql *sql, const char *path, const char *const *tables, mode_t mode,
                             vv_error *error);
