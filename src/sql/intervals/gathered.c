#include "sql/intervals/gathered.h"

#include "model/trace_time.h"
#include "sql/builtins.h"

enum { ID, TS, AMOUNT, FIRST_PARTITION };

static const char POINTER_TYPE[] = "vv_gathered";

// A key has one of these for each column. Text and blobs follow it.
typedef struct {
  int64_t type;
  union {
    int64_t integer;  // or the size
    double real;
  };
} packed_value;

static void pack(vv_buffer *key, sqlite3_value *value) {
  packed_value packed = {.type = sqlite3_value_type(value)};
  vv_text bytes = {0};
  if (packed.type == SQLITE_INTEGER) {
    packed.integer = sqlite3_value_int64(value);
  } else if (packed.type == SQLITE_FLOAT) {
    packed.real = sqlite3_value_double(value);
  } else {
    bytes.data = sqlite3_value_blob(value);
    packed.integer = (int64_t)(bytes.size = sqlite3_value_bytes(value));
  }
  vv_buffer_append(key, (vv_text){(const char *)&packed, sizeof packed});
  vv_buffer_append(key, bytes);
}

void vv_result_partition(sqlite3_context *result, vv_text key, unsigned column) {
  while (key.size) {
    packed_value packed;
    memcpy(&packed, key.data, sizeof packed);
    key = vv_text_skip(key, sizeof packed);
    size_t size = packed.type == SQLITE_TEXT || packed.type == SQLITE_BLOB ? packed.integer : 0;
    if (column--) {
      key = vv_text_skip(key, size);
      continue;
    }
    if (packed.type == SQLITE_INTEGER) sqlite3_result_int64(result, packed.integer);
    if (packed.type == SQLITE_FLOAT) sqlite3_result_double(result, packed.real);
    if (packed.type == SQLITE_TEXT)
      sqlite3_result_text(result, key.data, (int)size, SQLITE_TRANSIENT);
    if (packed.type == SQLITE_BLOB)
      sqlite3_result_blob(result, key.data, (int)size, SQLITE_TRANSIENT);
    return;
  }
}

typedef struct {
  vv_gathered **gathered;
  int count;
  sqlite3_value **values;
  bool is_sample;
} step;

static bool add_row(void *context, __attribute__((unused)) vv_error *error) {
  const step *row = context;
  if (!*row->gathered) *row->gathered = vv_alloc(1, sizeof(vv_gathered));
  vv_gathered *self = *row->gathered;
  if (self->ids.count == VV_NONE - 1) vv_out_of_memory();
  self->key.count = 0;
  for (int i = FIRST_PARTITION; i < row->count; i++) pack(&self->key, row->values[i]);
  vv_vec_push(&self->ids, sqlite3_value_int64(row->values[ID]));
  vv_vec_push(&self->ts, vv_clamp_time(sqlite3_value_int64(row->values[TS])));
  if (row->is_sample) {
    vv_vec_push(&self->values, sqlite3_value_double(row->values[AMOUNT]));
  } else {
    vv_vec_push(&self->durs, vv_clamp_time(sqlite3_value_int64(row->values[AMOUNT])));
  }
  // Last, so that a row counts only once it is whole.
  vv_vec_push(&self->partitions, vv_strings_intern(&self->keys, vv_buffer_text(&self->key)));
  return true;
}

static void take_row(sqlite3_context *context, step row) {
  vv_error error;
  if (row.count < FIRST_PARTITION || row.count > FIRST_PARTITION + VV_MAX_PARTITION_COLUMNS) {
    return sqlite3_result_error(context, "intervals can be partitioned by at most 4 columns", -1);
  }
  row.gathered = (vv_gathered **)sqlite3_aggregate_context(context, sizeof(vv_gathered *));
  if (!row.gathered || !vv_guard(add_row, &row, &error)) sqlite3_result_error_nomem(context);
}

static void take_interval(sqlite3_context *context, int count, sqlite3_value **values) {
  take_row(context, (step){NULL, count, values, false});
}

static void take_sample(sqlite3_context *context, int count, sqlite3_value **values) {
  take_row(context, (step){NULL, count, values, true});
}

static void free_gathered(void *pointer) {
  vv_gathered *self = pointer;
  vv_vec_free(&self->ids);
  vv_vec_free(&self->ts);
  vv_vec_free(&self->durs);
  vv_vec_free(&self->values);
  vv_vec_free(&self->partitions);
  vv_strings_free(&self->keys);
  vv_groups_free(&self->groups);
  vv_vec_free(&self->key);
  free(self);
}

static int by_time(const void *left, const void *right, void *times) {
  uint32_t a = vv_load32(left), b = vv_load32(right);
  const int64_t *ts = times;
  return ts[a] != ts[b] ? VV_COMPARE(ts[a], ts[b]) : VV_COMPARE(a, b);
}

static bool group_rows(void *context, __attribute__((unused)) vv_error *error) {
  vv_gathered *self = context;
  vv_groups_build(&self->groups, self->partitions.items, self->partitions.count, self->keys.count);
  for (vv_string key = 1; key < self->keys.count; key++) {
    vv_rows rows = vv_group(&self->groups, key);
    uint32_t at = 1;
    while (at < rows.count && self->ts.items[rows.items[at - 1]] <= self->ts.items[rows.items[at]])
      at++;
    if (at < rows.count)
      qsort_r((void *)rows.items, rows.count, sizeof *rows.items, by_time, self->ts.items);
  }
  return true;
}

static void finish(sqlite3_context *context) {
  vv_gathered **gathered = (vv_gathered **)sqlite3_aggregate_context(context, 0);
  vv_error error;
  if (!gathered || !*gathered) return;
  if (vv_guard(group_rows, *gathered, &error)) {
    return sqlite3_result_pointer(context, *gathered, POINTER_TYPE, free_gathered);
  }
  free_gathered(*gathered);
  sqlite3_result_error_nomem(context);
}

const vv_gathered *vv_gathered_in(sqlite3_value *value) {
  return sqlite3_value_pointer(value, POINTER_TYPE);
}

bool vv_gathering_register(sqlite3 *db) {
  int flags = VV_PURE_FUNCTION;
  return !sqlite3_create_function(db, "_intervals", -1, flags, NULL, NULL, take_interval, finish) &&
         !sqlite3_create_function(db, "_samples", -1, flags, NULL, NULL, take_sample, finish);
}
