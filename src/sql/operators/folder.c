#include "sql/operators/folder.h"

#include "sql/operators/real_sum.h"

// What the hash table takes for a group, beside its key.
enum { GROUP_OVERHEAD = 64 };

// All zeros is a fold of no rows.
typedef struct vv_folded {
  int type;  // SQLite's, or 0 for NULL
  uint32_t size;
  int64_t integer;
  union {
    double real;
    vv_real_sum sum;
    const char *bytes;
  };
} cell;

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

VV_INLINE bool is_sum(vv_fold fold) { return fold == VV_FOLD_SUM || fold == VV_FOLD_TOTAL; }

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
VV_INLINE void read_row(vv_folder *self, cell *row) {
  self->key.count = 0;
  for (unsigned i = 0; i < self->width; i++) {
    vv_fold fold = self->folds[i];
    sqlite3_value *value = sqlite3_column_value(self->source.statement, (int)i);
    if (fold == VV_FOLD_COUNT) {
      row[i] = (cell){.type = SQLITE_INTEGER, .integer = sqlite3_value_type(value) != SQLITE_NULL};
    } else if (is_sum(fold)) {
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
  if (value.type == SQLITE_INTEGER) {
    vv_sum_add_integer(&sum->sum, value.integer);
  } else {
    vv_sum_add_real(&sum->sum, value.real);
  }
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

static void keep(vv_folder *self, cell *kept, cell value) {
  if (has_bytes(value.type)) {
    value.bytes = memcpy(vv_arena_alloc(&self->bytes, value.size + 1), value.bytes, value.size);
    self->memory += value.size;
  }
  *kept = value;
}

VV_INLINE bool fold_row(vv_folder *self, cell *group, const cell *row, bool is_first) {
  for (unsigned i = 0; i < self->width; i++) {
    vv_fold fold = self->folds[i];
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
static bool can_fold_run(const vv_folder *self) {
  for (unsigned i = 0; i < self->width; i++) {
    const vv_column *column = self->source.columns[i];
    vv_fold fold = self->folds[i];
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
  } else if (is_sum(fold)) {
    if (column) return add_column(kept, *column, rows, fold);
    for (; same.type && rows.begin < rows.end; rows.begin++) {
      if (!add(kept, same, fold)) return false;
    }
  }
  return true;
}

// `row` is the one that SQLite gave.
static bool fold_run(vv_folder *self, cell *group, const cell *row) {
  if (!self->source.scan || !can_fold_run(self)) return true;
  for (vv_span rows; vv_span_count(rows = vv_runs_take(&self->source));) {
    self->row_count += vv_span_count(rows);
    for (unsigned i = 0; i < self->width; i++) {
      if (!fold_column(&group[i], self->folds[i], self->source.columns[i], row[i], rows)) {
        return false;
      }
    }
  }
  return true;
}

// Without GROUP BY the key is mostly empty, and then needs no hashing.
VV_INLINE vv_string number_of_key(vv_folder *self) {
  if (self->key.count) return vv_strings_intern(&self->keys, vv_buffer_text(&self->key));
  if (!self->empty_key) self->empty_key = vv_strings_intern(&self->keys, vv_text_of(""));
  return self->empty_key;
}

static cell *add_group(vv_folder *self) {
  size_t first = self->group_count++ * self->width;
  (void)vv_vec_ensure(&self->cells, first + self->width - 1);
  return &self->cells.items[first];
}

bool vv_folder_add(vv_folder *self) {
  cell row[VV_MAX_PARTIAL_COLUMNS];
  read_row(self, row);
  size_t number = number_of_key(self) - 1;
  bool is_first = number == self->group_count;
  if (is_first) self->memory += GROUP_OVERHEAD + self->key.count + self->width * sizeof(cell);
  self->row_count++;
  cell *group = is_first ? add_group(self) : &self->cells.items[number * self->width];
  return fold_row(self, group, row, is_first) && fold_run(self, group, row);
}

// Adds a group with the same key, and leaves one infinity in each.
static void split_sum(vv_folder *self, size_t group, unsigned column) {
  cell *added = add_group(self), *old = &self->cells.items[group * self->width];
  for (unsigned i = 0; i < self->width; i++) {
    if (self->folds[i] == VV_FOLD_KEY || self->folds[i] == VV_FOLD_FIRST) added[i] = old[i];
  }
  old[column].sum = (vv_real_sum){.rounded = INFINITY};
  added[column] = (cell){.type = SQLITE_FLOAT, .sum.rounded = -INFINITY};
}

// The sum of both infinities would reach SQLite as NULL, which its own sums pass over.
void vv_folder_finish(vv_folder *self) {
  for (unsigned column = 0; column < self->width; column++) {
    for (size_t group = 0; is_sum(self->folds[column]) && group < self->group_count; group++) {
      if (isnan(self->cells.items[group * self->width + column].sum.rounded)) {
        split_sum(self, group, column);
      }
    }
  }
}

void vv_folder_result(const vv_folder *self, size_t group, unsigned column,
                      sqlite3_context *result) {
  cell value = self->cells.items[group * self->width + column];
  if (value.type == SQLITE_INTEGER) {
    sqlite3_result_int64(result, value.integer);
  } else if (value.type == SQLITE_FLOAT) {
    double real = is_sum(self->folds[column]) ? vv_sum_value(value.sum) : value.real;
    sqlite3_result_double(result, real);
  } else if (value.type == SQLITE_TEXT) {
    sqlite3_result_text(result, value.bytes, (int)value.size, SQLITE_TRANSIENT);
  } else if (value.type == SQLITE_BLOB) {
    sqlite3_result_blob(result, value.bytes, (int)value.size, SQLITE_TRANSIENT);
  }
}

void vv_folder_empty(vv_folder *self) {
  vv_strings_free(&self->keys);
  vv_arena_free(&self->bytes);
  self->cells.count = self->row_count = self->group_count = self->memory = self->empty_key = 0;
}

void vv_folder_free(vv_folder *self) {
  vv_folder_empty(self);
  vv_vec_free(&self->cells);
  vv_vec_free(&self->key);
}
