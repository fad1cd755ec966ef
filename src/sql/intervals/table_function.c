// Lets SQL call an operation, and scan its result as any of our tables.
#include "sql/engine/declare.h"
#include "sql/engine/virtual_table.h"
#include "sql/intervals/operations.h"

// The columns are ts, dur, a c for each operand, the partition's, and the hidden operands.
enum {
  FIRST_C = 2,
  FIRST_PARTITION = FIRST_C + VV_MAX_OPERANDS,
  FIRST_OPERAND = FIRST_PARTITION + VV_MAX_PARTITION_COLUMNS,
  COLUMN_COUNT = FIRST_OPERAND + VV_MAX_OPERANDS,
};

// A lookup may turn out to be a scan, so it is best as the outer loop. Two must cost more than a
// scan, as SQLite would run each side of an OR without the operands.
enum {
  ROWS_OF_ALL = 100000,
  ROWS_OF_LOOKUP = 1000,
  COST_OF_ALL = 1000000,
  COST_OF_LOOKUP = 600000
};

typedef struct {
  sqlite3_vtab base;
  const vv_operation_kind *kind;
  vv_catalog *catalog;
} function;

typedef struct {
  vv_cursor base;
  vv_operation operation;
  vv_strings keys;   // a copy of the first operand's, which does not outlast the call
  uint64_t serials;  // of the operands that the result was made from, hashed
  vv_table *result;  // over the operation's cells
  // What xFilter was given.
  int plan_number;
  sqlite3_value **values;
} cursor;

static const function *function_of(const cursor *self) { return (function *)self->base.base.pVtab; }

static int connect_function(sqlite3 *db, void *catalog, __attribute__((unused)) int count,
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
  self->catalog = catalog;
  for (self->kind = VV_OPERATIONS; strcmp(self->kind->name, words[0]) != 0;) self->kind++;
  return SQLITE_OK;
}

static int find_equality(sqlite3_index_info *request) {
  for (int term = 0; term < request->nConstraint; term++) {
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[term];
    if (constraint->op == SQLITE_INDEX_CONSTRAINT_EQ && constraint->usable &&
        constraint->iColumn >= 0 && constraint->iColumn < FIRST_OPERAND) {
      return term;
    }
  }
  return -1;
}

// The plan's number is the column of an equality, plus one. Its value follows the operands. To SQL
// a pointer is NULL, as the hidden columns are, so IS holds even if SQLite tests it.
static int best_index(sqlite3_vtab *base, sqlite3_index_info *request) {
  int operands = 0, equality = find_equality(request);
  for (int term = 0; term < request->nConstraint; term++) {
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[term];
    if (constraint->op != SQLITE_INDEX_CONSTRAINT_IS || constraint->iColumn < FIRST_OPERAND) {
      continue;
    }
    if (!constraint->usable) return SQLITE_CONSTRAINT;
    request->aConstraintUsage[term].argvIndex = constraint->iColumn - FIRST_OPERAND + 1;
    request->aConstraintUsage[term].omit = true;
    operands++;
  }
  if (!operands) {
    vv_discourage_plan(request);
    return SQLITE_OK;
  }
  vv_catalog *catalog = ((function *)base)->catalog;
  if (equality >= 0) {
    request->aConstraintUsage[equality].argvIndex = operands + 1;
    request->idxNum = request->aConstraint[equality].iColumn + 1;
    catalog->planned.inexact_lookups++;
  }
  request->idxStr = VV_SCAN_WORD;
  request->estimatedRows = equality >= 0 ? ROWS_OF_LOOKUP : ROWS_OF_ALL;
  request->estimatedCost = equality >= 0 ? COST_OF_LOOKUP : COST_OF_ALL;
  return SQLITE_OK;
}

static int open_cursor(__attribute__((unused)) sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
  return (*result = calloc(1, sizeof(cursor))) ? SQLITE_OK : SQLITE_NOMEM;
}

static void drop_result(cursor *self) {
  vv_table_free(self->result);
  self->result = NULL;
  self->serials = self->operation.cells.count = 0;
  vv_strings_free(&self->keys);
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  vv_cursor_forget(&self->base, function_of(self)->catalog);
  vv_scan_free(&self->base.scan);
  drop_result(self);
  vv_pages_free(self->operation.cells.items);
  for (size_t i = 0; i < VV_LENGTH(self->operation.scratch); i++) {
    vv_pages_free(self->operation.scratch[i].items);
  }
  free(self);
  return SQLITE_OK;
}

static vv_column column_of_cell(const cursor *self, size_t cell) {
  const vv_operation *operation = &self->operation;
  if (cell >= operation->width || !operation->cells.count) return vv_null_column(VV_SQL_INTEGER);
  vv_cells cells = {(const char *)(operation->cells.items + cell),
                    operation->width * sizeof(int64_t)};
  return cell >= function_of(self)->kind->first_real ? VV_REALS(cells) : VV_INTEGERS(INT64, cells);
}

// The one cell is the keys, and a row is the number of one.
static void emit_partition(const vv_column *column, uint32_t row, sqlite3_context *result) {
  const vv_strings *keys = vv_cell(column->cells, row);
  vv_result_value(result, vv_partition_value(vv_strings_text(keys, row), column->parameter));
}

// By the number of the key.
static vv_column column_of_partition(cursor *self, unsigned number) {
  int64_t *integers =
      vv_arena_alloc(&self->result->memory, (self->keys.count + 1) * sizeof *integers);
  for (vv_string key = 1; key < self->keys.count; key++) {
    vv_value value = vv_partition_value(vv_strings_text(&self->keys, key), number);
    integers[key] = value.type == VV_VALUE_INTEGER ? value.integer : VV_NO_TIME;
    if (integers[key] != VV_NO_TIME || value.type == VV_VALUE_NULL) continue;
    return (vv_column){.kind = VV_CELL_OPAQUE,
                       .cells = {(const char *)&self->keys, 0},
                       .emit = emit_partition,
                       .parameter = number};
  }
  return VV_INTEGERS(INT64, VV_ARRAY(integers));
}

static vv_column column_of(cursor *self, unsigned column) {
  if (column < FIRST_C) return column_of_cell(self, column);
  if (column < FIRST_PARTITION) return column_of_cell(self, column - FIRST_C + VV_RESULT_C0);
  if (column >= FIRST_OPERAND) return vv_null_column(VV_SQL_INTEGER);
  vv_column link = column_of_cell(self, VV_RESULT_PARTITION);
  vv_column partition = column_of_partition(self, column - FIRST_PARTITION);
  return vv_column_through(&link, &partition);
}

static void describe_result(cursor *self) {
  const vv_operation *operation = &self->operation;
  size_t count = operation->cells.count ? operation->cells.count / operation->width : 0;
  if (count >= VV_NONE) vv_out_of_memory();
  self->result = vv_alloc(1, sizeof *self->result);
  vv_table_init(self->result, function_of(self)->catalog, COLUMN_COUNT);
  vv_table_set_rows(self->result, count);
  for (unsigned i = 0; i < COLUMN_COUNT; i++) {
    vv_column column = column_of(self, i);
    column.lacks_affinity = i >= FIRST_C;
    vv_table_add(self->result, "", column);
  }
  vv_table_finish(self->result);
}

static bool run_operation(cursor *self, vv_error *error) {
  const function *called = function_of(self);
  const vv_strings *keys = &self->operation.operands[0]->keys;
  for (vv_string partition = 1; partition < keys->count; partition++) {
    vv_strings_intern(&self->keys, vv_strings_text(keys, partition));
    if (!called->kind->run(&self->operation, partition, error)) return false;
  }
  return !called->catalog->is_interrupted || vv_fail(error, "%s", sqlite3_errstr(SQLITE_INTERRUPT));
}

// Returns a hash of which they are, or 0 if one has no rows.
static uint64_t take_operands(cursor *self) {
  vv_operation *operation = &self->operation;
  uint64_t serials = 0;
  for (size_t i = 0; i < operation->operand_count; i++) {
    const vv_gathered *operand = operation->operands[i] = vv_gathered_in(self->values[i]);
    if (!operand || function_of(self)->kind->takes_samples != operand->has_samples) return 0;
    serials = vv_hash_pair(serials, operand->serial) | 1;
  }
  return serials;
}

// As the inner loop of a join, it is mostly given the same operands again.
static bool start_scan(void *context, vv_error *error) {
  cursor *self = context;
  uint64_t serials = take_operands(self);
  if (!serials || serials != self->serials) {
    drop_result(self);
    if (serials && !run_operation(self, error)) return false;
    describe_result(self);
    self->serials = serials;
  }
  vv_plan plan = {.table = self->result};
  int column = self->plan_number - 1;
  if (column >= 0 && self->result->columns[column].kind != VV_CELL_OPAQUE) {
    plan.terms[plan.term_count].column = column;
    plan.terms[plan.term_count++].op = SQLITE_INDEX_CONSTRAINT_EQ;
  }
  self->base.scan.table = self->result;
  self->result->catalog->latest_cursor = &self->base;
  return vv_scan_start(&self->base.scan, &plan, self->values + self->operation.operand_count,
                       error);
}

static int filter(sqlite3_vtab_cursor *base, int plan_number,
                  __attribute__((unused)) const char *description, int count,
                  sqlite3_value **values) {
  cursor *self = (cursor *)base;
  if (!count) {
    return vv_fail_in_table(base->pVtab, SQLITE_ERROR, "an operation lacks its intervals");
  }
  self->operation.catalog = function_of(self)->catalog;
  self->operation.operand_count = count - (plan_number > 0);
  self->plan_number = plan_number;
  self->values = values;
  vv_error error;
  if (vv_guard(start_scan, self, &error)) return SQLITE_OK;
  return vv_fail_in_table(base->pVtab, SQLITE_ERROR, error.message);
}

static const sqlite3_module MODULE = {
    .xConnect = connect_function,
    .xBestIndex = best_index,
    .xDisconnect = vv_free_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    VV_CURSOR_METHODS,
};

bool vv_sql_add_interval_operations(vv_sql *sql) {
  for (const vv_operation_kind *kind = VV_OPERATIONS; kind->name; kind++) {
    if (sqlite3_create_module(sql->db, kind->name, &MODULE, &sql->catalog)) return false;
  }
  return true;
}
