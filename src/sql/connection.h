#pragma once

#include "base/embedded.h"
#include "sql/engine/table.h"
#include "vivace/query.h"

struct vv_sql {
  sqlite3 *db;
  vv_catalog catalog;
  VV_VEC(const vv_embedded_file *) modules;  // those that are included
  VV_VEC(const vv_table_kind *) tables;      // the native ones that statements can name
  VV_VEC(struct vv_sql_function *) functions;
  unsigned function_depth;
};

// Lets statements name the native table.
void vv_sql_expose(vv_sql *sql, const vv_table_kind *kind);
