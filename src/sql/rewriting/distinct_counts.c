#include "sql/lexer.h"
#include "sql/rewriting/edit.h"
#include "sql/rewriting/rewrites.h"
#include "sql/rewriting/select.h"

static vv_text take_to_call(vv_text *rest) { return vv_sql_take_past(rest, "count(DISTINCT"); }

static const vv_edit HASHED_COUNT = {take_to_call, "_count_distinct("};

sqlite3_stmt *vv_sql_hash_distinct_counts(sqlite3_stmt *statement) {
  vv_text text = vv_text_of(sqlite3_sql(statement));
  bool applies = vv_edit_applies(HASHED_COUNT, text) && !vv_sql_quotes_a_name(text) &&
                 !vv_sql_may_use(sqlite3_db_handle(statement), text, "collate");
  return applies ? vv_edit_statement(HASHED_COUNT, statement) : statement;
}
