#pragma once

#include "base/buffer.h"
#include "sql/engine/table.h"
#include "vivace/query.h"

// Of macros in macros, modules in modules, and span joins in span joins.
enum { VV_MAX_NESTING = 64 };

struct vv_sql {
  sqlite3 *db;
  vv_catalog catalog;
  vv_arena memory;                       // for what lasts as long as the connection
  VV_VEC(const vv_table_kind *) tables;  // the native ones that statements can name
  VV_VEC(struct vv_sql_function *) functions;
  VV_VEC(struct vv_module *) modules;  // included or not
  struct vv_created_tables *created;
  vv_strings macro_names;
  VV_VEC(const struct vv_macro *) macros;  // by the number of the name
  unsigned call_depth, join_depth, include_depth;
  unsigned open_results;           // of all queries
  int64_t least_rows_to_fold;      // with fewer, an aggregate of all is not worth rewriting
  const char *how_to_allow_files;  // the hint with a refusal, if the program has a way
  bool allows_files;
  bool is_checking;  // the statement that is being prepared will not run
};

// Lets statements name the native table.
void vv_sql_expose(vv_sql *sql, const vv_table_kind *kind);

// For DROP and OR REPLACE: takes the name from a native table or a built-in module's. False if the
// name is not one of theirs.
bool vv_sql_withdraw(vv_sql *sql, vv_text name);

// A copy with a NUL after it, which lasts as long as the connection.
char *vv_sql_keep(vv_sql *sql, vv_text text);

// Takes over text from sqlite3_mprintf.
void vv_sql_append_formatted(vv_buffer *out, char *text);

// Whether the database has a table or view of this name. Ours, which any can hide, do not count.
bool vv_sql_has_table(vv_sql *sql, vv_text name);

// For a statement that is only wanted for its columns or its errors. Returns SQLite's status.
int vv_sql_prepare_to_check(vv_sql *sql, const char *text, sqlite3_stmt **statement);

// Runs a statement without a result, and finalizes it. Returns SQLite's status.
int vv_sql_finish_statement(vv_sql *sql, sqlite3_stmt *statement);
// The same for a text, formatted as by sqlite3_mprintf.
int vv_sql_run(vv_sql *sql, const char *format, ...);

// Prepares a SELECT with `wanted`, which must outlast it, as its one parameter. NULL if that fails.
sqlite3_stmt *vv_sql_prepare_search(sqlite3 *db, const char *select, vv_text wanted);
