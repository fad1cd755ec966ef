// The clauses of a SELECT with a GROUP BY. The statement is one that SQLite has accepted.
#pragma once

#include "base/text.h"

// A clause that the statement lacks is absent. None includes its keyword.
typedef struct {
  vv_text with;  // all before SELECT
  bool is_distinct;
  vv_text columns;
  vv_text source;  // the FROM and WHERE clauses
  vv_text groups, having, order, limit;
} vv_select;

// False for any other statement, and for a compound SELECT.
bool vv_select_split(vv_text statement, vv_select *select);
