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

// Leaves the key at the column's text, if it has any. A column that is not there is NULL.
static packed_value unpack(vv_text *key, unsigned column) {
  while (key->size) {
    packed_value packed;
    memcpy(&packed, key->data, sizeof packed);
    *key = vv_text_skip(*key, sizeof packed);
    if (!column--) return packed;
    if (packed.type == SQLITE_TEXT || packed.type == SQLITE_BLOB)
      *key = vv_text_skip(*key, packed.integer);
  }
  return (packed_value){.type = SQLITE_NULL};
}

bool vv_partition_integer(vv_text key, unsigned column, int64_t *integer) {
  packed_value packed = unpack(&key, column);
  *integer = packed.integer;
  return packed.type == SQLITE_INTEGER;
}

void vv_result_partition(sqlite3_context *result, vv_text key, unsigned column) {
  packed_value packed = unpack(&key, column);
  int size = (int)packed.integer;
  if (packed.type == SQLITE_INTEGER) sqlite3_result_int64(result, packed.integer);
  if (packed.type == SQLITE_FLOAT) sqlite3_result_double(result, packed.real);
  if (packed.type == SQLITE_TEXT) sqlite3_result_text(result, key.data, size, SQLITE_TRANSIENT);
  if (packed.type == SQLITE_BLOB) sqlite3_result_blob(result, key.data, size, SQLITE_TRANSIENT);
}

typedef struct {
  vv_gathered **gathered;
  int count;
  sqlite3_value **values;
  bool is_sample;
} step;

// Most rows have the same partition as a recent one, which is then a single integer or none.
static vv_recent_partition *recent_partition(vv_gathered *self, const step *row, int64_t *value) {
  *value = 0;
  if (row->count > FIRST_PARTITION + 1) return NULL;
  if (row->count > FIRST_PARTITION) {
    if (sqlite3_value_type(row->values[FIRST_PARTITION]) != SQLITE_INTEGER) return NULL;
    *value = sqlite3_value_int64(row->values[FIRST_PARTITION]);
  }
  return &self->recent[(uint64_t)*value % VV_LENGTH(self->recent)];
}

// There must be room.
VV_INLINE void store_row(vv_gathered *self, const step *row, vv_string partition) {
  size_t at = self->count++;
  self->ids[at] = sqlite3_value_int64(row->values[ID]);
  self->ts[at] = vv_clamp_time(sqlite3_value_int64(row->values[TS]));
  if (row->is_sample) {
    self->values[at] = sqlite3_value_double(row->values[AMOUNT]);
  } else {
    self->durs[at] = vv_clamp_time(sqlite3_value_int64(row->values[AMOUNT]));
  }
  self->partitions[at] = partition;
}

static void grow(vv_gathered *self) {
  size_t capacity = vv_scratch_capacity(self->capacity);
  if (capacity >= VV_NONE) vv_out_of_memory();
#define RESIZE(column) self->column = vv_pages_resize(self->column, capacity, sizeof *self->column);
  RESIZE(ids) RESIZE(ts) RESIZE(durs) RESIZE(partitions) self->capacity = capacity;
}

static bool add_row(void *context, __attribute__((unused)) vv_error *error) {
  const step *row = context;
  vv_gathered *self = *row->gathered;
  if (!self) {
    self = *row->gathered = vv_alloc(1, sizeof *self);
    sqlite3_randomness(sizeof self->serial, &self->serial);
    self->has_samples = row->is_sample;
  }
  if (self->count == self->capacity) grow(self);
  self->key.count = 0;
  for (int i = FIRST_PARTITION; i < row->count; i++) pack(&self->key, row->values[i]);
  vv_string partition = vv_strings_intern(&self->keys, vv_buffer_text(&self->key));
  int64_t value;
  vv_recent_partition *recent = recent_partition(self, row, &value);
  if (recent) *recent = (vv_recent_partition){value, partition};
  store_row(self, row, partition);
  return true;
}

// False if it would have to allocate.
VV_INLINE bool add_row_quickly(vv_gathered *self, const step *row) {
  int64_t value;
  if (!self || self->count == self->capacity) return false;
  const vv_recent_partition *recent = recent_partition(self, row, &value);
  if (!recent || !recent->partition || recent->value != value) return false;
  store_row(self, row, recent->partition);
  return true;
}

VV_INLINE void take_row(sqlite3_context *context, step row) {
  vv_error error;
  if (row.count < FIRST_PARTITION || row.count > FIRST_PARTITION + VV_MAX_PARTITION_COLUMNS) {
    return sqlite3_result_error(context, "intervals can be partitioned by at most 4 columns", -1);
  }
  row.gathered = (vv_gathered **)sqlite3_aggregate_context(context, sizeof(vv_gathered *));
  if (row.gathered && add_row_quickly(*row.gathered, &row)) return;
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
  vv_pages_free(self->ids);
  vv_pages_free(self->ts);
  vv_pages_free(self->durs);
  vv_pages_free(self->partitions);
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
  vv_groups_build(&self->groups, self->partitions, self->count, self->keys.count);
  for (vv_string key = 1; key < self->keys.count; key++) {
    vv_rows rows = vv_group(&self->groups, key);
    uint32_t at = 1;
    while (at < rows.count && self->ts[rows.items[at - 1]] <= self->ts[rows.items[at]]) at++;
    if (at < rows.count)
      qsort_r((void *)rows.items, rows.count, sizeof *rows.items, by_time, self->ts);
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
