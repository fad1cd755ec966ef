#include "sql/intervals/gathering.h"

#include "sql/functions/functions.h"
#include "sql/runs.h"

enum { ID, TS, AMOUNT, FIRST_PARTITION, MOST_COLUMNS = FIRST_PARTITION + VV_MAX_PARTITION_COLUMNS };

static const char POINTER_TYPE[] = "vv_gathered";
static const char TOO_WIDE[] = "intervals can be partitioned by at most 4 columns";

const vv_gathered *vv_gathered_in(sqlite3_value *value) {
  return sqlite3_value_pointer(value, POINTER_TYPE);
}

typedef struct {
  vv_gathered *gathered;  // NULL before the first row
  bool has_samples;
  vv_gathered_row row;  // the one to add
} gatherer;

static bool has_right_width(int count) { return count >= FIRST_PARTITION && count <= MOST_COLUMNS; }

VV_INLINE void read_values(gatherer *self, int count, sqlite3_value **values) {
  vv_gathered_row *row = &self->row;
  row->id = sqlite3_value_int64(values[ID]);
  row->ts = sqlite3_value_int64(values[TS]);
  if (self->has_samples) {
    row->value = sqlite3_value_double(values[AMOUNT]);
  } else {
    row->dur = sqlite3_value_int64(values[AMOUNT]);
  }
  row->partition_width = count - FIRST_PARTITION;
  for (int i = FIRST_PARTITION; i < count; i++) {
    row->partition[i - FIRST_PARTITION] = vv_value_of(values[i]);
  }
}

static bool add_row(void *context, __attribute__((unused)) vv_error *error) {
  gatherer *self = context;
  if (!self->gathered) self->gathered = vv_alloc(1, sizeof *self->gathered);
  self->gathered->has_samples = self->has_samples;
  vv_gathered_add(self->gathered, &self->row);
  return true;
}

VV_INLINE bool add_row_quickly(gatherer *self) {
  return self->gathered && vv_gathered_add_quickly(self->gathered, &self->row);
}

static bool group_rows(void *gathered, __attribute__((unused)) vv_error *error) {
  vv_gathered_group(gathered);
  return true;
}

static void give_gathered(sqlite3_context *context, vv_gathered *gathered) {
  vv_error error;
  if (!gathered) return;
  if (vv_guard(group_rows, gathered, &error)) {
    sqlite3_result_pointer(context, gathered, POINTER_TYPE, vv_gathered_free);
  } else {
    vv_gathered_free(gathered);
    sqlite3_result_error_nomem(context);
  }
}

// The aggregates.

VV_INLINE void take_row(sqlite3_context *context, int count, sqlite3_value **values,
                        bool is_sample) {
  if (!has_right_width(count)) return sqlite3_result_error(context, TOO_WIDE, -1);
  gatherer *self = sqlite3_aggregate_context(context, sizeof *self);
  if (!self) return sqlite3_result_error_nomem(context);
  self->has_samples = is_sample;
  read_values(self, count, values);
  vv_error error;
  if (!add_row_quickly(self) && !vv_guard(add_row, self, &error)) {
    sqlite3_result_error_nomem(context);
  }
}

static void take_interval(sqlite3_context *context, int count, sqlite3_value **values) {
  take_row(context, count, values, false);
}

static void take_sample(sqlite3_context *context, int count, sqlite3_value **values) {
  take_row(context, count, values, true);
}

static void finish(sqlite3_context *context) {
  const gatherer *self = sqlite3_aggregate_context(context, 0);
  if (self) give_gathered(context, self->gathered);
}

// The functions of a SELECT.

typedef struct {
  gatherer rows;
  vv_runs runs;
} reader;

// Any other conversion is left to SQLite.
static bool can_take_run(const reader *self) {
  for (int i = ID; i <= AMOUNT; i++) {
    const vv_column *column = self->runs.columns[i];
    bool may_be_real = i == AMOUNT && self->rows.has_samples;
    if (column && column->type != VV_SQL_INTEGER && !(may_be_real && column->type == VV_SQL_REAL)) {
      return false;
    }
  }
  return true;
}

// What has no column stays as SQLite gave it. NULL reads as zero.
VV_INLINE void read_columns(gatherer *self, const vv_column *const *columns, uint32_t at) {
  vv_gathered_row *row = &self->row;
  if (columns[ID]) row->id = vv_column_value(columns[ID], at).integer;
  if (columns[TS]) row->ts = vv_column_value(columns[TS], at).integer;
  if (columns[AMOUNT]) {
    vv_value amount = vv_column_value(columns[AMOUNT], at);
    if (self->has_samples) {
      row->value = amount.type == VV_VALUE_INTEGER ? (double)amount.integer : amount.real;
    } else {
      row->dur = amount.integer;
    }
  }
  for (unsigned i = 0; i < row->partition_width; i++) {
    const vv_column *column = columns[FIRST_PARTITION + i];
    if (column) row->partition[i] = vv_column_value(column, at);
  }
}

static void take_run(reader *self) {
  for (vv_span rows; vv_span_count(rows = vv_runs_take(&self->runs));) {
    for (; rows.begin < rows.end; rows.begin++) {
      read_columns(&self->rows, self->runs.columns, vv_span_at(rows, rows.begin));
      if (!add_row_quickly(&self->rows)) add_row(&self->rows, NULL);
    }
  }
}

static bool read_rows(void *context, vv_error *error) {
  reader *self = context;
  sqlite3_stmt *select = self->runs.statement;
  int count = sqlite3_column_count(select), status;
  if (!sqlite3_stmt_readonly(select)) return vv_fail(error, "an operand must be a SELECT");
  if (!has_right_width(count)) return vv_fail(error, TOO_WIDE);
  while ((status = vv_runs_step(&self->runs)) == SQLITE_ROW) {
    sqlite3_value *values[MOST_COLUMNS];
    for (int i = 0; i < count; i++) values[i] = sqlite3_column_value(select, i);
    read_values(&self->rows, count, values);
    if (!add_row_quickly(&self->rows)) add_row(&self->rows, NULL);
    if (self->runs.scan && can_take_run(self)) take_run(self);
  }
  return status == SQLITE_DONE || vv_fail(error, "%s", sqlite3_errmsg(sqlite3_db_handle(select)));
}

static bool read_select(vv_sql *sql, const char *text, reader *self, vv_error *error) {
  if (sql->call_depth >= VV_MAX_NESTING) {
    return vv_fail(error, "operands read each other more than %d deep", VV_MAX_NESTING);
  }
  self->runs.catalog = &sql->catalog;
  if (sqlite3_prepare_v2(sql->db, text, -1, &self->runs.statement, NULL) != SQLITE_OK) {
    return vv_fail(error, "%s", sqlite3_errmsg(sql->db));
  }
  sql->call_depth++;
  bool is_read = vv_guard(read_rows, self, error);
  sql->call_depth--;
  sqlite3_finalize(self->runs.statement);
  return is_read;
}

static void gather_select(sqlite3_context *context, sqlite3_value *text, reader *self) {
  vv_error error;
  if (read_select(sqlite3_user_data(context), vv_sql_text(text).data ?: "", self, &error)) {
    give_gathered(context, self->rows.gathered);
  } else {
    vv_gathered_free(self->rows.gathered);
    sqlite3_result_error(context, error.message, -1);
  }
}

static void intervals_of(sqlite3_context *context, __attribute__((unused)) int count,
                         sqlite3_value **values) {
  gather_select(context, values[0], &(reader){.rows.has_samples = false});
}

static void samples_of(sqlite3_context *context, __attribute__((unused)) int count,
                       sqlite3_value **values) {
  gather_select(context, values[0], &(reader){.rows.has_samples = true});
}

const vv_builtin VV_GATHERING_AGGREGATES[] = {
    {"_intervals", -1, .call = take_interval, .final = finish},
    {"_samples", -1, .call = take_sample, .final = finish},
    {0},
};

const vv_builtin VV_GATHERING_FUNCTIONS[] = {
    {"_intervals_of", 1, .call = intervals_of},
    {"_samples_of", 1, .call = samples_of},
    {0},
};
