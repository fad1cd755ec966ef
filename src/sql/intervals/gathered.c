#include "sql/intervals/gathered.h"

// A key has one of these for each column. Text and bytes follow it.
typedef struct {
  int64_t type;
  int64_t bits;  // of a number, or the size
} packed_value;

static void pack(vv_buffer *key, vv_value value) {
  bool has_bytes = value.type >= VV_VALUE_TEXT;
  packed_value packed = {value.type, has_bytes ? (int64_t)value.size : value.integer};
  vv_buffer_append(key, (vv_text){(const char *)&packed, sizeof packed});
  if (has_bytes) vv_buffer_append(key, (vv_text){value.data, value.size});
}

static vv_value unpack(vv_text *key) {
  packed_value packed;
  memcpy(&packed, key->data, sizeof packed);
  vv_value value = {.type = (vv_value_type)packed.type, .integer = packed.bits};
  if (value.type >= VV_VALUE_TEXT) {
    value.data = key->data + sizeof packed;
    value.size = (size_t)packed.bits;
  }
  *key = vv_text_skip(*key, sizeof packed + value.size);
  return value;
}

vv_value vv_partition_value(vv_text key, unsigned column) {
  while (key.size) {
    vv_value value = unpack(&key);
    if (!column--) return value;
  }
  return (vv_value){.type = VV_VALUE_NULL};
}

static void grow(vv_gathered *self) {
  size_t capacity = vv_scratch_capacity(self->capacity);
  if (capacity >= VV_NONE) vv_out_of_memory();
  self->ids = vv_pages_resize(self->ids, capacity, sizeof *self->ids);
  self->ts = vv_pages_resize(self->ts, capacity, sizeof *self->ts);
  self->durs = vv_pages_resize(self->durs, capacity, sizeof *self->durs);
  self->partitions = vv_pages_resize(self->partitions, capacity, sizeof *self->partitions);
  self->capacity = capacity;
}

void vv_gathered_add(vv_gathered *self, const vv_gathered_row *row) {
  if (self->count == self->capacity) grow(self);
  self->key.count = 0;
  for (unsigned i = 0; i < row->partition_width; i++) pack(&self->key, row->partition[i]);
  vv_string partition = vv_strings_intern(&self->keys, vv_buffer_text(&self->key));
  int64_t value;
  vv_recent_partition *recent = vv_recent_partition_of(self, row, &value);
  if (recent) *recent = (vv_recent_partition){value, partition};
  vv_gathered_store(self, row, partition);
}

static int by_time(const void *left, const void *right, void *times) {
  uint32_t a = vv_load32(left), b = vv_load32(right);
  const int64_t *ts = times;
  return ts[a] != ts[b] ? VV_COMPARE(ts[a], ts[b]) : VV_COMPARE(a, b);
}

void vv_gathered_group(vv_gathered *self) {
  sqlite3_randomness(sizeof self->serial, &self->serial);
  vv_groups_build(&self->groups, self->partitions, self->count, self->keys.count);
  for (vv_string key = 1; key < self->keys.count; key++) {
    vv_rows rows = vv_group(&self->groups, key);
    uint32_t at = 1;
    while (at < rows.count && self->ts[rows.items[at - 1]] <= self->ts[rows.items[at]]) at++;
    if (at >= rows.count) continue;
    qsort_r((void *)rows.items, rows.count, sizeof *rows.items, by_time, self->ts);
  }
}

void vv_gathered_free(void *gathered) {
  vv_gathered *self = gathered;
  if (!self) return;
  vv_pages_free(self->ids);
  vv_pages_free(self->ts);
  vv_pages_free(self->durs);
  vv_pages_free(self->partitions);
  vv_strings_free(&self->keys);
  vv_groups_free(&self->groups);
  vv_vec_free(&self->key);
  free(self);
}
