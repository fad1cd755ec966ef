#include "sql/engine/distinct.h"

enum { FIRST_CAPACITY = 64 };

// The hash is never 0, which marks a free slot.
struct vv_distinct_slot {
  uint32_t hash, row;
};

void vv_distinct_start(vv_distinct *seen, const vv_column *const *columns, size_t count) {
  for (size_t i = 0; i < count; i++) vv_vec_push(&seen->columns, columns[i]);
  if (count == 1 && columns[0]->type == VV_SQL_TEXT) {
    seen->strings = vv_pages_alloc(columns[0]->trace->strings.count / 8 + 1, 1);
  }
}

static bool add_string(vv_distinct *seen, uint32_t row) {
  int64_t key;
  if (!vv_column_read(seen->columns.items[0], row, &key)) key = 0;
  uint8_t *byte = &seen->strings[key / 8], bit = 1 << key % 8;
  if (*byte & bit) return false;
  *byte |= bit;
  return true;
}

static uint32_t hash_of(const vv_distinct *seen, uint32_t row) {
  uint64_t hash = 0;
  VV_EACH (column, &seen->columns) {
    int64_t key;
    hash = vv_hash_pair(vv_column_read(*column, row, &key) ? key : VV_NO_TIME, hash);
  }
  return (uint32_t)hash ?: 1;
}

static bool are_same(const vv_distinct *seen, uint32_t row, uint32_t other_row) {
  VV_EACH (column, &seen->columns) {
    int64_t key = 0, other_key = 0;
    bool is_present = vv_column_read(*column, row, &key);
    if (is_present != vv_column_read(*column, other_row, &other_key)) return false;
    if (is_present && key != other_key) return false;
  }
  return true;
}

static void grow(vv_distinct *seen) {
  size_t capacity = VV_MAX(2 * seen->capacity, FIRST_CAPACITY);
  struct vv_distinct_slot *slots = vv_pages_alloc(capacity, sizeof *slots);
  for (size_t i = 0; i < seen->capacity; i++) {
    if (!seen->slots[i].hash) continue;
    size_t at = seen->slots[i].hash & (capacity - 1);
    while (slots[at].hash) at = (at + 1) & (capacity - 1);
    slots[at] = seen->slots[i];
  }
  vv_pages_free(seen->slots);
  seen->slots = slots;
  seen->capacity = capacity;
}

bool vv_distinct_add(vv_distinct *seen, uint32_t row) {
  if (seen->strings) return add_string(seen, row);
  if (2 * seen->count >= seen->capacity) grow(seen);
  uint32_t hash = hash_of(seen, row);
  size_t mask = seen->capacity - 1, at = hash & mask;
  for (; seen->slots[at].hash; at = (at + 1) & mask) {
    if (seen->slots[at].hash == hash && are_same(seen, row, seen->slots[at].row)) return false;
  }
  seen->slots[at] = (struct vv_distinct_slot){hash, row};
  seen->count++;
  return true;
}

void vv_distinct_free(vv_distinct *seen) {
  vv_vec_free(&seen->columns);
  vv_pages_free(seen->strings);
  vv_pages_free(seen->slots);
  *seen = (vv_distinct){0};
}
