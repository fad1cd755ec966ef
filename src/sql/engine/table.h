// A table as SQL sees it: a list of columns over arrays that the trace owns. A function of
// src/sql/tables describes each one when a statement first names it.
#pragma once

#include "sql/engine/column.h"

enum { VV_MAX_COLUMNS = 48 };

// Rows `begin` up to `end` of `list`; with no list, the rows with those numbers.
typedef struct {
  const uint32_t *list;
  uint32_t begin, end;
} vv_span;

VV_INLINE uint32_t vv_span_at(vv_span rows, uint32_t at) { return rows.list ? rows.list[at] : at; }
VV_INLINE uint32_t vv_span_count(vv_span rows) { return rows.end - rows.begin; }

typedef struct vv_table {
  const char *name;
  vv_trace *trace;
  struct vv_catalog *catalog;
  uint32_t row_limit;  // rows are numbered below this
  vv_span rows;        // those that belong to the table, in rising order
  uint8_t *members;    // the same as bits, or NULL if all belong
  unsigned column_count;
  vv_column columns[VV_MAX_COLUMNS];
  struct vv_column_study *studies;  // by column
  vv_arena memory;                  // for cells that the trace does not store
} vv_table;

VV_INLINE bool vv_table_has(const vv_table *table, uint32_t row) {
  return !table->members || table->members[row / 8] >> row % 8 & 1;
}

// What a description calls.

void vv_table_set_rows(vv_table *table, size_t count);
// Leaves out the rows that `belongs` refuses. The others keep their numbers.
void vv_table_keep(vv_table *table, bool (*belongs)(const vv_table *table, uint32_t row));
void vv_table_add(vv_table *table, const char *name, vv_column column);
// Adds the columns of the table `other` that `names` lists, as in "utid, name thread_name", where
// a second word renames one. `link` holds the row of `other` for each row here.
void vv_table_borrow(vv_table *table, vv_column link, const char *other, const char *names);
const vv_column *vv_table_column(const vv_table *table, const char *name);

#define VV_ARRAY(array) ((vv_cells){(const char *)(array), sizeof *(array)})
#define VV_FIELD(rows, field) \
  ((vv_cells){(rows) ? (const char *)&(rows)->field : NULL, sizeof *(rows)})

#define VV_COLUMN(cell, sql_type, where) \
  ((vv_column){.kind = VV_CELL_##cell, .type = VV_SQL_##sql_type, .cells = (where)})
#define VV_INTEGERS(cell, where) VV_COLUMN(cell, INTEGER, where)
#define VV_STRINGS(where) VV_COLUMN(HANDLE, TEXT, where)
#define VV_REALS(where) VV_COLUMN(DOUBLE, REAL, where)
#define VV_ROW_NUMBER ((vv_column){.kind = VV_CELL_ROW})
#define VV_COMPUTED(sql_type, function) \
  ((vv_column){.kind = VV_CELL_COMPUTED, .type = VV_SQL_##sql_type, .compute = (function)})

// The same in every row.
vv_column vv_null_column(vv_sql_type type);
vv_column vv_zero_column(void);

// The tables of one connection.

typedef struct {
  const char *name;
  void (*describe)(vv_table *table);
  bool in_module;  // hidden until a module names it
} vv_table_kind;

typedef struct vv_catalog {
  vv_trace *trace;
  const vv_table_kind *const *kinds;  // lists that end in an entry with no name; NULL ends this one
  VV_VEC(vv_table *) tables;
} vv_catalog;

// NULL if there is no such table.
const vv_table_kind *vv_catalog_kind(const vv_catalog *catalog, vv_text name);
// The table must exist.
vv_table *vv_catalog_table(vv_catalog *catalog, const char *name);
void vv_catalog_free(vv_catalog *catalog);
