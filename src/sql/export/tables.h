// Which tables there are to export. vivace/export.h declares the list of all.
#pragma once

#include "vivace/export.h"

// Another of the `tables`, which end in NULL, that has all of this one's rows and columns; or NULL.
const char *vv_twin_of(vv_sql *sql, const char *const *tables, const char *table);
