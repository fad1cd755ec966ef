// The tables that statements create: those of CREATE PERFETTO TABLE, and span joins.
#pragma once

#include "sql/operators/span_join.h"
#include "sql/source.h"

typedef struct vv_created_table {
  vv_sql *sql;
  const char *name;
  size_t number;
  vv_table *table;
  // For a built-in module's table: sets `table` when a statement first names it.
  bool (*fill)(struct vv_created_table *self, vv_error *error);
  vv_source recipe;
  vv_span_join join;
  // Its sources can change, so it has no `table`: each statement that reads it joins them anew.
  bool is_live_join;
  bool is_passing;  // it is offered, though not in use
  bool is_in_use;   // SQLite knows its name
} vv_created_table;

typedef struct {
  const char *name, *table;  // the latter is NULL once the index is dropped
} vv_named_index;

// The result of a live join, for the current statement or for one whose rows are still being read.
typedef struct {
  const vv_created_table *join;  // NULL once another statement has begun
  vv_buffer conditions[2];
  int constraint_count;  // of the request that those came from
  vv_table *table;
} vv_join_result;

typedef struct vv_created_tables {
  VV_VEC(vv_created_table *) tables;
  VV_VEC(vv_named_index) indexes;
  VV_VEC(vv_join_result *) results;
  bool has_litter;  // some table that is not in use may have rows
  bool is_publishing;
  sqlite3_module named_module, offered_module;
} vv_created_tables;

void vv_created_set_up(vv_sql *sql);
// The connection owns it.
vv_created_table *vv_created_new(vv_sql *sql, vv_text name);

// Makes it a table of the database, which DROP TABLE removes. Returns SQLite's status.
int vv_created_publish(vv_created_table *created);
// Makes the name known as those of native tables are, and builds nothing.
void vv_created_offer(vv_created_table *created);
// Undoes that. False if no table of this name is offered.
bool vv_created_withdraw(vv_sql *sql, vv_text name);

typedef struct {
  char text[32];
} vv_passing_name;

// The name that vv_created_offer_passing will give next.
vv_passing_name vv_created_passing_name(const vv_sql *sql);
// Offers a table to the current statement alone. It takes over `*table`, and sets that to NULL.
void vv_created_offer_passing(vv_sql *sql, vv_table **table);

// Between statements: frees the rows that none can read any more.
void vv_created_sweep(vv_sql *sql);
// Must come after SQLite's connection is closed.
void vv_created_free(vv_sql *sql);
