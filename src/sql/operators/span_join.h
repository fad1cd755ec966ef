// SPAN_JOIN and its left and outer forms: the stretches of time in which rows of two tables meet.
#pragma once

#include "base/buffer.h"
#include "sql/connection.h"

typedef enum { VV_SPAN_INNER, VV_SPAN_LEFT, VV_SPAN_OUTER } vv_span_join_kind;

typedef struct {
  const char *source;     // as it would stand after FROM
  const char *partition;  // or NULL
  bool has_dur;           // without one, its rows are instants
} vv_span_side;

// One of those that come after `ts`, `dur` and the partition.
typedef struct {
  unsigned side;
  const char *name;
  bool has_type;  // an expression has none
  vv_sql_type type;
} vv_span_column;

typedef struct {
  vv_span_join_kind kind;
  vv_span_side sides[2];
  VV_VEC(vv_span_column) columns;
} vv_span_join;

// Fills in `has_dur` and the columns from the two sources.
bool vv_span_join_inspect(vv_sql *sql, vv_span_join *join, vv_error *error);

// The statement that declares the result's columns.
sqlite3_str *vv_span_join_schema(sqlite3 *db, const vv_span_join *join);

// Appends to a WHERE clause for each side the constraints that can be applied before the join.
void vv_span_join_conditions(const vv_span_join *join, sqlite3_index_info *request,
                             vv_buffer conditions[2]);

// Returns a finished table, or NULL.
vv_table *vv_span_join_run(vv_sql *sql, const vv_span_join *join, const char *const conditions[2],
                           vv_error *error);
