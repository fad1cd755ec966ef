// The descriptions of the native tables, by subject. A name that starts with an underscore is only
// there for other tables to borrow columns from.
#pragma once

#include "sql/engine/table.h"

extern const vv_table_kind VV_ANDROID_TABLES[], VV_ARG_TABLES[], VV_CLOCK_TABLES[],
    VV_COUNTER_TABLES[], VV_CYCLE_TABLES[], VV_FLAT_SLICE_TABLES[], VV_FRAME_TABLES[],
    VV_KERNEL_TABLES[], VV_SCHED_TABLES[], VV_SETTING_TABLES[], VV_SLICE_TABLES[],
    VV_THREAD_TABLES[], VV_TRACE_TABLES[], VV_TRACK_TABLES[];

#define VV_IDS(where) VV_INTEGERS(ID, where)
#define VV_INT64S(where) VV_INTEGERS(INT64, where)
#define VV_TIMES(where) VV_INTEGERS(TIME, where)
#define VV_ARG_SETS(where) VV_INTEGERS(HANDLE, where)

// An integer that a function works out from the cells.
static inline vv_column vv_computed_from(vv_cells cells,
                                         bool (*compute)(const vv_column *, uint32_t, int64_t *)) {
  return (vv_column){.kind = VV_CELL_COMPUTED, .cells = cells, .compute = compute};
}

// Room for `count` items that lasts as long as the table.
#define VV_TABLE_ALLOC(table, type, count) \
  ((type *)vv_arena_alloc(&(table)->memory, (count) * sizeof(type)))

// Gives the table the row numbers of `other`, and the columns that `names` lists.
static inline void vv_table_extend(vv_table *table, const char *other, const char *names) {
  vv_table_set_rows(table, vv_catalog_table(table->catalog, other)->row_limit);
  vv_table_borrow(table, VV_ROW_NUMBER, other, names);
}

// For vv_table_keep, in a table that extends `slice`.
bool vv_is_thread_slice(const vv_table *table, uint32_t row);

// As vv_column_read; false also if the argument has another type.
bool vv_arg_read(const vv_arg *arg, vv_sql_type type, int64_t *key);

// The argument with this key in each of the sets; NULL where it has another type.
vv_column vv_arg_column(const vv_trace *trace, vv_cells sets, const char *key, vv_sql_type type);

// By track: its owner and its name, as arguments. The first call adds them to the trace's.
const vv_arg_set *vv_track_dimensions(vv_trace *trace);
