#include "sql/rewriting/partials.h"

#include "base/buffer.h"
#include "model/string_pool.h"
#include "sql/engine/declare.h"
#include "sql/runs.h"

static const char POINTER_TYPE[] = "vv_partials";

// The hash table is emptied at this size. If that comes too soon to have saved much, keys are
// nearly unique and the remaining rows pass through as they are.
enum { MEMORY_LIMIT = 96 << 20, GROUP_OVERHEAD = 64, LEAST_ROWS_PER_GROUP = 2 };
// It is also emptied if the first rows have this many keys.
enum { TRIAL_ROWS = 50000, TOO_MANY_KEYS = 47000 };

// All zeros is a fold of no rows.
typedef struct {
  int type;  // SQLite's, or 0 for NULL
  uint32_t size;
  int64_t integer;
  union {
    double real;
    const char *bytes;
  };
} cell;

typedef struct {
  sqlite3_vtab_cursor base;
  const vv_partials *plan;
  vv_runs source;
  vv_strings keys;  // numbers the groups, from 1
  vv_string empty_key;
  vv_arena bytes;
  VV_VEC(cell) cells;
  vv_buffer key;
  size_t next_cell, memory, rows_folded;
  bool is_drained, is_passing_through, has_ended;
  int status;
} cursor;

VV_INLINE bool has_bytes(int type) { return type == SQLITE_TEXT || type == SQLITE_BLOB; }

VV_INLINE cell read_cell(sqlite3_value *value) {
  cell read = {.type = sqlite3_value_type(value)};
  if (read.type == SQLITE_INTEGER) {
    read.integer = sqlite3_value_int64(value);
  } else if (read.type == SQLITE_FLOAT) {
    read.real = sqlite3_value_double(value);
  } else if (read.type == SQLITE_NULL) {
    read.type = 0;
  } else {
    const char *bytes = sqlite3_value_blob(value);
    read.bytes = bytes ? bytes : "";
    read.size = bytes ? sqlite3_value_bytes(value) : 0;
  }
  return read;
}

// As sum() reads it: all but what looks like an integer counts as a real.
VV_INLINE cell read_addend(sqlite3_value *value) {
  int type = sqlite3_value_numeric_type(value);
  if (type == SQLITE_INTEGER) return (cell){.type = type, .integer = sqlite3_value_int64(value)};
  return (cell){.type = type == SQLITE_NULL ? 0 : SQLITE_FLOAT,
                .real = sqlite3_value_double(value)};
}

VV_INLINE void append_to_key(vv_buffer *key, cell value, bool with_number) {
  uint64_t word = has_bytes(value.type)        ? value.size
                  : !with_number               ? 0
                  : value.type == SQLITE_FLOAT ? vv_load64(&value.real)
                                               : (uint64_t)value.integer;
  vv_vec_push(key, (char)value.type);
  vv_buffer_append(key, (vv_text){(const char *)&word, sizeof word});
  if (has_bytes(value.type)) vv_buffer_append(key, (vv_text){value.bytes, value.size});
}

// Values of different types, and texts, get partials of their own under min and max, which leaves
// their comparison to SQLite.
VV_INLINE void read_row(cursor *self, cell *row) {
  self->key.count = 0;
  for (unsigned i = 0; i < self->plan->count; i++) {
    vv_fold fold = self->plan->folds[i];
    sqlite3_value *value = sqlite3_column_value(self->plan->source, (int)i);
    if (fold == VV_FOLD_COUNT) {
      row[i] = (cell){.type = SQLITE_INTEGER, .integer = sqlite3_value_type(value) != SQLITE_NULL};
    } else if (fold == VV_FOLD_SUM || fold == VV_FOLD_TOTAL) {
      row[i] = read_addend(value);
    } else {
      row[i] = read_cell(value);
      if (fold == VV_FOLD_KEY) {
        append_to_key(&self->key, row[i], true);
      } else if (fold != VV_FOLD_FIRST && row[i].type > SQLITE_INTEGER) {
        vv_vec_push(&self->key, (char)i);
        append_to_key(&self->key, row[i], false);
      }
    }
  }
}

// A sum keeps both forms, and is real once any addend is.
VV_INLINE bool add(cell *sum, cell value, vv_fold fold) {
  sum->real += value.type == SQLITE_INTEGER ? (double)value.integer : value.real;
  sum->type = fold == VV_FOLD_TOTAL ? SQLITE_FLOAT : VV_MAX(sum->type, value.type);
  return sum->type == SQLITE_FLOAT ||
         !__builtin_add_overflow(sum->integer, value.integer, &sum->integer);
}

VV_INLINE bool is_less(cell a, cell b) {
  return a.type == SQLITE_INTEGER ? a.integer < b.integer
                                  : a.type == SQLITE_FLOAT && a.real < b.real;
}

// For min and max.
VV_INLINE bool is_better(cell value, cell best, vv_fold fold) {
  return !best.type || (fold == VV_FOLD_MIN ? is_less(value, best) : is_less(best, value));
}

static void keep(cursor *self, cell *kept, cell value) {
  if (has_bytes(value.type)) {
    value.bytes = memcpy(vv_arena_alloc(&self->bytes, value.size + 1), value.bytes, value.size);
    self->memory += value.size;
  }
  *kept = value;
}

VV_INLINE bool fold_row(cursor *self, cell *group, const cell *row, bool is_first) {
  for (unsigned i = 0; i < self->plan->count; i++) {
    vv_fold fold = self->plan->folds[i];
    if (!row[i].type) continue;
    if (fold == VV_FOLD_KEY || fold == VV_FOLD_FIRST) {
      if (is_first) keep(self, &group[i], row[i]);
    } else if (fold == VV_FOLD_MIN || fold == VV_FOLD_MAX) {
      if (is_better(row[i], group[i], fold)) keep(self, &group[i], row[i]);
    } else if (!add(&group[i], row[i], fold)) {
      return false;
    }
  }
  return true;
}

// Whether the rows of the run all belong to the group of SQLite's row, and hold numbers to fold.
static bool can_fold_run(const cursor *self) {
  for (unsigned i = 0; i < self->plan->count; i++) {
    const vv_column *column = self->source.columns[i];
    vv_fold fold = self->plan->folds[i];
    if (!column || fold == VV_FOLD_FIRST || fold == VV_FOLD_COUNT) continue;
    if (fold == VV_FOLD_KEY || column->type == VV_SQL_TEXT) return false;
  }
  return true;
}

VV_INLINE cell read_number(const vv_column *column, uint32_t row) {
  int64_t key;
  if (!vv_column_read(column, row, &key)) return (cell){0};
  return column->type == VV_SQL_REAL ? (cell){.type = SQLITE_FLOAT, .real = vv_key_to_real(key)}
                                     : (cell){.type = SQLITE_INTEGER, .integer = key};
}

// These take the column by value, which lets the compiler keep it in registers.

static int64_t count_present(vv_column column, vv_span rows) {
  int64_t count = 0, key;
  for (; rows.begin < rows.end; rows.begin++) {
    count += vv_column_read(&column, vv_span_at(rows, rows.begin), &key);
  }
  return count;
}

static bool add_column(cell *kept, vv_column column, vv_span rows, vv_fold fold) {
  cell sum = *kept;
  for (; rows.begin < rows.end; rows.begin++) {
    cell value = read_number(&column, vv_span_at(rows, rows.begin));
    if (value.type && !add(&sum, value, fold)) return false;
  }
  *kept = sum;
  return true;
}

static cell find_extreme(cell best, vv_column column, vv_span rows, vv_fold fold) {
  for (; rows.begin < rows.end; rows.begin++) {
    cell value = read_number(&column, vv_span_at(rows, rows.begin));
    if (value.type && is_better(value, best, fold)) best = value;
  }
  return best;
}

// Without a column, each row has the value `same`.
static bool fold_column(cell *kept, vv_fold fold, const vv_column *column, cell same,
                        vv_span rows) {
  if (fold == VV_FOLD_COUNT) {
    kept->integer += column ? count_present(*column, rows) : same.integer * vv_span_count(rows);
  } else if (fold == VV_FOLD_MIN || fold == VV_FOLD_MAX) {
    if (column) *kept = find_extreme(*kept, *column, rows, fold);
  } else if (fold == VV_FOLD_SUM || fold == VV_FOLD_TOTAL) {
    if (column) return add_column(kept, *column, rows, fold);
    for (; same.type && rows.begin < rows.end; rows.begin++) {
      if (!add(kept, same, fold)) return false;
    }
  }
  return true;
}

// `row` is the one that SQLite gave.
static bool fold_run(cursor *self, cell *group, const cell *row) {
  if (!self->source.scan || !can_fold_run(self)) return true;
  for (vv_span rows; vv_span_count(rows = vv_runs_take(&self->source));) {
    self->rows_folded += vv_span_count(rows);
    for (unsigned i = 0; i < self->plan->count; i++) {
      if (!fold_column(&group[i], self->plan->folds[i], self->source.columns[i], row[i], rows)) {
        return false;
      }
    }
  }
  return true;
}

static bool step_source(cursor *self, vv_error *error) {
  self->status = vv_runs_step(&self->source);
  self->is_drained = self->status != SQLITE_ROW;
  if (self->status == SQLITE_ROW || self->status == SQLITE_DONE) return true;
  return vv_fail(error, "%s", sqlite3_errmsg(sqlite3_db_handle(self->plan->source)));
}

static void empty(cursor *self) {
  vv_strings_free(&self->keys);
  self->empty_key = 0;
  vv_arena_free(&self->bytes);
  self->cells.count = self->next_cell = self->memory = self->rows_folded = 0;
}

// Without GROUP BY the key is mostly empty, and then needs no hashing.
VV_INLINE vv_string number_of_key(cursor *self) {
  if (self->key.count) return vv_strings_intern(&self->keys, vv_buffer_text(&self->key));
  if (!self->empty_key) self->empty_key = vv_strings_intern(&self->keys, vv_text_of(""));
  return self->empty_key;
}

static bool fill(cursor *self, vv_error *error) {
  size_t width = self->plan->count;
  cell row[VV_MAX_PARTIAL_COLUMNS];
  for (; self->memory < MEMORY_LIMIT; self->rows_folded++) {
    if (self->rows_folded <= TRIAL_ROWS && self->keys.count > TOO_MANY_KEYS) break;
    if (!step_source(self, error)) return false;
    if (self->is_drained) break;
    read_row(self, row);
    size_t first = (number_of_key(self) - 1) * width;
    bool is_first = first == self->cells.count;
    if (is_first) {
      (void)vv_vec_ensure(&self->cells, first + width - 1);
      self->memory += GROUP_OVERHEAD + self->key.count + width * sizeof(cell);
    }
    cell *group = &self->cells.items[first];
    if (!fold_row(self, group, row, is_first) || !fold_run(self, group, row)) {
      return vv_fail(error, "integer overflow");
    }
  }
  return true;
}

static bool advance(void *context, vv_error *error) {
  cursor *self = context;
  self->next_cell += self->plan->count;
  if (self->next_cell < self->cells.count) return true;
  if (!self->is_passing_through) {
    size_t groups = self->cells.count / self->plan->count;
    self->is_passing_through = self->rows_folded < LEAST_ROWS_PER_GROUP * groups;
    empty(self);
  }
  if (!self->is_drained && !(self->is_passing_through ? step_source : fill)(self, error)) {
    return false;
  }
  self->has_ended = self->is_drained && !self->cells.count;
  return true;
}

static int next(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  vv_error error;
  if (vv_guard(advance, self, &error)) return SQLITE_OK;
  int status = self->status == SQLITE_INTERRUPT ? SQLITE_INTERRUPT : SQLITE_ERROR;
  return vv_fail_in_table(base->pVtab, status, error.message);
}

static int filter(sqlite3_vtab_cursor *base, __attribute__((unused)) int plan,
                  __attribute__((unused)) const char *description, int count,
                  sqlite3_value **values) {
  cursor *self = (cursor *)base;
  self->plan = count ? sqlite3_value_pointer(values[0], POINTER_TYPE) : NULL;
  self->has_ended = true;
  if (!self->plan) return SQLITE_OK;
  self->source = (vv_runs){.catalog = self->plan->catalog, .statement = self->plan->source};
  return next(base);
}

static int at_end(sqlite3_vtab_cursor *base) { return ((cursor *)base)->has_ended; }

static void give_cell(sqlite3_context *result, cell value) {
  if (value.type == SQLITE_INTEGER) {
    sqlite3_result_int64(result, value.integer);
  } else if (value.type == SQLITE_FLOAT) {
    sqlite3_result_double(result, value.real);
  } else if (value.type == SQLITE_TEXT) {
    sqlite3_result_text(result, value.bytes, (int)value.size, SQLITE_TRANSIENT);
  } else if (value.type == SQLITE_BLOB) {
    sqlite3_result_blob(result, value.bytes, (int)value.size, SQLITE_TRANSIENT);
  }
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const cursor *self = (cursor *)base;
  if ((unsigned)column >= self->plan->count) return SQLITE_OK;
  if (!self->is_passing_through) {
    give_cell(result, self->cells.items[self->next_cell + column]);
    return SQLITE_OK;
  }
  sqlite3_value *value = sqlite3_column_value(self->plan->source, column);
  if (self->plan->folds[column] == VV_FOLD_COUNT) {
    sqlite3_result_int(result, sqlite3_value_type(value) != SQLITE_NULL);
  } else {
    sqlite3_result_value(result, value);
  }
  return SQLITE_OK;
}

static int read_rowid(__attribute__((unused)) sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = 0;
  return SQLITE_OK;
}

static int open_cursor(__attribute__((unused)) sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  *result = calloc(1, sizeof(cursor));
  return *result ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  if (self->plan) sqlite3_reset(self->plan->source);
  empty(self);
  vv_vec_free(&self->cells);
  vv_vec_free(&self->key);
  free(self);
  return SQLITE_OK;
}

static int best_index(__attribute__((unused)) sqlite3_vtab *table, sqlite3_index_info *request) {
  for (int term = 0; term < request->nConstraint; term++) {
    if (request->aConstraint[term].iColumn != VV_MAX_PARTIAL_COLUMNS) continue;
    if (!request->aConstraint[term].usable) return SQLITE_CONSTRAINT;
    request->aConstraintUsage[term].argvIndex = 1;
    request->aConstraintUsage[term].omit = true;
    break;
  }
  return SQLITE_OK;
}

static int connect_table(sqlite3 *db, __attribute__((unused)) void *context,
                         __attribute__((unused)) int count,
                         __attribute__((unused)) const char *const *words, sqlite3_vtab **result,
                         __attribute__((unused)) char **message) {
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(");
  for (int i = 0; i < VV_MAX_PARTIAL_COLUMNS; i++) sqlite3_str_appendf(text, "c%d,", i);
  sqlite3_str_appendall(text, "plan HIDDEN)");
  return vv_declare_table(db, text, sizeof **result, result);
}

static const sqlite3_module MODULE = {
    .xConnect = connect_table,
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

bool vv_partials_register(sqlite3 *db) {
  return sqlite3_create_module(db, "_partials", &MODULE, NULL) == SQLITE_OK;
}

static void free_partials(void *partials) {
  sqlite3_finalize(((vv_partials *)partials)->source);
  free(partials);
}

bool vv_partials_bind(sqlite3_stmt *statement, vv_partials *partials) {
  vv_partials *copy = vv_alloc(1, sizeof *copy);
  *copy = *partials;
  partials->source = NULL;
  int slot = sqlite3_bind_parameter_index(statement, ":_partials");
  return sqlite3_bind_pointer(statement, slot, copy, POINTER_TYPE, free_partials) == SQLITE_OK;
}
