// Errors that show their place in the statement.
#include <stdio.h>

#include "base/unicode.h"
#include "sql/lexer.h"
#include "sql/modules.h"
#include "sql/script.h"
#include "sql/suggestion.h"

// Bytes of the line on each side of the caret, and of the cause.
enum { CONTEXT = 120, LONGEST_CAUSE = 300 };

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// Tabs would put the caret out of line, and control characters must not reach a terminal.
static void copy_flat(char *to, vv_text text) {
  for (size_t i = 0; i < text.size; i++) to[i] = (uint8_t)text.data[i] < ' ' ? ' ' : text.data[i];
  to[text.size] = '\0';
}

bool vv_script_fail_at(const vv_script *script, const char *place, const char *hint,
                       vv_error *error) {
  const char *start = script->whole.data;
  // What is missing at the end is missing after the last word.
  if (!*place) {
    while (place > start && vv_is_space(place[-1])) place--;
  }
  size_t line = 1, column = 1;
  for (const char *at = script->whole.data; at < place; at++) {
    column += !continues_character(*at);
    if (*at == '\n') line++, column = 1, start = at + 1;
  }
  bool clipped = place - start > CONTEXT;
  if (clipped) start = place - CONTEXT;
  while (start < place && continues_character(*start)) start++;
  size_t after = VV_MIN(strcspn(place, "\r\n"), CONTEXT);
  while (after && continues_character(place[after])) after--;

  char shown[2 * CONTEXT + 1];
  copy_flat(shown, vv_text_between(start, place + after));
  size_t indent = vv_display_width((vv_text){shown, place - start}) + (clipped ? 3 : 0);
  return vv_fail(error, "%.200s:%zu:%zu: %.*s\n  %s%s\n  %*s^%s%s",
                 script->origin ? script->origin : "SQL", line, column, LONGEST_CAUSE,
                 error->message, clipped ? "..." : "", shown, (int)indent, "",
                 hint ? "\nhint: " : "", hint ? hint : "");
}

bool vv_script_expected(const vv_script *script, const char *expected, vv_error *error) {
  vv_fail(error, "expected %s", expected);
  return vv_script_fail_at(script, vv_sql_peek_token(script->rest).data, NULL, error);
}

// Where the statement uses the name, by preference as a table if it is one; or its start.
static const char *find_name(vv_text statement, vv_text name, bool is_table) {
  const char *first = NULL;
  for (vv_text rest = statement; rest.size;) {
    bool table_follows = vv_sql_take(&rest, "FROM") || vv_sql_take(&rest, "JOIN");
    vv_text token = vv_sql_take_token(&rest);
    if (!vv_sql_names(token, name)) continue;
    if (table_follows || !is_table) return token.data;
    if (!first) first = token.data;
  }
  return first ? first : statement.data;
}

static vv_suggestion suggest(const vv_sql *sql, vv_text name) {
  vv_suggestion suggestion = vv_suggestion_for(name);
  const vv_embedded_file *home = vv_module_defining(name);
  if (home) {
    snprintf(suggestion.hint, sizeof suggestion.hint, "add INCLUDE PERFETTO MODULE %s;",
             vv_module_name_of(home).text);
    return suggestion;
  }
  VV_EACH (table, &sql->tables) vv_suggestion_offer(&suggestion, vv_text_of((*table)->name));
  for (const vv_embedded_file *module = VV_SQL_MODULES; module->name; module++) {
    for (vv_text rest = module->text; rest.size;) {
      vv_suggestion_offer(&suggestion, vv_module_take_definition(&rest));
    }
  }
  return suggestion;
}

static int error_offset(__attribute__((unused)) sqlite3 *db) {
#if SQLITE_VERSION_NUMBER >= 3038000
  return sqlite3_error_offset(db);
#else
  return -1;
#endif
}

bool vv_script_fail_in_sqlite(const vv_script *script, const char *start, vv_error *error) {
  sqlite3 *db = script->sql->db;
  vv_text rest = vv_text_between(start, vv_text_end(script->whole));
  vv_text statement = vv_sql_take_to_semicolon(&rest);
  if (sqlite3_errcode(db) == SQLITE_AUTH) {
    vv_fail(error, "SQL may not read or write files");
    return vv_script_fail_at(script, start, NULL, error);
  }
  vv_text cause = vv_text_of(sqlite3_errmsg(db));
  vv_fail(error, "%s", cause.data);
  bool is_table = vv_text_consume(&cause, "no such table: ");
  bool is_function = vv_text_consume(&cause, "no such function: ");
  bool is_column = vv_text_consume(&cause, "no such column: ");
  if (is_table) vv_text_consume(&cause, "main.");

  // The offset of an error inside a view is not one in this statement.
  const char *place = start;
  int offset = error_offset(db);
  if (offset >= 0 && (size_t)offset <= statement.size) place += offset;
  if (vv_text_is(cause, "incomplete input")) place = vv_text_end(statement);
  if (is_table || is_function || is_column) {
    vv_text name = vv_sql_peek_token(cause);
    if (place == start || !vv_sql_names(vv_sql_peek_token(vv_text_of(place)), name)) {
      place = find_name(statement, name, is_table);
    }
  }
  vv_suggestion suggestion = {0};
  if (is_table || is_function) suggestion = suggest(script->sql, cause);
  return vv_script_fail_at(script, place, *suggestion.hint ? suggestion.hint : NULL, error);
}
