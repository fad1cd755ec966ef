#include "sql/rewriting/operands.h"

#include "sql/lexer.h"
#include "sql/program.h"

// Each replacement quotes the WITH clause, which may hold earlier ones.
enum { LONGEST_WITH = 16 << 10 };

bool vv_gathers_operand(vv_text select) {
  return vv_sql_take(&select, "SELECT _intervals(") || vv_sql_take(&select, "SELECT _samples(");
}

// It fails to prepare if it depends on an outer SELECT.
static bool has_plain_loop(vv_sql *sql, const char *text) {
  sqlite3_stmt *statement;
  vv_plain_loop loop;
  bool is_plain = vv_sql_prepare_to_check(sql, text, &statement) == SQLITE_OK &&
                  vv_find_plain_loop(statement, &loop);
  sqlite3_finalize(statement);
  return is_plain;
}

bool vv_gather_in_runs(const vv_surroundings *around, vv_text select, vv_buffer *replacement) {
  vv_sql_take(&select, "SELECT");
  vv_text function = vv_sql_take_token(&select), columns = vv_sql_inside(vv_sql_take_unit(&select));
  if (around->with.size > LONGEST_WITH || !vv_sql_take(&select, "FROM")) return false;
  replacement->count = 0;
  vv_buffer_printf(replacement, "%.*s SELECT %.*s FROM %.*s", VV_TEXT_ARGS(around->with),
                   VV_TEXT_ARGS(columns), VV_TEXT_ARGS(select));
  if (!has_plain_loop(around->sql, vv_buffer_string(replacement))) return false;
  char *call = sqlite3_mprintf("SELECT %.*s_of(%Q)", VV_TEXT_ARGS(function), replacement->items);
  replacement->count = 0;
  vv_sql_append_formatted(replacement, call);
  return true;
}
