#include "sql/rewriting/rewrites.h"

#include "sql/lexer.h"
#include "sql/rewriting/groups.h"

static bool has_same_columns(sqlite3_stmt *a, sqlite3_stmt *b) {
  if (sqlite3_column_count(a) != sqlite3_column_count(b)) return false;
  for (int i = 0; i < sqlite3_column_count(a); i++) {
    const char *name = sqlite3_column_name(a, i), *other = sqlite3_column_name(b, i);
    if (!name || !other || strcmp(name, other) != 0) return false;
  }
  return true;
}

sqlite3_stmt *vv_sql_prepare_alike(sqlite3_stmt *statement, const char *text) {
  sqlite3_stmt *rewritten = NULL;
  if (text) sqlite3_prepare_v2(sqlite3_db_handle(statement), text, -1, &rewritten, NULL);
  if (rewritten && has_same_columns(statement, rewritten)) return rewritten;
  sqlite3_finalize(rewritten);
  return NULL;
}

sqlite3_stmt *vv_sql_replace(sqlite3_stmt *statement, const char *text) {
  sqlite3_stmt *rewritten = vv_sql_prepare_alike(statement, text);
  if (rewritten) sqlite3_finalize(statement);
  return rewritten ?: statement;
}

sqlite3_stmt *vv_sql_speed_up(vv_sql *sql, sqlite3_stmt *statement) {
  if (!sqlite3_stmt_readonly(statement)) return statement;
  statement = vv_sql_name_ends(sql, statement);
  vv_text first = vv_sql_peek_token(vv_text_of(sqlite3_sql(statement)));
  if (!vv_sql_is_among(first, "SELECT WITH")) return statement;
  return vv_group_by_hashing(vv_sql_hash_distinct_counts(vv_sql_precompute(sql, statement)));
}
