// Remembers which values some columns have had together. All zeros is ready to start.
#pragma once

#include "sql/engine/table.h"

typedef struct {
  VV_VEC(const vv_column *) columns;
  // A single text column needs only a bit for each string.
  uint8_t *strings;
  struct vv_distinct_slot *slots;
  size_t count, capacity;
} vv_distinct;

// None of the columns may be opaque.
void vv_distinct_start(vv_distinct *seen, const vv_column *const *columns, size_t count);
// False if an earlier row had the same values.
bool vv_distinct_add(vv_distinct *seen, uint32_t row);
void vv_distinct_free(vv_distinct *seen);
