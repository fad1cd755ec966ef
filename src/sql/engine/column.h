// A column as SQL sees it: where its cells lie in the model, and how to read them. Every value is
// read as a 64-bit key: an integer as itself, a string as its number in the pool, and a real as an
// integer that sorts as it does.
#pragma once

#include <math.h>
#include <sqlite3.h>

#include "model/trace.h"

typedef enum { VV_SQL_INTEGER, VV_SQL_REAL, VV_SQL_TEXT } vv_sql_type;

static inline const char *vv_type_name(vv_sql_type type) {
  return type == VV_SQL_INTEGER ? "INTEGER" : type == VV_SQL_REAL ? "REAL" : "TEXT";
}

typedef enum {
  VV_CELL_ROW,       // nothing is stored: the value is the row's number
  VV_CELL_INT64,     // NULL if it is VV_NO_TIME
  VV_CELL_TIME,      // the same, but never NULL
  VV_CELL_ID,        // 32 bits, NULL if it is VV_NONE
  VV_CELL_HANDLE,    // a string or an argument set, NULL if it is 0
  VV_CELL_DOUBLE,    // NULL if it is not a number
  VV_CELL_INT16,     // never NULL
  VV_CELL_CPU,       // 16 bits, NULL if it is VV_NO_CPU
  VV_CELL_BOOL,      // never NULL
  VV_CELL_TRISTATE,  // a vv_tristate in a byte
  VV_CELL_COMPUTED,  // `compute` gives the key
  VV_CELL_OPAQUE,    // `emit` gives the value; it has no key, so SQLite filters and sorts it
} vv_cell_kind;

typedef struct {
  const char *first;
  size_t stride;  // 0 if all rows share one cell
} vv_cells;

enum { VV_MAX_HOPS = 6 };

typedef struct vv_column vv_column;
struct vv_column {
  vv_cell_kind kind;
  vv_sql_type type;
  bool lacks_affinity;  // it is declared without a type, so SQLite converts nothing to match it
  // For a column of another table: row numbers that lead there, one table at a time.
  unsigned hop_count;
  vv_cells cells, hops[VV_MAX_HOPS];
  bool (*compute)(const vv_column *column, uint32_t row, int64_t *key);  // false for NULL
  void (*emit)(const vv_column *column, uint32_t row, sqlite3_context *result);
  uint32_t parameter;  // for those two
  vv_trace *trace;
  const char *name;
};

VV_INLINE const void *vv_cell(vv_cells cells, uint32_t row) {
  return cells.first + row * cells.stride;
}

// Flipping the magnitude of negative numbers is its own inverse.
VV_INLINE int64_t vv_flip_negative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

VV_INLINE bool vv_real_to_key(double real, int64_t *key) {
  real += 0.0;  // the two zeros are equal
  *key = vv_flip_negative((int64_t)vv_load64(&real));
  return !isnan(real);
}

VV_INLINE double vv_key_to_real(int64_t key) {
  double real;
  key = vv_flip_negative(key);
  memcpy(&real, &key, sizeof real);
  return real;
}

// False, and leaves `integer` alone, unless the real is exactly one.
VV_INLINE bool vv_real_to_integer(double real, int64_t *integer) {
  bool is_whole = real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real;
  if (is_whole) *integer = (int64_t)real;
  return is_whole;
}

// For qsort.
static inline int vv_compare_keys(const void *a, const void *b) {
  return VV_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

// The row of the table that stores the column, or VV_NONE.
VV_INLINE uint32_t vv_column_home_row(const vv_column *column, uint32_t row) {
  for (unsigned hop = 0; hop < column->hop_count && row != VV_NONE; hop++) {
    row = vv_load32(vv_cell(column->hops[hop], row));
  }
  return row;
}

// False for NULL.
VV_INLINE bool vv_column_read(const vv_column *column, uint32_t row, int64_t *key) {
  if (column->hop_count && (row = vv_column_home_row(column, row)) == VV_NONE) return false;
  vv_cells cells = column->cells;
  switch (column->kind) {
    case VV_CELL_ROW:
      *key = row;
      return true;
    case VV_CELL_INT64:
    case VV_CELL_TIME:
      return (*key = (int64_t)vv_load64(vv_cell(cells, row))) != VV_NO_TIME;
    case VV_CELL_ID:
      return (*key = vv_load32(vv_cell(cells, row))) != VV_NONE;
    case VV_CELL_HANDLE:
      return (*key = vv_load32(vv_cell(cells, row))) != 0;
    case VV_CELL_DOUBLE:
      return vv_real_to_key(*(const double *)vv_cell(cells, row), key);
    case VV_CELL_INT16:
      *key = *(const int16_t *)vv_cell(cells, row);
      return true;
    case VV_CELL_CPU:
      return (*key = *(const uint16_t *)vv_cell(cells, row)) != VV_NO_CPU;
    case VV_CELL_BOOL:
      *key = *(const bool *)vv_cell(cells, row);
      return true;
    case VV_CELL_TRISTATE:
      return (*key = *(const uint8_t *)vv_cell(cells, row) - VV_NO) >= 0;
    case VV_CELL_COMPUTED:
      return column->compute(column, row, key);
    case VV_CELL_OPAQUE:
      break;
  }
  return false;
}

VV_INLINE bool vv_column_is_row_number(const vv_column *column) {
  return column->kind == VV_CELL_ROW && !column->hop_count;
}

VV_INLINE bool vv_column_holds_integers(const vv_column *column) {
  return column->type == VV_SQL_INTEGER && column->kind != VV_CELL_OPAQUE;
}

// Absent for NULL.
static inline vv_text vv_sql_text(sqlite3_value *value) {
  const char *data = (const char *)sqlite3_value_text(value);
  return (vv_text){data, sqlite3_value_bytes(value)};
}

VV_INLINE void vv_result_string(sqlite3_context *result, const vv_trace *trace, vv_string string) {
  vv_text text = vv_trace_text(trace, string);
  sqlite3_result_text(result, text.data, (int)text.size, SQLITE_STATIC);
}
