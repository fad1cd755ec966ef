#include "sql/grouping/select.h"

#include "sql/lexer.h"

// The clause that begins here, or NULL.
static vv_text *take_keyword(vv_text *rest, vv_select *select) {
  if (vv_sql_take(rest, "SELECT")) {
    select->is_distinct = vv_sql_take(rest, "DISTINCT");
    vv_sql_take(rest, "ALL");
    return &select->columns;
  }
  return vv_sql_take(rest, "FROM")       ? &select->source
         : vv_sql_take(rest, "GROUP BY") ? &select->groups
         : vv_sql_take(rest, "HAVING")   ? &select->having
         : vv_sql_take(rest, "ORDER BY") ? &select->order
         : vv_sql_take(rest, "LIMIT")    ? &select->limit
                                         : NULL;
}

bool vv_select_split(vv_text statement, vv_select *select) {
  *select = (vv_select){.with = {statement.data, 0}};
  vv_text *clause = &select->with;
  for (vv_text rest = statement; vv_sql_peek_token(rest).size && !vv_sql_take(&rest, ";");) {
    if (vv_sql_take(&rest, "UNION") || vv_sql_take(&rest, "EXCEPT") ||
        vv_sql_take(&rest, "INTERSECT") || vv_sql_take(&rest, "WINDOW") ||
        vv_sql_take(&rest, "EXPLAIN") || vv_sql_take(&rest, "DISTINCT FROM")) {
      return false;
    }
    vv_text *begun = take_keyword(&rest, select);
    if (begun) {
      clause = begun;
      *clause = (vv_text){rest.data, 0};
    } else {
      *clause = vv_text_between(clause->data, vv_text_end(vv_sql_take_unit(&rest)));
    }
  }
  return select->source.size && select->groups.size;
}
