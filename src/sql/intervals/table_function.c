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
  int64_t key;
  size_t cell;  // the row's first
} index_entry;

typedef struct {
  sqlite3_vtab_cursor base;
  vv_operation operation;
  vv_strings keys;   // a copy of the first operand's, which does not outlast the call
  uint64_t serials;  // of the operands that the cells were made from, hashed
  // For the inner loop of a join: the rows by one column, unless it has other things than integers.
  VV_VEC(index_entry) index;
  int indexed_column;
  size_t at, end;  // in the index if `is_indexed`, else in the cells
  bool is_indexed;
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

// The plan's number is the column of an equality, plus one. Its value follows the operands.
static int best_index(__attribute__((unused)) sqlite3_vtab *base, sqlite3_index_info *request) {
  int operands = 0, equality = -1;
  for (int term = 0; term < request->nConstraint; term++) {
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[term];
    if (constraint->op != SQLITE_INDEX_CONSTRAINT_EQ) continue;
    if (constraint->iColumn < FIRST_OPERAND) {
      if (constraint->usable && constraint->iColumn >= 0 && equality < 0) equality = term;
      continue;
    }
    if (!constraint->usable) return SQLITE_CONSTRAINT;
    request->aConstraintUsage[term].argvIndex = constraint->iColumn - FIRST_OPERAND + 1;
    request->aConstraintUsage[term].omit = true;
    operands++;
  }
  if (equality >= 0) {
    request->aConstraintUsage[equality].argvIndex = operands + 1;
    request->idxNum = request->aConstraint[equality].iColumn + 1;
  }
  // A lookup may turn out to be a scan, so it is best as the outer loop.
  request->estimatedRows = equality >= 0 ? 1000 : 100000;
  request->estimatedCost = (double)request->estimatedRows * 10;
  return SQLITE_OK;
}

static int open_cursor(__attribute__((unused)) sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
  return (*result = calloc(1, sizeof(cursor))) ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  vv_pages_free(self->operation.cells.items);
  for (size_t i = 0; i < VV_LENGTH(self->operation.scratch); i++)
    vv_pages_free(self->operation.scratch[i].items);
  vv_strings_free(&self->keys);
  vv_vec_free(&self->index);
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

static size_t cell_of(int column) {
  return column < FIRST_C ? column : column - FIRST_C + VV_RESULT_C0;
}

static vv_text key_of(const cursor *self, const int64_t *row) {
  return vv_strings_text(&self->keys, (vv_string)row[VV_RESULT_PARTITION]);
}

static bool is_real(const cursor *self, size_t cell) {
  return cell >= ((function *)self->base.pVtab)->kind->first_real;
}

static int by_key(const void *left, const void *right) {
  const index_entry *a = left, *b = right;
  return a->key != b->key ? VV_COMPARE(a->key, b->key) : VV_COMPARE(a->cell, b->cell);
}

static bool build_index(void *context, __attribute__((unused)) vv_error *error) {
  cursor *self = context;
  const vv_operation *operation = &self->operation;
  int column = self->indexed_column;
  size_t cell = cell_of(column);
  if (column < FIRST_PARTITION && (cell >= operation->width || is_real(self, cell))) return true;
  for (index_entry entry = {0}; entry.cell < operation->cells.count;
       entry.cell += operation->width) {
    const int64_t *row = operation->cells.items + entry.cell;
    if (column < FIRST_PARTITION) {
      entry.key = row[cell];
    } else if (!vv_partition_integer(key_of(self, row), column - FIRST_PARTITION, &entry.key)) {
      self->index.count = 0;
      return true;
    }
    vv_vec_push(&self->index, entry);
  }
  vv_vec_sort(&self->index, by_key);
  return true;
}

static size_t entries_before(const cursor *self, index_entry wanted) {
  size_t low = 0;
  for (size_t high = self->index.count; low < high;) {
    size_t middle = (low + high) / 2;
    if (by_key(&self->index.items[middle], &wanted) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Leaves the scan of all rows in place if it cannot do better.
static bool look_up(cursor *self, int column, sqlite3_value *value, vv_error *error) {
  if (self->indexed_column != column) {
    self->indexed_column = column;
    self->index.count = 0;
    if (!vv_guard(build_index, self, error)) return false;
  }
  self->is_indexed = self->index.count && sqlite3_value_type(value) == SQLITE_INTEGER;
  if (!self->is_indexed) return true;
  self->at = entries_before(self, (index_entry){sqlite3_value_int64(value), 0});
  self->end = entries_before(self, (index_entry){sqlite3_value_int64(value), SIZE_MAX});
  return true;
}

// Returns a hash of which they are, or 0 if one has no rows.
static uint64_t take_operands(cursor *self, int count, sqlite3_value **values) {
  const function *called = (function *)self->base.pVtab;
  uint64_t serials = 0;
  self->operation.trace = called->trace;
  self->operation.operand_count = (size_t)count;
  for (int i = 0; i < count; i++) {
    const vv_gathered *operand = self->operation.operands[i] = vv_gathered_in(values[i]);
    if (!operand || called->kind->takes_samples != operand->has_samples) return 0;
    serials = vv_hash_pair(serials, operand->serial) | 1;
  }
  return serials;
}

static int filter(sqlite3_vtab_cursor *base, int plan,
                  __attribute__((unused)) const char *description, int count,
                  sqlite3_value **values) {
  cursor *self = (cursor *)base;
  uint64_t serials = take_operands(self, count - (plan > 0), values);
  bool is_repeat = serials && serials == self->serials, succeeded = true;
  vv_error error;
  if (!is_repeat) {
    self->operation.cells.count = 0;
    self->indexed_column = -1;
    vv_strings_free(&self->keys);
    succeeded = !serials || vv_guard(run, self, &error);
    self->serials = succeeded ? serials : 0;
  }
  self->is_indexed = false;
  self->at = 0;
  self->end = self->operation.cells.count;
  if (is_repeat && plan) succeeded = look_up(self, plan - 1, values[count - 1], &error);
  return succeeded ? SQLITE_OK : vv_fail_in_table(base->pVtab, SQLITE_ERROR, error.message);
}
static int next(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  self->at += self->is_indexed ? 1 : self->operation.width;
  return SQLITE_OK;
}

static int at_end(sqlite3_vtab_cursor *base) {
  return ((cursor *)base)->at >= ((cursor *)base)->end;
}

static size_t first_cell(const cursor *self) {
  return self->is_indexed ? self->index.items[self->at].cell : self->at;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const cursor *self = (cursor *)base;
  const int64_t *row = self->operation.cells.items + first_cell(self);
  size_t cell = cell_of(column);
  if (column >= FIRST_PARTITION) {
    vv_result_partition(result, key_of(self, row), column - FIRST_PARTITION);
  } else if (cell < self->operation.width && !is_real(self, cell)) {
    sqlite3_result_int64(result, row[cell]);
  } else if (cell < self->operation.width) {
    sqlite3_result_double(result, (vv_arg){.integer = row[cell]}.real);
  }
  return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = (sqlite3_int64)first_cell((cursor *)base);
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
