// Lets SQL call an operation, and read its result.
#include "sql/engine/column.h"
#include "sql/engine/declare.h"
#include "sql/intervals/operations.h"

// The columns are ts, dur, a c for each operand, the partition's, and the hidden operands.
enum {
  FIRST_C = 2,
  FIRST_PARTITION = FIRST_C + VV_MAX_OPERANDS,
  FIRST_OPERAND = FIRST_PARTITION + VV_MAX_PARTITION_COLUMNS
};

typedef struct {
  sqlite3_vtab base;
  const vv_operation_kind *kind;
  const vv_trace *trace;
} function;

typedef struct {
  sqlite3_vtab_cursor base;
  vv_operation operation;
  vv_strings keys;  // a copy of the first operand's, which does not outlast the call
  size_t at;        // in the cells
} cursor;

static int connect_function(sqlite3 *db, void *trace, __attribute__((unused)) int count,
                            const char *const *words, sqlite3_vtab **result,
                            __attribute__((unused)) char **message) {
  sqlite3_str *schema = sqlite3_str_new(db);
  sqlite3_str_appendall(schema, "CREATE TABLE x(ts INTEGER, dur INTEGER");
  for (int i = 0; i < VV_MAX_OPERANDS; i++) sqlite3_str_appendf(schema, ", c%d", i);
  for (int i = 0; i < VV_MAX_PARTITION_COLUMNS; i++) sqlite3_str_appendf(schema, ", p%d", i);
  for (int i = 0; i < VV_MAX_OPERANDS; i++) sqlite3_str_appendf(schema, ", o%d HIDDEN", i);
  sqlite3_str_appendall(schema, ")");
  int status = vv_declare_table(db, schema, sizeof(function), result);
  if (status != SQLITE_OK) return status;
  function *self = (function *)*result;
  self->trace = trace;
  for (self->kind = VV_OPERATIONS; strcmp(self->kind->name, words[0]) != 0;) self->kind++;
  return SQLITE_OK;
}

static int best_index(__attribute__((unused)) sqlite3_vtab *base, sqlite3_index_info *request) {
  for (int term = 0; term < request->nConstraint; term++) {
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[term];
    if (constraint->iColumn < FIRST_OPERAND || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
      continue;
    if (!constraint->usable) return SQLITE_CONSTRAINT;
    request->aConstraintUsage[term].argvIndex = constraint->iColumn - FIRST_OPERAND + 1;
    request->aConstraintUsage[term].omit = true;
  }
  request->estimatedRows = 100000;
  request->estimatedCost = 1e7;
  return SQLITE_OK;
}

static int open_cursor(__attribute__((unused)) sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
  return (*result = calloc(1, sizeof(cursor))) ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  vv_vec_free(&self->operation.cells);
  for (size_t i = 0; i < VV_LENGTH(self->operation.scratch); i++)
    vv_vec_free(&self->operation.scratch[i]);
  vv_strings_free(&self->keys);
  free(self);
  return SQLITE_OK;
}

static bool run(void *context, vv_error *error) {
  cursor *self = context;
  const vv_operation_kind *kind = ((function *)self->base.pVtab)->kind;
  const vv_strings *keys = &self->operation.operands[0]->keys;
  for (vv_string partition = 1; partition < keys->count; partition++) {
    vv_strings_intern(&self->keys, vv_strings_text(keys, partition));
    if (!kind->run(&self->operation, partition, error)) return false;
  }
  return true;
}

static int filter(sqlite3_vtab_cursor *base, __attribute__((unused)) int plan,
                  __attribute__((unused)) const char *description, int count,
                  sqlite3_value **values) {
  cursor *self = (cursor *)base;
  const function *called = (function *)base->pVtab;
  vv_operation *operation = &self->operation;
  operation->trace = called->trace;
  operation->operand_count = (size_t)count;
  operation->cells.count = self->at = 0;
  vv_strings_free(&self->keys);
  for (int i = 0; i < count; i++) {
    const vv_gathered *operand = operation->operands[i] = vv_gathered_in(values[i]);
    if (!operand || called->kind->takes_samples != (operand->values.count > 0)) return SQLITE_OK;
  }
  vv_error error;
  if (!count || vv_guard(run, self, &error)) return SQLITE_OK;
  base->pVtab->zErrMsg = sqlite3_mprintf("%s", error.message);
  return SQLITE_ERROR;
}

static int next(sqlite3_vtab_cursor *base) {
  ((cursor *)base)->at += ((cursor *)base)->operation.width;
  return SQLITE_OK;
}

static int at_end(sqlite3_vtab_cursor *base) {
  return ((cursor *)base)->at >= ((cursor *)base)->operation.cells.count;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const cursor *self = (cursor *)base;
  const int64_t *row = self->operation.cells.items + self->at;
  size_t cell = column < FIRST_C ? column : column - FIRST_C + VV_RESULT_C0;
  if (column >= FIRST_PARTITION) {
    vv_result_partition(result, vv_strings_text(&self->keys, (vv_string)row[VV_RESULT_PARTITION]),
                        column - FIRST_PARTITION);
  } else if (cell < self->operation.width && cell < ((function *)base->pVtab)->kind->first_real) {
    sqlite3_result_int64(result, row[cell]);
  } else if (cell < self->operation.width) {
    sqlite3_result_double(result, (vv_arg){.integer = row[cell]}.real);
  }
  return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = (sqlite3_int64)((cursor *)base)->at;
  return SQLITE_OK;
}

static const sqlite3_module MODULE = {
    .xConnect = connect_function,
    .xBestIndex = best_index,
    .xDisconnect = vv_free_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = at_end,
    .xColumn = read_column,
    .xRowid = read_rowid,
};

bool vv_sql_add_interval_operations(sqlite3 *db, vv_trace *trace) {
  for (const vv_operation_kind *kind = VV_OPERATIONS; kind->name; kind++) {
    if (sqlite3_create_module(db, kind->name, &MODULE, trace) != SQLITE_OK) return false;
  }
  return vv_gathering_register(db);
}
