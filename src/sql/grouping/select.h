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

// Removes the next token, or a whole parenthesis.
vv_text vv_sql_take_unit(vv_text *rest);

// Removes the next item of a list and its comma. Returns it without blanks, or empty at the end.
vv_text vv_sql_take_item(vv_text *list);

// Whether they have the same tokens.
bool vv_sql_same(vv_text a, vv_text b);
