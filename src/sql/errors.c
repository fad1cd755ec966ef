// Errors that show their place in the statement.
#include <stdio.h>

#include "sql/lexer.h"
#include "sql/missing.h"
#include "sql/modules.h"
#include "sql/operators/created.h"
#include "sql/script.h"
#include "sql/suggestion.h"

enum { LONGEST_CAUSE = 300 };

// The recipe of a built-in table is expanded already.
static vv_piece origin_of(const vv_script *script, const char *place) {
  if (!script->expansion.pieces.count) return (vv_piece){.text = {place, 0}};
  return vv_expansion_origin(&script->expansion, place);
}

static vv_place place_of(const vv_script *script, vv_piece piece) {
  return vv_source_place(script->source, piece.macro ? piece.call : piece.text.data);
}

vv_place vv_script_place(const vv_script *script, const char *place) {
  return place_of(script, origin_of(script, place));
}

bool vv_script_fail_in(const vv_script *script, vv_piece piece, const char *hint, vv_error *error) {
  vv_place place = place_of(script, piece);
  vv_fail(error, "%s: %.*s\n%s", place.name, LONGEST_CAUSE, error->message, place.excerpt);
  if (piece.macro) {
    place = vv_source_place(piece.macro->source, piece.text.data);
    vv_fail(error, "%s\nin the macro %.*s!, at %s\n%s", error->message,
            VV_TEXT_ARGS(piece.macro->name), place.name, place.excerpt);
  }
  return hint && vv_fail(error, "%s\nhint: %s", error->message, hint);
}

bool vv_script_fail_at(const vv_script *script, const char *place, const char *hint,
                       vv_error *error) {
  return vv_script_fail_in(script, origin_of(script, place), hint, error);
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
  const vv_module *home = vv_module_defining(sql, name);
  if (home && !home->is_included && !home->is_being_included) {
    snprintf(suggestion.hint, sizeof suggestion.hint, "add INCLUDE PERFETTO MODULE %s;",
             home->name);
    return suggestion;
  }
  if (!home && vv_explain_missing(name, &suggestion)) return suggestion;
  VV_EACH (table, &sql->tables) vv_suggestion_offer(&suggestion, vv_text_of((*table)->name));
  VV_EACH (table, &sql->created->tables) {
    if ((*table)->is_in_use) vv_suggestion_offer(&suggestion, vv_text_of((*table)->name));
  }
  VV_EACH (macro, &sql->macros) {
    if (*macro) vv_suggestion_offer(&suggestion, (*macro)->name);
  }
  VV_EACH (module, &sql->modules) {
    for (vv_text rest = (*module)->source.text; rest.size;) {
      vv_suggestion_offer(&suggestion, vv_module_take_definition(&rest));
    }
  }
  if (!suggestion.distance) *suggestion.hint = '\0';
  return suggestion;
}

bool vv_script_fail_for_macro(const vv_script *script, vv_piece name, vv_error *error) {
  vv_fail(error, "no such macro: %.*s!", VV_TEXT_ARGS(name.text));
  vv_suggestion suggestion = suggest(script->sql, name.text);
  return vv_script_fail_in(script, name, *suggestion.hint ? suggestion.hint : NULL, error);
}

// For what the SQLite inside Perfetto accepts. NULL if the fault is another.
static const char *hint_for_old_sqlite(vv_text statement, vv_text cause, const char *place) {
  if (vv_text_is(cause, "parser stack overflow")) {
    return "move some of the nested queries into WITH or a view";
  }
  bool is_in_call = !vv_sql_is_balanced(vv_text_between(statement.data, place));
  return is_in_call && !sqlite3_stricmp(cause.data, "near \"ORDER\": syntax error")
             ? "this SQLite has no ORDER BY inside an aggregate; sort the rows in a subquery"
             : NULL;
}

// `place` is where SQLite saw the fault, or the start of the statement.
static bool explain(const vv_script *script, vv_text statement, const char *place,
                    vv_error *error) {
  vv_text cause = vv_text_of(error->message);
  bool is_table = vv_text_consume(&cause, "no such table: ");
  bool is_function = vv_text_consume(&cause, "no such function: ");
  bool is_column = vv_text_consume(&cause, "no such column: ");
  if (is_table) vv_text_consume(&cause, "main.");
  if (vv_text_is(cause, "incomplete input")) place = vv_text_end(statement);
  if (is_table || is_function || is_column) {
    vv_text name = vv_sql_peek_token(cause);
    if (place == statement.data || !vv_sql_names(vv_sql_peek_token(vv_text_of(place)), name)) {
      place = find_name(statement, name, is_table);
    }
  }
  vv_suggestion suggestion = {0};
  if (is_table || is_function) suggestion = suggest(script->sql, cause);
  const char *hint = hint_for_old_sqlite(statement, cause, place);
  if (hint) return vv_script_fail_at(script, place, hint, error);
  if (is_function && vv_strings_find(&script->sql->macro_names, cause)) {
    return vv_script_fail_at(script, place, "it is a macro, so put ! after its name", error);
  }
  return vv_script_fail_at(script, place, *suggestion.hint ? suggestion.hint : NULL, error);
}

bool vv_script_fail_with_cause(const vv_script *script, const char *start, vv_error *error) {
  return explain(script, vv_text_of(start), start, error);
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
  if (sqlite3_errcode(db) == SQLITE_AUTH) {
    vv_fail(error, "SQL may not read or write files");
    return vv_script_fail_at(script, start, script->sql->how_to_allow_files, error);
  }
  vv_fail(error, "%s", sqlite3_errmsg(db));
  // The offset of an error inside a view is not one in this statement.
  vv_text statement = vv_text_of(start);
  size_t offset = error_offset(db);
  return explain(script, statement, offset <= statement.size ? start + offset : start, error);
}
