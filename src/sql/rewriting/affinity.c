#include "sql/rewriting/affinity.h"

#include "sql/lexer.h"
#include "sql/program.h"

// The bits of a comparison's P5, and the letter in a list of affinities.
enum { AFFINITY_MASK = 0x47, TEXT_AFFINITY = 'B' };

static bool is_one_of(sqlite3_stmt *step, const char *opcodes) {
  const char *opcode = (const char *)sqlite3_column_text(step, VV_EXPLAIN_OPCODE);
  return !opcode || vv_sql_is_among(vv_text_of(opcode), opcodes);
}

static bool has_text_flag(sqlite3_stmt *step) {
  return (sqlite3_column_int(step, VV_EXPLAIN_P5) & AFFINITY_MASK) == TEXT_AFFINITY;
}

static bool orders_as_text(sqlite3_stmt *step) {
  return has_text_flag(step) && is_one_of(step, "Lt Le Gt Ge");
}

static bool compares_as_text(sqlite3_stmt *step) {
  if (is_one_of(step, "Affinity MakeRecord")) {
    const char *affinities = (const char *)sqlite3_column_text(step, VV_EXPLAIN_P4);
    return affinities && strchr(affinities, TEXT_AFFINITY);
  }
  return orders_as_text(step) || (has_text_flag(step) && is_one_of(step, "Eq Ne"));
}

static bool may_have_step(sqlite3_stmt *statement, bool (*matches)(sqlite3_stmt *step)) {
  sqlite3_stmt *program = vv_sql_explain(statement);
  int status = SQLITE_ERROR;
  while (program && (status = sqlite3_step(program)) == SQLITE_ROW && !matches(program)) continue;
  sqlite3_finalize(program);
  return status != SQLITE_DONE;
}

bool vv_sql_orders_as_text(sqlite3_stmt *statement) {
  return may_have_step(statement, orders_as_text);
}

bool vv_sql_compares_as_text(sqlite3_stmt *statement) {
  return may_have_step(statement, compares_as_text);
}
