// SQL on a loaded trace; docs/sql.md describes the tables.
//
//   vv_sql *sql = vv_sql_open(trace, &error);
//   vv_query *query = vv_query_start(sql, text, strlen(text), "report.sql", &error);
//   while (vv_query_next_result(query, &error) == VV_STEP_READY) {
//     while (vv_query_next_row(query, &error) == VV_STEP_READY) use(vv_query_value(query, 0));
//   }
//   vv_query_close(query);
//   vv_sql_close(sql);
#ifndef VIVACE_QUERY_H
#define VIVACE_QUERY_H

#include <stdint.h>

#include "vivace/trace.h"

#ifdef __cplusplus
extern "C" {
#endif

// A connection: the included modules, and the tables and functions that statements have created.
typedef struct vv_sql vv_sql;
// Statements that are being run.
typedef struct vv_query vv_query;

typedef enum { VV_STEP_FAILED, VV_STEP_READY, VV_STEP_DONE } vv_step;

typedef enum {
  VV_VALUE_NULL,
  VV_VALUE_INTEGER,
  VV_VALUE_REAL,
  VV_VALUE_TEXT,
  VV_VALUE_BYTES,
} vv_value_type;

typedef struct {
  vv_value_type type;
  union {
    int64_t integer;
    double real;
    const char *data;  // need not end in NUL; valid until the query moves on
  };
  size_t size;  // of `data`
} vv_value;

// Turns off SQLite's memory statistics for the whole process, which saves a lock per allocation.
// For programs with no other use of SQLite; call it first, before starting threads.
void vv_sql_tune_process(void);

// The trace must outlive the connection, and the connection its queries.
vv_sql *vv_sql_open(vv_trace *trace, vv_error *error);
// Accepts NULL.
void vv_sql_close(vv_sql *sql);

// Lets INCLUDE PERFETTO MODULE find the .sql files below a folder: `path/a/b.sql` as `NAME.a.b`.
// The argument is PATH or PATH@NAME; the name is the folder's own by default. The files are read
// now, and take the place of any modules with the same names.
bool vv_sql_add_package(vv_sql *sql, const char *path, vv_error *error);

// Lets statements read and write files, with ATTACH and the like. Only for SQL that you trust.
void vv_sql_allow_file_access(vv_sql *sql);

// Makes the running query fail soon, or else the next step of one that has been started. Safe in a
// signal handler and on another thread.
void vv_sql_interrupt(vv_sql *sql);

// Whether the text ends with a whole statement and its semicolon.
bool vv_sql_is_complete(const char *text);

// Copies the text, which holds any number of statements, and runs none yet. Errors name `origin`,
// which may be NULL.
vv_query *vv_query_start(vv_sql *sql, const char *text, size_t size, const char *origin,
                         vv_error *error);
// Runs statements up to the next one that has columns. A failure ends the query; its message shows
// the place, on several lines.
vv_step vv_query_next_result(vv_query *query, vv_error *error);
// Runs all statements but the last to their end. VV_STEP_DONE means that the last had no columns.
vv_step vv_query_last_result(vv_query *query, vv_error *error);
vv_step vv_query_next_row(vv_query *query, vv_error *error);

size_t vv_query_column_count(const vv_query *query);
const char *vv_query_column_name(const vv_query *query, size_t column);
vv_value vv_query_value(const vv_query *query, size_t column);

// Accepts NULL.
void vv_query_close(vv_query *query);

#ifdef __cplusplus
}
#endif

#endif
