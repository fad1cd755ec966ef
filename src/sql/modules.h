// The modules of INCLUDE PERFETTO MODULE: the files in src/sql/modules.
#pragma once

#include "base/embedded.h"

extern const vv_embedded_file VV_SQL_MODULES[];

typedef struct {
  char text[96];
} vv_module_name;

// Such as "slices.cpu_time".
vv_module_name vv_module_name_of(const vv_embedded_file *module);

// Removes the text up to the next table, view or function that a module creates, and returns its
// name; or an empty text.
vv_text vv_module_take_definition(vv_text *rest);

// NULL if none does.
const vv_embedded_file *vv_module_defining(vv_text name);
