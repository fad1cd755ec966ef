#include "sql/rows.h"

// With fewer rows it is not worth preparing the statement again to see its program.
enum { LEAST_DIRECT_ROWS = 100 };

typedef struct {
  char name[16];
  int p1, p2, p3;
  bool opens_table;  // the one that is being scanned
} instruction;

// SQLite does not promise that programs stay the same from one version to the next. Whatever is not
// exactly as expected is left to it.
typedef struct {
  vv_rows *rows;
  vv_cursor *cursor;
  sqlite3_stmt *listing;
  VV_VEC(instruction) steps;
} program;

static bool is(const instruction *step, const char *name) { return !strcmp(step->name, name); }

sqlite3_stmt *vv_sql_explain(sqlite3_stmt *statement) {
  char *text = sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(statement));
  sqlite3_stmt *listing = NULL;
  if (text) sqlite3_prepare_v2(sqlite3_db_handle(statement), text, -1, &listing, NULL);
  sqlite3_free(text);
  return listing;
}

static bool list_program(program *self) {
  self->listing = vv_sql_explain(self->rows->statement);
  char table[32];
  sqlite3_snprintf(sizeof table, table, "vtab:%p", self->cursor->base.pVtab);
  int status = SQLITE_ERROR;
  while (self->listing && (status = sqlite3_step(self->listing)) == SQLITE_ROW) {
    const char *p4 = (const char *)sqlite3_column_text(self->listing, VV_EXPLAIN_P4);
    instruction step = {.p1 = sqlite3_column_int(self->listing, VV_EXPLAIN_P1),
                        .p2 = sqlite3_column_int(self->listing, VV_EXPLAIN_P2),
                        .p3 = sqlite3_column_int(self->listing, VV_EXPLAIN_P3)};
    sqlite3_snprintf(sizeof step.name, step.name, "%s",
                     sqlite3_column_text(self->listing, VV_EXPLAIN_OPCODE));
    step.opens_table = is(&step, "VOpen") && p4 && !strcmp(p4, table);
    vv_vec_push(&self->steps, step);
  }
  return status == SQLITE_DONE;
}

// NULL unless there is just one.
static const instruction *only_result(const program *self) {
  const instruction *found = NULL;
  VV_EACH (step, &self->steps) {
    if (!is(step, "ResultRow")) continue;
    if (found) return NULL;
    found = step;
  }
  return found;
}

static bool is_our_cursor(const program *self, int cursor) {
  VV_EACH (step, &self->steps) {
    if (step->opens_table && step->p1 == cursor) return true;
  }
  return false;
}

// Only a plain number is understood.
static bool read_limit(const program *self, int counter) {
  unsigned writes = 0;
  VV_EACH (step, &self->steps) {
    if (is(step, "MustBeInt") && step->p1 == counter) return false;
    if (!is(step, "Integer") || step->p2 != counter) continue;
    self->rows->rows_left = (uint64_t)step->p1 - 1;
    writes++;
  }
  return writes == 1;
}

// The loop must be: VFilter, a VColumn for each result, ResultRow, perhaps a limit, VNext, Halt.
static bool is_plain_scan(const program *self) {
  const instruction *result = only_result(self), *first = self->steps.items;
  const instruction *last = vv_vec_last(&self->steps);
  if (!result || result - first <= result->p2 || last - result < 3) return false;
  const instruction *filter = result - result->p2 - 1, *next = result + 1;
  if (!is(filter, "VFilter") || !is_our_cursor(self, filter->p1)) return false;
  for (int i = 0; i < result->p2; i++) {
    const instruction *read = filter + 1 + i;
    if (!is(read, "VColumn") || read->p1 != filter->p1 || read->p3 != result->p1 + i) return false;
    self->rows->columns[i] = &self->cursor->scan.table->columns[read->p2];
    if (self->rows->columns[i]->kind == VV_CELL_OPAQUE) return false;
  }
  self->rows->column_count = result->p2;
  self->rows->rows_left = UINT64_MAX;
  if (is(next, "DecrJumpZero")) {
    if (!read_limit(self, next->p1)) return false;
    next++;
  }
  return is(next, "VNext") && next->p2 == filter + 1 - first && is(next + 1, "Halt");
}

static bool examine(void *context, __attribute__((unused)) vv_error *error) {
  return list_program(context) && is_plain_scan(context);
}

static void try_direct(vv_rows *rows) {
  vv_cursor *cursor = rows->catalog->latest_cursor;
  if (!cursor || sqlite3_column_count(rows->statement) > VV_MAX_DIRECT_COLUMNS) return;
  const vv_scan *scan = &cursor->scan;
  if (vv_span_count(scan->rest) < LEAST_DIRECT_ROWS && !vv_span_count(scan->deferred)) return;
  program self = {.rows = rows, .cursor = cursor};
  vv_error error;
  if (vv_guard(examine, &self, &error)) rows->direct = cursor;
  sqlite3_finalize(self.listing);
  vv_vec_free(&self.steps);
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
