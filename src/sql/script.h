// A text of statements, and how far it has been run.
#pragma once

#include "base/error.h"
#include "sql/connection.h"

typedef struct {
  vv_sql *sql;
  const char *origin;  // or NULL
  vv_text whole;       // has a NUL after it
  vv_text rest;
  const char *statement;  // where the current one starts
  bool is_module;
} vv_script;

// Runs statements until one has columns, and returns that one prepared; or NULL at the end.
bool vv_script_next(vv_script *script, sqlite3_stmt **result, vv_error *error);

// Fails with the message that `error` holds, then the line that `place` is in and a caret, then the
// hint unless it is NULL.
bool vv_script_fail_at(const vv_script *script, const char *place, const char *hint,
                       vv_error *error);
// Fails with SQLite's last error, which is about the text at `start`.
bool vv_script_fail_in_sqlite(const vv_script *script, const char *start, vv_error *error);
// Fails because the next token is not `expected`.
bool vv_script_expected(const vv_script *script, const char *expected, vv_error *error);

// Each runs the rest of its statement.
bool vv_script_include(vv_script *script, vv_error *error);
bool vv_script_create_function(vv_script *script, bool may_replace, vv_error *error);
