// Table functions of a slice: those above and below it, and the flows that lead to it and from it.
#pragma once

#include "sql/engine/table.h"

extern const vv_table_kind VV_RELATIVE_TABLES[];
