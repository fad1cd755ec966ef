#include "sql/operators/store.h"

#include <stdio.h>

#include "base/buffer.h"
#include "sql/engine/distinct.h"
#include "sql/rows.h"

enum {
  FIRST_CAPACITY = 256,
  INTEGERS = 1 << VV_VALUE_INTEGER,
  REALS = 1 << VV_VALUE_REAL,
  TEXTS = 1 << VV_VALUE_TEXT,
  BYTES = 1 << VV_VALUE_BYTES,
  NULLS = 1 << VV_VALUE_NULL,
  LOWEST_INTEGER = BYTES << 1,  // which stands for NULL in a column of integers
};

// Text and bytes are kept in the trace's pool of strings.
typedef union {
  int64_t integer;
  double real;
  vv_string string;
} cell;

typedef struct {
  cell *cells;
  uint8_t *types;  // a vv_value_type for each
  unsigned seen;   // the types as bits
  vv_string *strings;
} column_builder;

typedef struct {
  vv_rows rows;
  vv_storing how;
  vv_table *table;
  unsigned column_count;
  column_builder *columns;
  uint32_t *source_rows;
  uint32_t count, capacity;
  vv_distinct borrowed_rows;
  vv_strings copied_rows;
  vv_buffer row_key;
} builder;

static vv_keeping keeping_of(const builder *self, unsigned column) {
  return self->how.keepings ? self->how.keepings[column] : VV_KEEP_EXACTLY;
}

bool vv_declared_type(const char *declared, vv_sql_type *type) {
  if (!declared) return false;
  *type = !sqlite3_stricmp(declared, "TEXT")   ? VV_SQL_TEXT
          : !sqlite3_stricmp(declared, "REAL") ? VV_SQL_REAL
                                               : VV_SQL_INTEGER;
  return *type != VV_SQL_INTEGER || !sqlite3_strlike("%INT%", declared, 0) ||
         !sqlite3_stricmp(declared, "NUMERIC");
}

// For the column that is to be added next.
static bool is_declared_as(const builder *self, vv_sql_type type) {
  vv_sql_type declared;
  int column = (int)self->table->column_count;
  return vv_declared_type(
             sqlite3_column_decltype(self->how.declaring ?: self->rows.statement, column),
             &declared) &&
         (declared == VV_SQL_TEXT) == (type == VV_SQL_TEXT);
}

static void add_column(builder *self, vv_column column) {
  vv_table *table = self->table;
  column.lacks_affinity =
      column.kind == VV_CELL_OPAQUE || (!self->how.keepings && !is_declared_as(self, column.type));
  char numbered[16];
  snprintf(numbered, sizeof numbered, "c%u", table->column_count);
  const char *name = self->how.declaring
                         ? numbered
                         : sqlite3_column_name(self->rows.statement, (int)table->column_count);
  if (!name) vv_out_of_memory();
  size_t size = strlen(name) + 1;
  vv_table_add(table, memcpy(vv_arena_alloc(&table->memory, size), name, size), column);
}

static void double_capacity(builder *self) {
  if (self->capacity > VV_NONE / 2) vv_out_of_memory();
  self->capacity = VV_MAX(2 * self->capacity, FIRST_CAPACITY);
}

// Columns of the catalog's tables outlast any other, unless those have yet to be filled, so a list
// of their rows is all that is needed. One hop is left for whoever borrows from this table in turn.
static bool can_borrow(const builder *self) {
  const vv_table *source = self->rows.direct ? self->rows.direct->scan.table : NULL;
  if (!source || !source->name || source->fill) return false;
  for (unsigned i = 0; i < self->column_count; i++) {
    const vv_column *column = self->rows.columns[i];
    vv_keeping keeping = keeping_of(self, i);
    vv_keeping own = column->type == VV_SQL_TEXT   ? VV_KEEP_TEXT
                     : column->type == VV_SQL_REAL ? VV_KEEP_REALS
                                                   : VV_KEEP_NUMBERS;
    if ((keeping > VV_KEEP_ANY && keeping != own) || column->hop_count + 2 > VV_MAX_HOPS) {
      return false;
    }
  }
  return true;
}

static int borrow_rows(builder *self) {
  int status = SQLITE_ROW;
  bool is_every_row = true;
  if (self->how.is_distinct) {
    vv_distinct_start(&self->borrowed_rows, self->rows.columns, self->column_count);
  }
  for (; status == SQLITE_ROW; status = vv_rows_step(&self->rows)) {
    if (self->count == self->capacity) {
      double_capacity(self);
      self->source_rows = vv_pages_resize(self->source_rows, self->capacity, sizeof(uint32_t));
    }
    uint32_t row = self->rows.direct->scan.row;
    if (self->how.is_distinct && !vv_distinct_add(&self->borrowed_rows, row)) continue;
    is_every_row &= row == self->count;
    self->source_rows[self->count++] = row;
  }
  vv_column link = VV_ROW_NUMBER;
  if (!is_every_row) {
    const uint32_t *list = vv_table_adopt(self->table, &self->source_rows);
    link = VV_INTEGERS(ID, VV_ARRAY(list));
  }
  for (unsigned i = 0; i < self->column_count; i++) {
    add_column(self, vv_column_through(&link, self->rows.columns[i]));
  }
  return status;
}

static void grow_columns(builder *self) {
  double_capacity(self);
  for (unsigned i = 0; i < self->column_count; i++) {
    column_builder *column = &self->columns[i];
    column->cells = vv_pages_resize(column->cells, self->capacity, sizeof *column->cells);
    column->types = vv_pages_resize(column->types, self->capacity, sizeof *column->types);
  }
}

static void copy_row(builder *self) {
  for (unsigned i = 0; i < self->column_count; i++) {
    column_builder *column = &self->columns[i];
    vv_value value = vv_rows_value(&self->rows, i);
    cell *kept = &column->cells[self->count];
    column->types[self->count] = value.type;
    column->seen |= 1 << value.type;
    if (value.type >= VV_VALUE_TEXT) {
      kept->integer = 0;
      kept->string =
          vv_strings_intern(&self->table->trace->strings, (vv_text){value.data, value.size});
    } else if (value.type == VV_VALUE_NULL) {
      kept->integer = VV_NO_TIME;
    } else if ((kept->integer = value.integer) == VV_NO_TIME && value.type == VV_VALUE_INTEGER) {
      column->seen |= LOWEST_INTEGER;
    }
  }
}

// Whether the row just copied differs from all before it. A whole real equals its integer.
static bool is_new_row(builder *self) {
  self->row_key.count = 0;
  for (unsigned i = 0; i < self->column_count; i++) {
    cell value = self->columns[i].cells[self->count];
    uint8_t type = self->columns[i].types[self->count];
    if (type == VV_VALUE_REAL && vv_real_to_integer(value.real, &value.integer)) {
      type = VV_VALUE_INTEGER;
    }
    vv_vec_push(&self->row_key, (char)type);
    vv_buffer_append(&self->row_key, (vv_text){(const char *)&value, sizeof value});
  }
  return vv_strings_intern(&self->copied_rows, vv_buffer_text(&self->row_key)) > self->count;
}

static vv_column as_integers(builder *self, column_builder *column) {
  const cell *cells = vv_table_adopt(self->table, &column->cells);
  return column->seen == INTEGERS ? VV_INTEGERS(TIME, VV_ARRAY(cells))
                                  : VV_INTEGERS(INT64, VV_ARRAY(cells));
}

static vv_column as_reals(builder *self, column_builder *column) {
  cell *cells = vv_table_adopt(self->table, &column->cells);
  for (uint32_t row = 0; row < self->count; row++) {
    if (column->types[row] == VV_VALUE_INTEGER) cells[row].real = (double)cells[row].integer;
    if (column->types[row] == VV_VALUE_NULL) cells[row].real = NAN;
  }
  return VV_REALS(VV_ARRAY(cells));
}

static vv_column as_texts(builder *self, column_builder *column) {
  column->strings = vv_pages_alloc(self->count, sizeof *column->strings);
  vv_string *strings = vv_table_adopt(self->table, &column->strings);
  for (uint32_t row = 0; row < self->count; row++) {
    if (column->types[row] == VV_VALUE_TEXT) strings[row] = column->cells[row].string;
  }
  return VV_STRINGS(VV_ARRAY(strings));
}

// The cells are a column_builder.
static void emit_mixed(const vv_column *column, uint32_t row, sqlite3_context *result) {
  const column_builder *mixed = (const column_builder *)column->cells.first;
  cell value = mixed->cells[row];
  if (mixed->types[row] == VV_VALUE_INTEGER) {
    sqlite3_result_int64(result, value.integer);
  } else if (mixed->types[row] == VV_VALUE_REAL) {
    sqlite3_result_double(result, value.real);
  } else if (mixed->types[row] == VV_VALUE_TEXT) {
    vv_result_string(result, column->trace, value.string);
  } else if (mixed->types[row] == VV_VALUE_BYTES) {
    vv_text bytes = vv_trace_text(column->trace, value.string);
    sqlite3_result_blob(result, bytes.data, (int)bytes.size, SQLITE_STATIC);
  }
}

static vv_column as_mixed(builder *self, column_builder *column) {
  column_builder *kept = vv_arena_alloc(&self->table->memory, sizeof *kept);
  kept->cells = vv_table_adopt(self->table, &column->cells);
  kept->types = vv_table_adopt(self->table, &column->types);
  return (vv_column){.kind = VV_CELL_OPAQUE, .cells = {(const char *)kept, 0}, .emit = emit_mixed};
}

static bool integers_fit_reals(const builder *self, const column_builder *column) {
  for (uint32_t row = 0; row < self->count; row++) {
    int64_t integer = column->cells[row].integer;
    if (column->types[row] == VV_VALUE_INTEGER && (__int128)(double)integer != integer) {
      return false;
    }
  }
  return true;
}

static vv_column finish_column(builder *self, column_builder *column, vv_keeping keeping) {
  unsigned seen = column->seen & ~NULLS;
  if (!seen && keeping <= VV_KEEP_ANY && is_declared_as(self, VV_SQL_TEXT)) seen = TEXTS;
  if (seen == TEXTS || keeping == VV_KEEP_TEXT) return as_texts(self, column);
  if (seen == REALS || keeping == VV_KEEP_REALS) return as_reals(self, column);
  if (seen == INTEGERS || !seen) return as_integers(self, column);
  bool converts = seen == (INTEGERS | REALS) && keeping != VV_KEEP_EXACTLY;
  return converts && integers_fit_reals(self, column) ? as_reals(self, column)
                                                      : as_mixed(self, column);
}

static bool check_types(const builder *self, unsigned column, vv_error *error) {
  vv_keeping keeping = keeping_of(self, column);
  unsigned wanted = keeping == VV_KEEP_TEXT ? TEXTS : INTEGERS | REALS | LOWEST_INTEGER;
  unsigned stray = self->columns[column].seen & ~(wanted | NULLS);
  if (keeping <= VV_KEEP_ANY || !stray) return true;
  return vv_fail(error, "the column %s is declared as %s, but gets %s",
                 sqlite3_column_name(self->rows.statement, (int)column),
                 keeping == VV_KEEP_TEXT ? "a STRING" : "a number",
                 stray & TEXTS   ? "text"
                 : stray & BYTES ? "bytes"
                                 : "a number");
}

static void free_column(column_builder *column) {
  vv_pages_free(column->cells);
  vv_pages_free(column->types);
  vv_pages_free(column->strings);
  *column = (column_builder){0};
}

static bool copy_rows(builder *self, int *status, vv_error *error) {
  self->columns = vv_alloc(self->column_count, sizeof *self->columns);
  for (; *status == SQLITE_ROW; *status = vv_rows_step(&self->rows)) {
    if (self->count == self->capacity) grow_columns(self);
    copy_row(self);
    self->count += !self->how.is_distinct || is_new_row(self);
  }
  for (unsigned i = 0; *status == SQLITE_DONE && i < self->column_count; i++) {
    if (!check_types(self, i, error)) return false;
    add_column(self, finish_column(self, &self->columns[i], keeping_of(self, i)));
    free_column(&self->columns[i]);
  }
  return true;
}

static bool build(void *context, vv_error *error) {
  builder *self = context;
  self->table = vv_alloc(1, sizeof *self->table);
  vv_table_init(self->table, self->rows.catalog, self->column_count);
  int status = vv_rows_step(&self->rows);
  if (can_borrow(self)) {
    status = borrow_rows(self);
  } else if (!copy_rows(self, &status, error)) {
    return false;
  }
  if (status != SQLITE_DONE) return vv_fail(error, "%s", vv_rows_failure(&self->rows, status));
  vv_table_set_rows(self->table, self->count);
  self->table->has_auto_id = self->how.keepings;
  vv_table_finish(self->table);
  return true;
}

vv_table *vv_store_rows(vv_sql *sql, sqlite3_stmt *statement, vv_storing how, vv_error *error) {
  builder self = {.rows = {.catalog = &sql->catalog, .statement = statement},
                  .how = how,
                  .column_count = sqlite3_column_count(statement)};
  bool is_built = vv_guard(build, &self, error);
  sqlite3_finalize(statement);
  for (unsigned i = 0; self.columns && i < self.column_count; i++) free_column(&self.columns[i]);
  free(self.columns);
  vv_pages_free(self.source_rows);
  vv_distinct_free(&self.borrowed_rows);
  vv_strings_free(&self.copied_rows);
  vv_vec_free(&self.row_key);
  if (!is_built) vv_table_free(self.table);
  return is_built ? self.table : NULL;
}
