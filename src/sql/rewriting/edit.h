// Puts other text into a statement that SQLite has accepted.
#pragma once

#include <sqlite3.h>

#include "base/text.h"

typedef struct {
  // Removes the text up to the end of the next place, and returns that place; absent if none is
  // left.
  vv_text (*take_to_place)(vv_text *rest);
  const char *replacement;
} vv_edit;

static inline bool vv_edit_applies(vv_edit edit, vv_text text) {
  return edit.take_to_place(&text).data;
}

// The names of the results stay as they are. Returns the statement itself if SQLite refuses the
// edited one.
sqlite3_stmt *vv_edit_statement(vv_edit edit, sqlite3_stmt *statement);

// NULL unless SQLite accepts the text, and names its columns as it does the statement's.
sqlite3_stmt *vv_sql_prepare_alike(sqlite3_stmt *statement, const char *text);
// Returns that in place of the statement, if there is one.
sqlite3_stmt *vv_sql_replace(sqlite3_stmt *statement, const char *text);
