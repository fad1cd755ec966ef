// What the rewrites need to know of a SELECT. The statement is one that SQLite has accepted.
#pragma once

#include <sqlite3.h>

#include "base/buffer.h"

// A clause that the statement lacks is absent. None includes its keyword.
typedef struct {
  vv_text with;  // all before SELECT
  bool is_distinct;
  vv_text columns;
  vv_text source;  // the FROM and WHERE clauses
  vv_text groups, having, windows, order, limit;
} vv_select;

// False for any other statement, and for a SELECT that is compound or has no FROM.
bool vv_select_split(vv_text statement, vv_select *select);

// The list after the first SELECT of any statement, which names its columns; or an empty one.
vv_text vv_select_results(vv_text statement);

typedef struct {
  vv_text expression, alias;
} vv_result_column;

// `name` is the one that SQLite has given the column.
vv_result_column vv_sql_split_alias(vv_text item, const char *name);
void vv_sql_append_alias(vv_buffer *out, const char *name);

// Removes the expression from a term of ORDER BY, which leaves its direction.
vv_text vv_sql_take_sort_key(vv_text *term);

// Whether it plainly is more than a column, a star or a subquery.
bool vv_sql_is_computed(vv_text expression);

// Whether a call with these arguments is of an aggregate or a window function.
bool vv_sql_is_aggregate(sqlite3 *db, vv_text name, vv_text arguments);
// Whether the expression has any such call.
bool vv_sql_folds_rows(sqlite3 *db, vv_text expression);

// Whether the word, in lower case, is in the statement or in the definition of any table or view.
// It may be if a database is attached.
bool vv_sql_may_use(sqlite3 *db, vv_text statement, const char *word);
// Whether double quotes stand where they could be taken for a string.
bool vv_sql_quotes_a_name(vv_text statement);
