#include "sql/rewriting/select.h"

#include "sql/connection.h"
#include "sql/lexer.h"

// The clause that begins here, or NULL.
static vv_text *take_keyword(vv_text *rest, vv_select *select) {
  if (vv_sql_take(rest, "SELECT")) {
    select->is_distinct = vv_sql_take(rest, "DISTINCT");
    vv_sql_take(rest, "ALL");
    return &select->columns;
  }
  vv_text after = *rest;
  if (vv_sql_take(&after, "WINDOW") && vv_sql_take_token(&after).size &&
      vv_sql_take(&after, "AS(")) {
    vv_sql_take_token(rest);
    return &select->windows;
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
        vv_sql_take(&rest, "INTERSECT") || vv_sql_take(&rest, "EXPLAIN") ||
        vv_sql_take(&rest, "DISTINCT FROM")) {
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
  return select->source.size;
}

vv_text vv_select_results(vv_text statement) {
  vv_sql_take_until(&statement, "SELECT");
  take_keyword(&statement, &(vv_select){0});
  return vv_sql_take_until(&statement, "FROM WHERE GROUP ORDER LIMIT UNION EXCEPT INTERSECT");
}

vv_result_column vv_sql_split_alias(vv_text item, const char *name) {
  vv_text last = {0}, previous = {0};
  for (vv_text rest = item; rest.size;) {
    previous = last;
    last = vv_sql_take_unit(&rest);
  }
  if (!previous.size || *previous.data == '.' || !name || !vv_sql_names(last, vv_text_of(name))) {
    return (vv_result_column){.expression = item};
  }
  const char *end = vv_sql_is_among(previous, "AS") ? previous.data : last.data;
  vv_text expression = vv_text_between(item.data, end);
  return (vv_result_column){vv_sql_take_item(&expression), vv_text_of(name)};
}

vv_text vv_sql_take_sort_key(vv_text *term) { return vv_sql_take_until(term, "ASC DESC NULLS"); }

bool vv_sql_is_computed(vv_text expression) {
  vv_sql_take_qualified(vv_sql_take_unit(&expression), &expression);
  return vv_sql_peek_token(expression).size;
}

void vv_sql_append_alias(vv_buffer *out, const char *name) {
  vv_buffer_printf(out, " AS \"");
  for (; *name; name++) vv_buffer_printf(out, *name == '"' ? "\"\"" : "%c", *name);
  vv_buffer_printf(out, "\"");
}

// Whether the statement gives a row; also if it fails.
static bool finds_row(sqlite3 *db, const char *select, vv_text parameter) {
  sqlite3_stmt *statement = vv_sql_prepare_search(db, select, parameter);
  bool found = !statement || sqlite3_step(statement) != SQLITE_DONE;
  sqlite3_finalize(statement);
  return found;
}

bool vv_sql_is_aggregate(sqlite3 *db, vv_text name, vv_text arguments) {
  vv_sql_take_item(&arguments);
  if (vv_sql_is_among(name, "min max")) return !vv_sql_peek_token(arguments).size;
  return vv_sql_is_among(name, "count sum") ||
         finds_row(db, "SELECT 1 FROM pragma_function_list WHERE name = lower(?) AND type != 's'",
                   vv_sql_unquoted(name));
}

bool vv_sql_folds_rows(sqlite3 *db, vv_text expression) {
  for (vv_text name; (name = vv_sql_take_token(&expression)).size;) {
    if (!vv_sql_is_word(vv_sql_unquoted(name)) || !vv_sql_begins(expression, "(")) {
      continue;
    }
    vv_text call = vv_sql_peek_unit(expression);
    if (vv_sql_is_aggregate(db, name, vv_sql_inside(call))) return true;
  }
  return false;
}

bool vv_sql_may_use(sqlite3 *db, vv_text statement, const char *word) {
  return vv_sql_mentions(statement, word) ||
         finds_row(db,
                   "SELECT 1 FROM (SELECT sql FROM sqlite_master UNION ALL "
                   "SELECT sql FROM sqlite_temp_master) WHERE instr(lower(sql), ?) "
                   "UNION ALL SELECT 1 FROM pragma_database_list WHERE seq > 1",
                   vv_text_of(word));
}

bool vv_sql_quotes_a_name(vv_text statement) {
  for (vv_text token; (token = vv_sql_take_token(&statement)).size;) {
    if (*token.data == '"' && !vv_sql_take(&statement, "AS(")) return true;
    if (vv_sql_is_among(token, "AS .")) vv_sql_take_token(&statement);
  }
  return false;
}
