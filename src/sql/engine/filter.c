#include "sql/engine/filter.h"

#include "sql/engine/study.h"

// Where a value falls among the keys. The two are equal if it is one of them.
typedef struct {
  __int128 first_not_below, last_not_above;
} position;

static const position ABOVE_ALL = {(__int128)INT64_MAX + 1, INT64_MAX};
static const position BELOW_ALL = {INT64_MIN, (__int128)INT64_MIN - 1};

bool vv_filter_supports(const vv_column *column, unsigned op) {
  if (column->kind == VV_CELL_OPAQUE) return false;
  switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
    case SQLITE_INDEX_CONSTRAINT_NE:
    case SQLITE_INDEX_CONSTRAINT_IS:
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
    case SQLITE_INDEX_CONSTRAINT_ISNOTNULL:
      return true;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
      return column->type != VV_SQL_TEXT;
    case SQLITE_INDEX_CONSTRAINT_GLOB:
    case SQLITE_INDEX_CONSTRAINT_LIKE:
      return column->type == VV_SQL_TEXT;
    default:
      return false;
  }
}

static void set_range(vv_filter *filter, __int128 lowest, __int128 highest) {
  bool empty = lowest > highest;
  filter->kind = VV_FILTER_RANGE;
  filter->lowest = empty ? 1 : (int64_t)lowest;
  filter->highest = empty ? 0 : (int64_t)highest;
}

static void accept_no_key(vv_filter *filter) { set_range(filter, 1, 0); }
static void accept_any_key(vv_filter *filter) { set_range(filter, INT64_MIN, INT64_MAX); }

static position place_integer(vv_sql_type type, int64_t integer) {
  if (type == VV_SQL_INTEGER) return (position){integer, integer};
  double nearest = (double)integer;
  int64_t key;
  vv_real_to_key(nearest, &key);
  return (position){key + ((__int128)nearest < integer), key - ((__int128)nearest > integer)};
}

static position place_real(vv_sql_type type, double real) {
  int64_t key;
  if (type == VV_SQL_REAL && vv_real_to_key(real, &key)) return (position){key, key};
  if (real >= 0x1p63) return ABOVE_ALL;
  if (real < -0x1p63) return BELOW_ALL;
  return (position){(int64_t)ceil(real), (int64_t)floor(real)};
}

// Text that does not look like a number is greater than every number, as is a blob.
static position place_converted(vv_sql_type type, sqlite3_value *value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return place_integer(type, sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return place_real(type, sqlite3_value_double(value));
    default:
      return ABOVE_ALL;
  }
}

// Conversions change a value in place, and the statement may use it again.
static sqlite3_value *copy_of(sqlite3_value *value) {
  sqlite3_value *copy = sqlite3_value_dup(value);
  if (!copy) vv_out_of_memory();
  return copy;
}

static position place(vv_sql_type type, sqlite3_value *value) {
  if (sqlite3_value_type(value) != SQLITE_TEXT) return place_converted(type, value);
  sqlite3_value *copy = copy_of(value);
  sqlite3_value_numeric_type(copy);
  position where = place_converted(type, copy);
  sqlite3_value_free(copy);
  return where;
}

static void compare_with_number(vv_filter *filter, unsigned op, position where) {
  __int128 lowest = INT64_MIN, highest = INT64_MAX;
  if (op == SQLITE_INDEX_CONSTRAINT_LT) {
    highest = where.first_not_below - 1;
  } else if (op == SQLITE_INDEX_CONSTRAINT_GT) {
    lowest = where.last_not_above + 1;
  } else {
    if (op != SQLITE_INDEX_CONSTRAINT_LE) lowest = where.first_not_below;
    if (op != SQLITE_INDEX_CONSTRAINT_GE) highest = where.last_not_above;
  }
  set_range(filter, lowest, highest);
  filter->outside = op == SQLITE_INDEX_CONSTRAINT_NE;
}

static vv_string find_text(const vv_table *table, sqlite3_value *value) {
  return vv_strings_find(&table->trace->strings, vv_sql_text(value));
}

// A number equals the text that it prints as or, by the other affinity, any text that reads as it.
static void add_strings_like_number(vv_filter *filter, vv_table *table, unsigned column,
                                    sqlite3_value *value) {
  sqlite3_value *copy = copy_of(value);
  vv_string printed = find_text(table, copy);
  sqlite3_value_free(copy);
  if (printed) vv_vec_push(&filter->keys, printed);

  // SQLite may read the last digit of a number otherwise than we do.
  double number = sqlite3_value_double(value), slack = isinf(number) ? 0 : fabs(number) * 1e-14;
  const vv_column_study *study = vv_column_numeric_strings(table, column);
  const vv_numeric_string *strings = study->numeric_strings.items;
  size_t at = 0, count = study->numeric_strings.count;
  for (size_t end = count; at < end;) {
    size_t middle = (at + end) / 2;
    bool below = strings[middle].value < number - slack;
    *(below ? &at : &end) = middle + below;
  }
  for (; at < count && strings[at].value <= number + slack; at++) {
    vv_vec_push(&filter->keys, strings[at].string);
  }
}

static void add_equal_keys(vv_filter *filter, vv_table *table, unsigned column,
                           sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL || type == SQLITE_BLOB) return;
  if (filter->column->type != VV_SQL_TEXT) {
    position where = place(filter->column->type, value);
    if (where.first_not_below == where.last_not_above) {
      vv_vec_push(&filter->keys, (int64_t)where.first_not_below);
    }
  } else if (type == SQLITE_TEXT) {
    vv_string string = find_text(table, value);
    if (string) vv_vec_push(&filter->keys, string);
  } else {
    add_strings_like_number(filter, table, column, value);
  }
}

static void finish_set(vv_filter *filter) {
  vv_vec_sort(&filter->keys, vv_compare_keys);
  int64_t *keys = filter->keys.items;
  size_t count = 0;
  for (size_t i = 0; i < filter->keys.count; i++) {
    if (!count || keys[i] != keys[count - 1]) keys[count++] = keys[i];
  }
  filter->keys.count = count;
  filter->kind = VV_FILTER_SET;
  if (count == 0) accept_no_key(filter);
  if (count == 1) set_range(filter, keys[0], keys[0]);
}

static void set_list(vv_filter *filter, vv_table *table, unsigned column, sqlite3_value *list) {
#if VV_SQLITE_SHOWS_VALUES
  sqlite3_value *value;
  int status = sqlite3_vtab_in_first(list, &value);
  for (; status == SQLITE_OK; status = sqlite3_vtab_in_next(list, &value)) {
    add_equal_keys(filter, table, column, value);
  }
  if (status != SQLITE_DONE) vv_out_of_memory();
#else
  (void)table, (void)column, (void)list;
#endif
  finish_set(filter);
}

static void set_pattern(vv_filter *filter, bool is_glob, sqlite3_value *value) {
  if (sqlite3_value_type(value) != SQLITE_TEXT) {
    accept_any_key(filter);
    return;
  }
  const char *text = (const char *)sqlite3_value_text(value);
  if (!text) vv_out_of_memory();
  vv_text pattern = {text, strlen(text) + 1};
  if (filter->is_glob != is_glob || !vv_text_equal(pattern, vv_buffer_text(&filter->pattern))) {
    filter->verdicts.count = filter->pattern.count = 0;
    filter->is_glob = is_glob;
    vv_buffer_append(&filter->pattern, pattern);
  }
  (void)vv_vec_ensure(&filter->verdicts, filter->column->trace->strings.count);
  filter->kind = VV_FILTER_PATTERN;
}

bool vv_filter_matches_pattern(vv_filter *filter, vv_string string) {
  const char *text = vv_trace_text(filter->column->trace, string).data;
  bool matches = filter->is_glob ? !sqlite3_strglob(filter->pattern.items, text)
                                 : !sqlite3_strlike(filter->pattern.items, text, 0);
  filter->verdicts.items[string] = matches ? VV_YES : VV_NO;
  return matches;
}

// Whether the text counts as a number then depends on the affinity of the other side.
static bool is_unconverted(const vv_column *column, unsigned op, sqlite3_value *value) {
  return op != SQLITE_INDEX_CONSTRAINT_ISNULL && column->lacks_affinity &&
         column->type != VV_SQL_TEXT && sqlite3_value_type(value) == SQLITE_TEXT;
}

void vv_filter_set(vv_filter *filter, vv_table *table, unsigned column, unsigned op,
                   sqlite3_value *value) {
  filter->column = &table->columns[column];
  filter->accepts_null = filter->outside = false;
  filter->keys.count = 0;
  if (op == VV_CONSTRAINT_IN) {
    set_list(filter, table, column, value);
  } else if (op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL || is_unconverted(filter->column, op, value)) {
    accept_any_key(filter);
  } else if (op == SQLITE_INDEX_CONSTRAINT_ISNULL || sqlite3_value_type(value) == SQLITE_NULL) {
    accept_no_key(filter);
    filter->accepts_null = op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_IS;
  } else if (filter->column->type != VV_SQL_TEXT) {
    compare_with_number(filter, op, place(filter->column->type, value));
  } else if (op == SQLITE_INDEX_CONSTRAINT_GLOB || op == SQLITE_INDEX_CONSTRAINT_LIKE) {
    set_pattern(filter, op == SQLITE_INDEX_CONSTRAINT_GLOB, value);
  } else if (op == SQLITE_INDEX_CONSTRAINT_NE) {
    vv_string string = sqlite3_value_type(value) == SQLITE_TEXT ? find_text(table, value) : 0;
    set_range(filter, string, string);
    filter->outside = true;
  } else {
    add_equal_keys(filter, table, column, value);
    finish_set(filter);
  }
}

// With the kind as a constant, the loop has nothing to decide.
VV_INLINE uint32_t keep_in_interval(const vv_filter *filter, vv_cell_kind kind, vv_span rows,
                                    uint32_t *kept) {
  const vv_column column = {.kind = kind, .cells = filter->column->cells};
  int64_t lowest = filter->lowest, highest = filter->highest, key = 0;
  uint32_t count = 0;
  for (; rows.begin < rows.end; rows.begin++) {
    bool is_present = vv_column_read(&column, kept[count] = vv_span_at(rows, rows.begin), &key);
    count += is_present & (key >= lowest) & (key <= highest);
  }
  return count;
}

uint32_t vv_filter_keep(vv_filter *filter, vv_span rows, uint32_t *kept) {
  vv_cell_kind kind = filter->column->kind;
  if (vv_filter_is_interval(filter) && !filter->column->hop_count) {
    if (kind == VV_CELL_INT64) return keep_in_interval(filter, VV_CELL_INT64, rows, kept);
    if (kind == VV_CELL_ID) return keep_in_interval(filter, VV_CELL_ID, rows, kept);
    if (kind == VV_CELL_HANDLE) return keep_in_interval(filter, VV_CELL_HANDLE, rows, kept);
  }
  uint32_t count = 0;
  for (; rows.begin < rows.end; rows.begin++) {
    uint32_t row = kept[count] = vv_span_at(rows, rows.begin);
    count += vv_filter_accepts(filter, row);
  }
  return count;
}

void vv_filter_free(vv_filter *filter) {
  vv_vec_free(&filter->keys);
  vv_vec_free(&filter->pattern);
  vv_vec_free(&filter->verdicts);
}
