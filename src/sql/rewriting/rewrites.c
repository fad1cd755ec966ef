#include "sql/rewriting/rewrites.h"

#include "sql/lexer.h"
#include "sql/rewriting/groups.h"

sqlite3_stmt *vv_sql_rewrite_body(vv_sql *sql, sqlite3_stmt *statement) {
  statement = vv_sql_keep_row_values_whole(sql, statement);
  if (!sqlite3_stmt_readonly(statement)) return statement;
  return vv_sql_name_ends(sql, vv_sql_complete_schema(statement));
}

sqlite3_stmt *vv_sql_rewrite(vv_sql *sql, sqlite3_stmt *statement) {
  statement = vv_sql_rewrite_body(sql, statement);
  vv_text first = vv_sql_peek_token(vv_text_of(sqlite3_sql(statement)));
  if (!sqlite3_stmt_readonly(statement) || !vv_sql_is_among(first, "SELECT WITH")) return statement;
  return vv_sql_fold_aggregates(sql,
                                vv_sql_hash_distinct_counts(vv_sql_precompute(sql, statement)));
}
