#include "sql/program.h"

typedef struct {
  char name[16];
  int p1, p2, p3;
  uint64_t table;  // that a VOpen opens
  bool is_scan;    // a VFilter with such a plan of ours
} instruction;

typedef struct {
  sqlite3_stmt *listing;
  VV_VEC(instruction) steps;
  vv_plain_loop *loop;
} program;

static bool is(const instruction *step, const char *name) { return !strcmp(step->name, name); }

sqlite3_stmt *vv_sql_explain(sqlite3_stmt *statement) {
  char *text = sqlite3_mprintf("EXPLAIN %s", sqlite3_sql(statement));
  sqlite3_stmt *listing = NULL;
  if (text) sqlite3_prepare_v2(sqlite3_db_handle(statement), text, -1, &listing, NULL);
  sqlite3_free(text);
  return listing;
}

static instruction read_instruction(sqlite3_stmt *listing) {
  instruction step = {.p1 = sqlite3_column_int(listing, VV_EXPLAIN_P1),
                      .p2 = sqlite3_column_int(listing, VV_EXPLAIN_P2),
                      .p3 = sqlite3_column_int(listing, VV_EXPLAIN_P3)};
  sqlite3_snprintf(sizeof step.name, step.name, "%s",
                   sqlite3_column_text(listing, VV_EXPLAIN_OPCODE));
  vv_text p4 = vv_sql_text(sqlite3_column_value(listing, VV_EXPLAIN_P4));
  step.is_scan = is(&step, "VFilter") && vv_text_starts(p4, VV_SCAN_WORD);
  if (is(&step, "VOpen") && vv_text_consume(&p4, "vtab:")) vv_text_to_hex(p4, &step.table);
  return step;
}

static bool list_program(program *self) {
  int status = SQLITE_ERROR;
  while (self->listing && (status = sqlite3_step(self->listing)) == SQLITE_ROW) {
    vv_vec_push(&self->steps, read_instruction(self->listing));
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

static uint64_t table_of(const program *self, int cursor) {
  VV_EACH (step, &self->steps) {
    if (step->table && step->p1 == cursor) return step->table;
  }
  return 0;
}

// Only a plain number is understood.
static bool read_limit(const program *self, int counter) {
  unsigned writes = 0;
  VV_EACH (step, &self->steps) {
    if (is(step, "MustBeInt") && step->p1 == counter) return false;
    if (!is(step, "Integer") || step->p2 != counter) continue;
    self->loop->limit = (uint64_t)step->p1;
    writes++;
  }
  return writes == 1;
}

// The register that the instruction fills with a column or a number, or -1.
static int target_of(const instruction *step) {
  if (is(step, "VColumn") || is(step, "Column")) return step->p3;
  return is(step, "Integer") ? step->p2 : -1;
}

// The loop must be: VFilter, one instruction for each result, ResultRow, perhaps a limit, VNext.
static bool read_loop(const program *self) {
  const instruction *result = only_result(self), *first = self->steps.items;
  const instruction *last = vv_vec_last(&self->steps);
  if (!result || result - first <= result->p2 || last - result < 3) return false;
  const instruction *filter = result - result->p2 - 1, *next = result + 1;
  if (!filter->is_scan || result->p2 > VV_MAX_DIRECT_COLUMNS) return false;
  vv_plain_loop *loop = self->loop;
  *loop = (vv_plain_loop){
      .table = table_of(self, filter->p1), .limit = UINT64_MAX, .width = result->p2};
  for (int i = 0; i < result->p2; i++) {
    const instruction *read = filter + 1 + i;
    if (target_of(read) != result->p1 + i) return false;
    loop->sources[i] =
        is(read, "VColumn") && read->p1 == filter->p1 ? read->p2 : VV_SAME_THROUGHOUT;
  }
  if (is(next, "DecrJumpZero")) {
    if (!read_limit(self, next->p1)) return false;
    next++;
  }
  loop->is_all = is(next + 1, "Halt");
  return is(next, "VNext") && next->p2 == filter + 1 - first;
}

static bool examine(void *context, __attribute__((unused)) vv_error *error) {
  return list_program(context) && read_loop(context);
}

bool vv_find_plain_loop(sqlite3_stmt *statement, vv_plain_loop *loop) {
  program self = {.listing = vv_sql_explain(statement), .loop = loop};
  vv_error error;
  bool is_found = vv_guard(examine, &self, &error);
  sqlite3_finalize(self.listing);
  vv_vec_free(&self.steps);
  return is_found;
}

bool vv_plain_loop_columns(const vv_plain_loop *loop, const vv_cursor *cursor,
                           const vv_column **columns) {
  if ((uintptr_t)cursor->base.pVtab != loop->table) return false;
  for (size_t i = 0; i < loop->width; i++) {
    int source = loop->sources[i];
    columns[i] = source == VV_SAME_THROUGHOUT ? NULL : &cursor->scan.table->columns[source];
    if (columns[i] && columns[i]->kind == VV_CELL_OPAQUE) return false;
  }
  return true;
}
