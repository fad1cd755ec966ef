#include "sql/lexer.h"
#include "sql/rewriting/rewrites.h"
#include "sql/rewriting/select.h"

#define CALL "count(DISTINCT"

static void append_rewritten(sqlite3_str *out, vv_text rest) {
  const char *uncopied = rest.data;
  for (vv_text token; (token = vv_sql_peek_token(rest)).size;) {
    if (!vv_sql_take(&rest, CALL)) {
      vv_sql_take_token(&rest);
      continue;
    }
    sqlite3_str_append(out, uncopied, (int)(token.data - uncopied));
    sqlite3_str_appendall(out, "_count_distinct(");
    uncopied = rest.data;
  }
  sqlite3_str_append(out, uncopied, (int)(vv_text_end(rest) - uncopied));
}

// A result without an alias is named after its text, which must not seem to change.
static bool is_named_after(sqlite3_stmt *statement, vv_text item) {
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    if (vv_text_is(item, sqlite3_column_name(statement, i) ?: "")) return true;
  }
  return false;
}

sqlite3_stmt *vv_sql_hash_distinct_counts(sqlite3_stmt *statement) {
  sqlite3 *db = sqlite3_db_handle(statement);
  vv_text text = vv_text_of(sqlite3_sql(statement));
  if (!vv_sql_mentions(text, CALL) || vv_sql_quotes_a_name(text) ||
      vv_sql_may_use(db, text, "collate")) {
    return statement;
  }
  sqlite3_str *out = sqlite3_str_new(db);
  vv_select select;
  const char *uncopied = text.data;
  if (!vv_select_split(text, &select)) select.columns = (vv_text){text.data, 0};
  for (vv_text item; (item = vv_sql_take_item(&select.columns)).size;) {
    if (!vv_sql_mentions(item, CALL) || !is_named_after(statement, item)) continue;
    append_rewritten(out, vv_text_between(uncopied, vv_text_end(item)));
    sqlite3_str_appendf(out, " AS \"%.*w\"", VV_TEXT_ARGS(item));
    uncopied = vv_text_end(item);
  }
  append_rewritten(out, vv_text_between(uncopied, vv_text_end(text)));
  char *rewritten = sqlite3_str_finish(out);
  statement = vv_sql_replace(statement, rewritten);
  sqlite3_free(rewritten);
  return statement;
}
