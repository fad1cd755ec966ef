#include "sql/lexer.h"
#include "sql/rewriting/edit.h"
#include "sql/rewriting/rewrites.h"

// Whether it begins with `(a, b) IN ...`, and no operator works on the result of that.
static bool is_row_in_list(vv_text after) {
  vv_text row = vv_sql_inside(vv_sql_take_unit(&after));
  vv_sql_take_item(&row);
  if (!vv_sql_peek_token(row).size || !vv_sql_take(&after, "IN")) return false;
  vv_sql_take_qualified(vv_sql_take_unit(&after), &after);
  if (vv_sql_begins(after, "(")) vv_sql_take_unit(&after);
  vv_text next = vv_sql_peek_token(after);
  return !next.size || vv_sql_is_word(next) || vv_sql_is_among(next, ") , ;");
}

// The place is empty, and just before a row value that may begin a condition.
static vv_text take_to_row_value(vv_text *rest) {
  for (vv_text token; (token = vv_sql_take_token(rest)).size;) {
    if (!vv_sql_is_among(token, "WHERE ON HAVING AND OR (")) continue;
    if (vv_sql_begins(*rest, "(") && is_row_in_list(*rest)) {
      return (vv_text){rest->data, 0};
    }
  }
  return (vv_text){0};
}

// SQLite does not look into a negation, and two leave the value as it is.
static const vv_edit KEPT_WHOLE = {take_to_row_value, " NOT NOT "};

static bool has_inexact_lookup(vv_sql *sql, sqlite3_stmt *statement) {
  uint64_t earlier = sql->catalog.planned.inexact_lookups;
  sqlite3_finalize(vv_sql_prepare_alike(statement, sqlite3_sql(statement)));
  return sql->catalog.planned.inexact_lookups != earlier;
}

// What a view or a trigger will do is not known when it is created.
sqlite3_stmt *vv_sql_keep_row_values_whole(vv_sql *sql, sqlite3_stmt *statement) {
  vv_text text = vv_text_of(sqlite3_sql(statement));
  bool is_needed = vv_sql_mentions(text, ") IN") && vv_edit_applies(KEPT_WHOLE, text) &&
                   (vv_sql_take(&text, "CREATE") || has_inexact_lookup(sql, statement));
  return is_needed ? vv_edit_statement(KEPT_WHOLE, statement) : statement;
}
