#include "sql/rewriting/edit.h"

#include "sql/lexer.h"
#include "sql/rewriting/select.h"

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

static void append_edited(sqlite3_str *out, vv_edit edit, vv_text rest) {
  const char *uncopied = rest.data, *end = vv_text_end(rest);
  for (vv_text place; (place = edit.take_to_place(&rest)).data; uncopied = vv_text_end(place)) {
    sqlite3_str_append(out, uncopied, (int)(place.data - uncopied));
    sqlite3_str_appendall(out, edit.replacement);
  }
  sqlite3_str_append(out, uncopied, (int)(end - uncopied));
}

// A result without an alias is named after its text.
static bool is_named_after(sqlite3_stmt *statement, vv_text item) {
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    if (vv_text_is(item, sqlite3_column_name(statement, i) ?: "")) return true;
  }
  return false;
}

sqlite3_stmt *vv_edit_statement(vv_edit edit, sqlite3_stmt *statement) {
  sqlite3_str *out = sqlite3_str_new(sqlite3_db_handle(statement));
  vv_text text = vv_text_of(sqlite3_sql(statement)), results = vv_select_results(text);
  const char *uncopied = text.data;
  for (vv_text item; (item = vv_sql_take_item(&results)).size;) {
    if (!vv_edit_applies(edit, item) || !is_named_after(statement, item)) continue;
    append_edited(out, edit, vv_text_between(uncopied, vv_text_end(item)));
    sqlite3_str_appendf(out, " AS \"%.*w\"", VV_TEXT_ARGS(item));
    uncopied = vv_text_end(item);
  }
  append_edited(out, edit, vv_text_between(uncopied, vv_text_end(text)));
  char *edited = sqlite3_str_finish(out);
  statement = vv_sql_replace(statement, edited);
  sqlite3_free(edited);
  return statement;
}
