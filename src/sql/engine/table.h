// A table as SQL sees it: a list of columns over arrays that the trace owns. A function of
// src/sql/tables describes each one when a statement first names it.
#pragma once

#include <stdatomic.h>

#include "sql/engine/column.h"

// For a description. A table that a statement creates has as many as SQLite allows.
enum { VV_MAX_COLUMNS = 64 };

// A hidden column of each table with `ts` and `dur`, so that their sum can be a constraint. It
// saturates where the sum would become a real.
#define VV_END_COLUMN "_ts_plus_dur"
// The hidden column that takes a table function's argument.
#define VV_ARGUMENT_COLUMN "_slice_id"
// The hidden column that numbers the rows of a PERFETTO TABLE.
#define VV_AUTO_ID_COLUMN "_auto_id"

// Rows `begin` up to `end` of `list`; with no list, the rows with those numbers.
typedef struct {
  const uint32_t *list;
  uint32_t begin, end;
} vv_span;

VV_INLINE uint32_t vv_span_at(vv_span rows, uint32_t at) { return rows.list ? rows.list[at] : at; }
VV_INLINE uint32_t vv_span_count(vv_span rows) { return rows.end - rows.begin; }

struct vv_row_list;

typedef struct vv_table {
  const char *name;  // NULL unless it is one of the catalog's, which last as long as that
  vv_trace *trace;
  struct vv_catalog *catalog;
  uint32_t row_limit;  // rows are numbered below this
  vv_span rows;        // those that belong to the table, in rising order
  uint8_t *members;    // the same as bits, or NULL if all belong
  unsigned column_count, column_capacity;
  unsigned visible_count;  // the columns after these are hidden
  vv_column *columns;
  struct vv_column_study *studies;  // by column
  vv_arena memory;                  // for cells that the trace does not store
  VV_VEC(void *) pages;             // more of them, from vv_pages_alloc
  struct vv_table *inputs[2];       // tables that it owns and borrows from
  // Makes it a function of a slice: returns the rows for one, which it may put in `list`.
  vv_span (*rows_for)(struct vv_table *table, uint32_t slice, struct vv_row_list *list);
  bool is_unordered;  // those rows need not rise
  bool has_auto_id;
  // If set, it runs before each plan, and may refresh the table to give it more rows.
  bool (*fill)(struct vv_table *table, const sqlite3_index_info *request, vv_error *error);
} vv_table;

VV_INLINE bool vv_table_has(const vv_table *table, uint32_t row) {
  return !table->members || table->members[row / 8] >> row % 8 & 1;
}

// SQLite may test the argument against this column, even when it is told to omit that.
VV_INLINE bool vv_table_is_argument(const vv_table *table, int column) {
  return table->rows_for && column == (int)table->visible_count;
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

// For tables that statements create.

// Makes room for so many columns, in a table that is all zeros.
void vv_table_init(vv_table *table, struct vv_catalog *catalog, unsigned column_count);
// NULL if there is none. Case does not matter.
const vv_column *vv_table_find(const vv_table *table, vv_text name);
// `target` as seen from a table whose `link` holds rows of the target's table.
vv_column vv_column_through(const vv_column *link, const vv_column *target);
// Takes over the memory, and sets the pointer to NULL.
void *vv_table_adopt(vv_table *table, void *pointer_to_pages);
// Ends the adding of columns.
void vv_table_finish(vv_table *table);
// Accepts NULL, and a table that is not finished.
void vv_table_free(vv_table *table);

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
  atomic_bool is_interrupted;
  bool takes_args_as_they_are;      // going through `args` does not read ftrace_event
  struct vv_cursor *latest_cursor;  // the open one that last began a scan, or NULL
  // What plans have done so far. A rewrite compares it before and after it prepares a statement.
  struct {
    uint64_t inexact_ends;     // may read a VV_END_COLUMN that has overflowed
    uint64_t inexact_lookups;  // leave it to SQLite to check an equality
  } planned;
  int64_t most_planned_rows;  // that any plan of the current statement expects
} vv_catalog;

static inline void vv_note_planned_rows(vv_catalog *catalog, int64_t rows) {
  catalog->most_planned_rows = VV_MAX(catalog->most_planned_rows, rows);
}

// NULL if there is no such table.
const vv_table_kind *vv_catalog_kind(const vv_catalog *catalog, vv_text name);
// The table must exist.
vv_table *vv_catalog_table(vv_catalog *catalog, const char *name);
// Describes the table again, in place, after the trace has gained rows for it.
void vv_catalog_refresh(vv_catalog *catalog, const char *name);
void vv_catalog_free(vv_catalog *catalog);
