// Operations on gathered rows, each within a partition. The macros of the `intervals` and
// `counters` modules call them as table functions, whose columns are ts, dur, c0... and p0...
// They give the operands as in `WHERE o0 IS (SELECT _intervals(...) FROM ...)`.
#pragma once

#include "sql/intervals/gathering.h"

enum { VV_MAX_OPERANDS = 15 };

// The first cells of each row of a result.
enum { VV_RESULT_TS, VV_RESULT_DUR, VV_RESULT_PARTITION, VV_RESULT_C0 };

// The items are pages, since a result is large and is written once.
typedef struct {
  int64_t *items;
  size_t count, capacity;
} vv_cell_list;

typedef struct {
  const vv_catalog *catalog;
  const vv_gathered *operands[VV_MAX_OPERANDS];  // the partitions of the result are the first's
  size_t operand_count;
  size_t width;  // cells in a row
  vv_cell_list cells;
  vv_cell_list scratch[3];
} vv_operation;

typedef struct {
  const char *name;
  bool takes_samples;
  unsigned first_real;  // the cells from here on are the bits of doubles, with NaN for NULL
  bool (*run)(vv_operation *operation, vv_string partition, vv_error *error);
} vv_operation_kind;

// It ends in an entry with no name.
extern const vv_operation_kind VV_OPERATIONS[];

bool vv_sql_add_interval_operations(vv_sql *sql);
