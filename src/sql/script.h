// A text of statements, and how far it has been run.
#pragma once

#include "sql/connection.h"
#include "sql/dialect/macro.h"

typedef struct vv_script {
  vv_sql *sql;
  vv_source source;
  vv_text unread;    // the statements after the current one
  bool is_built_in;  // so it is trusted, and what it creates is built on first use
  vv_expansion expansion;
  vv_text statement;  // the current one, with macros expanded and a NUL after it
  vv_text rest;       // of that
  vv_source kept;     // a copy of the source for the macros that it defines, once there is one
} vv_script;

static inline vv_script vv_script_of(vv_sql *sql, vv_source source) {
  return (vv_script){.sql = sql, .source = source, .unread = source.text};
}

// Runs statements until one has columns, and returns that one prepared; or NULL at the end.
bool vv_script_next(vv_script *script, sqlite3_stmt **result, vv_error *error);

// Runs a module or the prelude, in which no statement may have columns, and releases the script.
bool vv_script_run_all(vv_script *script, vv_error *error);

vv_place vv_script_place(const vv_script *script, const char *place);

// Fails with the message that `error` holds, then the line that `place` came from and a caret, then
// the hint unless it is NULL. The place is in `statement`.
bool vv_script_fail_at(const vv_script *script, const char *place, const char *hint,
                       vv_error *error);
// The same, for the start of a piece.
bool vv_script_fail_in(const vv_script *script, vv_piece piece, const char *hint, vv_error *error);
// Fails with SQLite's last error, which is about the text at `start`.
bool vv_script_fail_in_sqlite(const vv_script *script, const char *start, vv_error *error);
// The same, for such an error that `error` holds.
bool vv_script_fail_with_cause(const vv_script *script, const char *start, vv_error *error);
// Fails because the next token is not `expected`.
bool vv_script_expected(const vv_script *script, const char *expected, vv_error *error);
// Fails because no macro has this name.
bool vv_script_fail_for_macro(const vv_script *script, vv_piece name, vv_error *error);
