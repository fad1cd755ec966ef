#include "sql/column_copy.h"

static const uint8_t VALUE_TYPES[] = {[VV_SQL_INTEGER] = VV_VALUE_INTEGER,
                                      [VV_SQL_REAL] = VV_VALUE_REAL,
                                      [VV_SQL_TEXT] = VV_VALUE_TEXT};

// With a constant `kind`, the loop has no switch. It works on copies, which its stores cannot seem
// to change.
VV_INLINE void copy_keys(vv_result_column *column, vv_column source, vv_cell_kind kind,
                         const uint32_t *rows, uint32_t count) {
  source.kind = kind;
  vv_result_cell *cells = column->cells;
  uint8_t type = VALUE_TYPES[source.type], *types = memset(column->types, type, count);
  uint32_t null_count = 0;
  bool has_wide_key = false;
  for (uint32_t i = 0; i < count; i++) {
    int64_t key;
    if (!vv_column_read(&source, rows[i], &key)) {
      types[i] = VV_VALUE_NULL;
      null_count++;
      key = 0;
    }
    cells[i].integer = key;
    has_wide_key |= vv_is_wide(key);
  }
  column->kinds = (null_count ? VV_HAS_NULL : 0) | (null_count < count ? 1u << type : 0) |
                  (has_wide_key && type == VV_VALUE_INTEGER ? VV_HAS_WIDE_INTEGER : 0);
}

void vv_copy_column(vv_result_column *column, const vv_column *source, const uint32_t *rows,
                    uint32_t count) {
  vv_cell_kind kind = source->kind;
  if (kind == VV_CELL_ROW) {
    copy_keys(column, *source, VV_CELL_ROW, rows, count);
  } else if (kind == VV_CELL_INT64 || kind == VV_CELL_TIME) {
    copy_keys(column, *source, VV_CELL_INT64, rows, count);
  } else if (kind == VV_CELL_ID) {
    copy_keys(column, *source, VV_CELL_ID, rows, count);
  } else if (kind == VV_CELL_HANDLE) {
    copy_keys(column, *source, VV_CELL_HANDLE, rows, count);
  } else {
    copy_keys(column, *source, kind, rows, count);
  }
  for (uint32_t i = 0; source->type == VV_SQL_REAL && i < count; i++) {
    column->cells[i].real = vv_key_to_real(column->cells[i].integer);
  }
}
