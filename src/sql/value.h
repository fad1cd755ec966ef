// A value of SQLite's or of one of our columns, as the public type.
#pragma once

#include "sql/engine/column.h"
#include "vivace/query.h"

// Text and bytes last until the value changes.
VV_INLINE vv_value vv_value_of(sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) {
    return (vv_value){.type = VV_VALUE_INTEGER, .integer = sqlite3_value_int64(value)};
  }
  if (type == SQLITE_FLOAT) {
    return (vv_value){.type = VV_VALUE_REAL, .real = sqlite3_value_double(value)};
  }
  if (type == SQLITE_NULL) return (vv_value){.type = VV_VALUE_NULL};
  // Asking for text would copy it to add a NUL.
  const char *data = sqlite3_value_blob(value);
  return (vv_value){.type = type == SQLITE_TEXT ? VV_VALUE_TEXT : VV_VALUE_BYTES,
                    .data = data ? data : "",
                    .size = data ? sqlite3_value_bytes(value) : 0};
}

// The column must not be opaque.
VV_INLINE vv_value vv_column_value(const vv_column *column, uint32_t row) {
  int64_t key;
  if (!vv_column_read(column, row, &key)) return (vv_value){.type = VV_VALUE_NULL};
  if (column->type == VV_SQL_INTEGER) return (vv_value){.type = VV_VALUE_INTEGER, .integer = key};
  if (column->type == VV_SQL_REAL) {
    return (vv_value){.type = VV_VALUE_REAL, .real = vv_key_to_real(key)};
  }
  vv_text text = vv_trace_text(column->trace, (vv_string)key);
  return (vv_value){.type = VV_VALUE_TEXT, .data = text.data, .size = text.size};
}

// It copies text and bytes.
static inline void vv_result_value(sqlite3_context *result, vv_value value) {
  int size = (int)value.size;
  if (value.type == VV_VALUE_INTEGER) sqlite3_result_int64(result, value.integer);
  if (value.type == VV_VALUE_REAL) sqlite3_result_double(result, value.real);
  if (value.type == VV_VALUE_TEXT) sqlite3_result_text(result, value.data, size, SQLITE_TRANSIENT);
  if (value.type == VV_VALUE_BYTES) sqlite3_result_blob(result, value.data, size, SQLITE_TRANSIENT);
}
