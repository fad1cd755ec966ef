#include "sql/rows.h"

// With fewer rows it is not worth preparing the statement again to see its program.
enum { LEAST_DIRECT_ROWS = 100 };

static void try_direct(vv_rows *rows) {
  vv_cursor *cursor = rows->catalog->latest_cursor;
  vv_plain_loop loop;
  if (!cursor ||
      vv_span_count(cursor->scan.rest) + vv_span_count(cursor->scan.deferred) < LEAST_DIRECT_ROWS ||
      !vv_find_plain_loop(rows->statement, &loop) || !loop.is_all ||
      !vv_plain_loop_columns(&loop, cursor, rows->columns)) {
    return;
  }
  for (size_t i = 0; i < loop.width; i++) {
    if (!rows->columns[i]) return;
  }
  rows->column_count = loop.width;
  rows->rows_left = loop.limit - 1;
  rows->direct = cursor;
}

int vv_rows_step(vv_rows *rows) {
  if (VV_UNLIKELY(rows->catalog->is_interrupted)) return SQLITE_INTERRUPT;
  if (rows->direct) {
    if (!rows->rows_left--) return SQLITE_DONE;
    int status = vv_cursor_next(&rows->direct->base);
    return status != SQLITE_OK                 ? status
           : rows->direct->scan.row == VV_NONE ? SQLITE_DONE
                                               : SQLITE_ROW;
  }
  if (VV_LIKELY(rows->has_begun)) return sqlite3_step(rows->statement);
  rows->has_begun = true;
  rows->catalog->latest_cursor = NULL;
  int status = sqlite3_step(rows->statement);
  if (status == SQLITE_ROW && sqlite3_stmt_readonly(rows->statement)) try_direct(rows);
  return status;
}

const char *vv_rows_failure(const vv_rows *rows, int status) {
  bool is_ours = rows->direct || status == SQLITE_INTERRUPT;
  return is_ours ? sqlite3_errstr(status) : sqlite3_errmsg(sqlite3_db_handle(rows->statement));
}
