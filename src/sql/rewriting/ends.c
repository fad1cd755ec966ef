#include "sql/lexer.h"
#include "sql/rewriting/rewrites.h"

// Each takes preparing the statement once more.
enum { MOST_TRIED_TABLES = 8 };

// What may stand before and after a sum that is a whole side of an inequality.
static const char BEFORE_LEFT_SIDE[] = "ON WHERE AND OR", AFTER_LEFT_SIDE[] = "< > BETWEEN";
static const char BEFORE_RIGHT_SIDE[] = "< > BETWEEN AND";
static const char TIGHTER_THAN_PLUS[] = "* / % | - ( . COLLATE", EQUALITIES[] = "= ! IS IN NOT";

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
    if (!is_left && !is_right) continue;
    *rest = after;
    return (sum){table, vv_text_between(table.data, after.data)};
  }
  return (sum){0};
}

// Beside a column of text a sum is compared as text, which the hidden column would not be.
static bool orders_text(sqlite3_stmt *statement) {
  enum { OPCODE = 1, FLAGS = 6, AFFINITY_MASK = 0x47, TEXT_AFFINITY = 0x42 };
  char *text = sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(statement));
  sqlite3_stmt *program = NULL;
  if (text) sqlite3_prepare_v2(sqlite3_db_handle(statement), text, -1, &program, NULL);
  sqlite3_free(text);
  bool is_found = !program;
  while (!is_found && sqlite3_step(program) == SQLITE_ROW) {
    is_found = vv_sql_is_among(vv_sql_text(sqlite3_column_value(program, OPCODE)), "Lt Le Gt Ge") &&
               (sqlite3_column_int(program, FLAGS) & AFFINITY_MASK) == TEXT_AFFINITY;
  }
  sqlite3_finalize(program);
  return is_found;
}

// If a subquery gave the name to a view too, the hidden column would be found in the outer table.
static bool names_one_table(vv_text statement, vv_text table) {
  unsigned count = 0;
  for (vv_text token; (token = vv_sql_take_token(&statement)).size;) {
    count += vv_sql_names(token, vv_sql_unquoted(table)) && !vv_sql_take(&statement, ".");
  }
  return count == 1;
}

// SQLite refuses it if the table is not one of ours.
static sqlite3_stmt *name_ends_of(sqlite3_stmt *statement, vv_text table) {
  sqlite3 *db = sqlite3_db_handle(statement);
  vv_text rest = vv_text_of(sqlite3_sql(statement));
  if (!names_one_table(rest, table) || orders_text(statement)) return statement;
  sqlite3_str *out = sqlite3_str_new(db);
  const char *uncopied = rest.data;
  for (sum found; (found = take_to_sum(&rest)).table.data;) {
    if (!vv_sql_same(found.table, table)) continue;
    sqlite3_str_append(out, uncopied, (int)(vv_text_end(found.table) - uncopied));
    sqlite3_str_appendall(out, "." VV_END_COLUMN);
    uncopied = vv_text_end(found.text);
  }
  sqlite3_str_appendall(out, uncopied);
  char *text = sqlite3_str_finish(out);
  statement = vv_sql_replace(statement, text);
  sqlite3_free(text);
  return statement;
}

sqlite3_stmt *vv_sql_name_ends(sqlite3_stmt *statement) {
  if (!strchr(sqlite3_sql(statement), '+')) return statement;
  char *original = sqlite3_mprintf("%s", sqlite3_sql(statement));
  vv_text rest = vv_text_of(original ?: ""), tried[MOST_TRIED_TABLES];
  size_t count = 0;
  for (sum found; count < MOST_TRIED_TABLES && (found = take_to_sum(&rest)).table.data;) {
    bool is_new = true;
    for (size_t i = 0; i < count; i++) is_new &= !vv_sql_same(tried[i], found.table);
    if (is_new) statement = name_ends_of(statement, tried[count++] = found.table);
  }
  sqlite3_free(original);
  return statement;
}
