#include "sql/functions/functions.h"

// Percentiles, as in SQLite's extension of that name: by linear interpolation between ranks.

typedef struct {
  double *values;
  size_t count, capacity;
  double fraction;
  bool has_fraction;
  bool is_sorted;  // once a window has asked, they are kept so
} sample;

static bool is_number(sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  return (type == SQLITE_INTEGER || type == SQLITE_FLOAT) && isfinite(sqlite3_value_double(value));
}

// The first place whose value is not lower.
static size_t place_of(const sample *self, double value) {
  size_t low = 0;
  for (size_t high = self->count; low < high;) {
    size_t middle = (low + high) / 2;
    bool is_lower = self->values[middle] < value;
    *(is_lower ? &low : &high) = middle + is_lower;
  }
  return low;
}

static bool add_value(sample *self, double value) {
  if (self->count == self->capacity) {
    size_t capacity = 2 * self->capacity + 16;
    double *values = realloc(self->values, capacity * sizeof *values);
    if (!values) return false;
    self->values = values;
    self->capacity = capacity;
  }
  size_t at = self->is_sorted ? place_of(self, value) : self->count;
  memmove(self->values + at + 1, self->values + at, (self->count++ - at) * sizeof value);
  self->values[at] = value;
  return true;
}

static void add_to_sample(sqlite3_context *context, sqlite3_value *value, double fraction) {
  sample *self = sqlite3_aggregate_context(context, sizeof *self);
  if (self && !self->has_fraction) self->fraction = fraction, self->has_fraction = true;
  if (!(fraction >= 0 && fraction <= 1) || (self && fraction != self->fraction)) {
    sqlite3_result_error(context,
                         "a percentile must be the same in all rows: from 0 to 100, or from 0 to 1 "
                         "for PERCENTILE_CONT and PERCENTILE_DISC",
                         -1);
  } else if (sqlite3_value_type(value) == SQLITE_NULL) {
    return;
  } else if (!is_number(value)) {
    sqlite3_result_error(context, "only finite numbers have a percentile", -1);
  } else if (!self || !add_value(self, sqlite3_value_double(value))) {
    sqlite3_result_error_nomem(context);
  }
}

static double number_or_nan(sqlite3_value *value) {
  sqlite3_value_numeric_type(value);
  return is_number(value) ? sqlite3_value_double(value) : NAN;
}

static void add_for_percent(sqlite3_context *context, int count, sqlite3_value **values) {
  add_to_sample(context, values[0], count == 1 ? 0.5 : number_or_nan(values[1]) / 100);
}

static void add_for_fraction(sqlite3_context *context, __attribute__((unused)) int count,
                             sqlite3_value **values) {
  add_to_sample(context, values[0], number_or_nan(values[1]));
}

static int compare_reals(const void *a, const void *b) {
  return VV_COMPARE(*(const double *)a, *(const double *)b);
}

static void sort_sample(sample *self) {
  if (!self->is_sorted && self->count) {
    qsort(self->values, self->count, sizeof(double), compare_reals);
  }
  self->is_sorted = true;
}

static void remove_from_sample(sqlite3_context *context, __attribute__((unused)) int count,
                               sqlite3_value **values) {
  sample *self = sqlite3_aggregate_context(context, 0);
  if (!self || !is_number(values[0])) return;
  sort_sample(self);
  size_t at = place_of(self, sqlite3_value_double(values[0]));
  if (at == self->count) return;
  memmove(self->values + at, self->values + at + 1, (--self->count - at) * sizeof(double));
}

// Quickselect: leaves no higher value before this rank, and no lower one after it.
static double select_rank(sample *self, ptrdiff_t first, ptrdiff_t rank) {
  double *values = self->values;
  for (ptrdiff_t last = (ptrdiff_t)self->count - 1; !self->is_sorted && first < last;) {
    double pivot = values[first + vv_hash_pair(first, last) % (last - first + 1)];
    ptrdiff_t low = first, high = last;
    while (low <= high) {
      while (values[low] < pivot) low++;
      while (values[high] > pivot) high--;
      if (low > high) break;
      double swapped = values[low];
      values[low++] = values[high];
      values[high--] = swapped;
    }
    if (high < rank) first = low;
    if (rank < low) last = high;
  }
  return values[rank];
}

static void give_percentile(sqlite3_context *context, sample *self, bool interpolates) {
  if (!self || !self->count) return;
  double place = self->fraction * (double)(self->count - 1);
  ptrdiff_t rank = (ptrdiff_t)place;
  double value = select_rank(self, 0, rank);
  if (interpolates && place > (double)rank) {
    value += (select_rank(self, rank + 1, rank + 1) - value) * (place - (double)rank);
  }
  sqlite3_result_double(context, value);
}

static sample *sorted_sample(sqlite3_context *context) {
  sample *self = sqlite3_aggregate_context(context, 0);
  if (self) sort_sample(self);
  return self;
}

static void show_continuous(sqlite3_context *context) {
  give_percentile(context, sorted_sample(context), true);
}

static void show_discrete(sqlite3_context *context) {
  give_percentile(context, sorted_sample(context), false);
}

static void end_continuous(sqlite3_context *context) {
  sample *self = sqlite3_aggregate_context(context, 0);
  give_percentile(context, self, true);
  if (self) free(self->values);
}

static void end_discrete(sqlite3_context *context) {
  sample *self = sqlite3_aggregate_context(context, 0);
  give_percentile(context, self, false);
  if (self) free(self->values);
}

// last_non_null(value), over a window.

typedef struct {
  sqlite3_value *value;
  int64_t rows, rows_to_value;  // in the window; and up to that one, with it
} latest;

static void add_to_latest(sqlite3_context *context, __attribute__((unused)) int count,
                          sqlite3_value **values) {
  latest *self = sqlite3_aggregate_context(context, sizeof *self);
  if (self) self->rows++;
  if (sqlite3_value_type(values[0]) == SQLITE_NULL) return;
  if (self) {
    sqlite3_value_free(self->value);
    self->value = sqlite3_value_dup(values[0]);
    self->rows_to_value = self->rows;
  }
  if (!self || !self->value) sqlite3_result_error_nomem(context);
}

static void remove_from_latest(sqlite3_context *context, __attribute__((unused)) int count,
                               __attribute__((unused)) sqlite3_value **values) {
  latest *self = sqlite3_aggregate_context(context, 0);
  if (self) self->rows--, self->rows_to_value--;
}

static void show_latest(sqlite3_context *context) {
  const latest *self = sqlite3_aggregate_context(context, 0);
  if (self && self->value && self->rows_to_value > 0) sqlite3_result_value(context, self->value);
}

static void end_latest(sqlite3_context *context) {
  show_latest(context);
  latest *self = sqlite3_aggregate_context(context, 0);
  if (self) sqlite3_value_free(self->value);
}

// string_agg(text, separator), which later SQLite has as another name of group_concat.

static void add_to_text(sqlite3_context *context, __attribute__((unused)) int count,
                        sqlite3_value **values) {
  vv_text part = vv_sql_text(values[0]), separator = vv_sql_text(values[1]);
  sqlite3_str **text = sqlite3_aggregate_context(context, sizeof(sqlite3_str *));
  if (!text) sqlite3_result_error_nomem(context);
  if (!text || !part.data) return;
  if (!*text) {
    *text = sqlite3_str_new(sqlite3_context_db_handle(context));
  } else if (separator.data) {
    sqlite3_str_append(*text, separator.data, (int)separator.size);
  }
  sqlite3_str_append(*text, part.data, (int)part.size);
}

static void end_text(sqlite3_context *context) {
  sqlite3_str **text = sqlite3_aggregate_context(context, 0);
  if (text && *text) vv_result_built(context, *text);
}

const vv_builtin VV_AGGREGATE_FUNCTIONS[] = {
    {"median", 1, add_for_percent, end_continuous, show_continuous, remove_from_sample},
    {"percentile", 2, add_for_percent, end_continuous, show_continuous, remove_from_sample},
    {"percentile_cont", 2, add_for_fraction, end_continuous, show_continuous, remove_from_sample},
    {"percentile_disc", 2, add_for_fraction, end_discrete, show_discrete, remove_from_sample},
    {"last_non_null", 1, add_to_latest, end_latest, show_latest, remove_from_latest},
    {"string_agg", 2, add_to_text, end_text, NULL, NULL},
    {0},
};
