#include "sql/lexer.h"
#include "sql/rewriting/affinity.h"
#include "sql/rewriting/edit.h"
#include "sql/rewriting/rewrites.h"

// Each takes preparing the statement once more.
enum { MOST_TRIED_TABLES = 8 };

// What may stand before and after a sum that is a whole side of an inequality.
static const char BEFORE_LEFT_SIDE[] = "ON WHERE AND OR", AFTER_LEFT_SIDE[] = "< > BETWEEN";
static const char BEFORE_RIGHT_SIDE[] = "< > BETWEEN AND";
static const char TIGHTER_THAN_PLUS[] = "* / % | - ( . COLLATE", EQUALITIES[] = "= ! IS IN NOT ,";

typedef struct {
  vv_text table;  // absent if no sum is left
  vv_text text;
} sum;

// Removes `table.ts + table.dur` or the reverse.
static bool take_sum(vv_text *rest, vv_text table) {
  const char *second = vv_sql_take(rest, ".ts +")    ? ".dur"
                       : vv_sql_take(rest, ".dur +") ? ".ts"
                                                     : NULL;
  return second && vv_sql_same(vv_sql_take_token(rest), table) && vv_sql_take(rest, second);
}

// Removes the text up to the end of the next sum that is a side of an inequality.
static sum take_to_sum(vv_text *rest) {
  for (vv_text token; (token = vv_sql_take_token(rest)).size;) {
    if (vv_text_is(token, "<") && vv_sql_take(rest, ">")) continue;
    if (vv_sql_is_among(token, "< >")) vv_sql_take(rest, "=");
    vv_text after = *rest;
    while (vv_sql_take(&after, "(")) continue;
    vv_text table = vv_sql_take_token(&after);
    if (!take_sum(&after, table)) continue;
    vv_text beyond = after;
    while (vv_sql_take(&beyond, ")")) continue;
    vv_text next = vv_sql_peek_token(beyond);
    bool is_left =
        vv_sql_is_among(token, BEFORE_LEFT_SIDE) && vv_sql_is_among(next, AFTER_LEFT_SIDE);
    bool is_right = vv_sql_is_among(token, BEFORE_RIGHT_SIDE) &&
                    !vv_sql_is_among(next, TIGHTER_THAN_PLUS) && !vv_sql_is_among(next, EQUALITIES);
    if ((!is_left && !is_right) || vv_sql_take(&beyond, "<>")) continue;
    *rest = after;
    return (sum){table, vv_text_between(table.data, after.data)};
  }
  return (sum){0};
}

// If a subquery gave the name to a view too, the hidden column would be found in the outer table.
static bool names_one_table(vv_text statement, vv_text table) {
  unsigned count = 0;
  for (vv_text token; (token = vv_sql_take_token(&statement)).size;) {
    count += vv_sql_names(token, vv_sql_unquoted(table)) && !vv_sql_take(&statement, ".");
  }
  return count == 1;
}

// Release it with sqlite3_free.
static char *with_ends_named(vv_text rest, vv_text table) {
  sqlite3_str *out = sqlite3_str_new(NULL);
  const char *uncopied = rest.data;
  for (sum found; (found = take_to_sum(&rest)).table.data;) {
    if (!vv_sql_same(found.table, table)) continue;
    sqlite3_str_append(out, uncopied, (int)(vv_text_end(found.table) - uncopied));
    sqlite3_str_appendall(out, "." VV_END_COLUMN);
    uncopied = vv_text_end(found.text);
  }
  sqlite3_str_appendall(out, uncopied);
  return sqlite3_str_finish(out);
}

// SQLite refuses it if the table is not one of ours.
static sqlite3_stmt *name_ends_of(vv_sql *sql, sqlite3_stmt *statement, vv_text table) {
  vv_text written = vv_text_of(sqlite3_sql(statement));
  if (!names_one_table(written, table) || vv_sql_orders_as_text(statement)) return statement;
  char *text = with_ends_named(written, table);
  uint64_t earlier_plans = sql->catalog.planned.inexact_ends;
  sqlite3_stmt *rewritten = vv_sql_prepare_alike(statement, text);
  sqlite3_free(text);
  bool is_fit = rewritten && sql->catalog.planned.inexact_ends == earlier_plans;
  sqlite3_finalize(is_fit ? statement : rewritten);
  return is_fit ? rewritten : statement;
}

sqlite3_stmt *vv_sql_name_ends(vv_sql *sql, sqlite3_stmt *statement) {
  if (!strchr(sqlite3_sql(statement), '+')) return statement;
  char *original = sqlite3_mprintf("%s", sqlite3_sql(statement));
  vv_text rest = vv_text_of(original ?: ""), tried[MOST_TRIED_TABLES];
  size_t count = 0;
  for (sum found; count < MOST_TRIED_TABLES && (found = take_to_sum(&rest)).table.data;) {
    bool is_new = true;
    for (size_t i = 0; i < count; i++) is_new &= !vv_sql_same(tried[i], found.table);
    if (is_new) statement = name_ends_of(sql, statement, tried[count++] = found.table);
  }
  sqlite3_free(original);
  return statement;
}
