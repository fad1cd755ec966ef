// The modules of INCLUDE PERFETTO MODULE: the files in src/sql/modules, and the user's own.
#pragma once

#include "sql/connection.h"
#include "sql/source.h"

typedef struct vv_module {
  const char *name;  // such as "slices.cpu_time"
  vv_source source;  // as it was saved
  bool is_built_in, is_being_included, is_included;
} vv_module;

void vv_modules_set_up(vv_sql *sql);

// Adds the module that a file below a package's folder holds, in place of any with its name.
// `package` may be empty. The source must last as long as the connection.
vv_module *vv_module_add(vv_sql *sql, vv_text package, const char *file, vv_source source);

// Removes the text up to the next table, view, function or macro that a module creates, and returns
// its name; or an empty text.
vv_text vv_module_take_definition(vv_text *rest);

// NULL if none does.
const vv_module *vv_module_defining(const vv_sql *sql, vv_text name);
