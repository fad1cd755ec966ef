#include "base/vec.h"

void *vv_vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size) {
  size_t doubled = VV_MAX(*capacity * 2, 4);
  size_t grown = VV_MAX(needed, doubled);
  items = vv_realloc(items, grown, item_size);
  *capacity = grown;
  return items;
}

void *vv_vec_extended(void *items, size_t *count, size_t *capacity, size_t needed,
                      size_t item_size) {
  if (needed > *capacity) items = vv_vec_grown(items, capacity, needed, item_size);
  memset((char *)items + *count * item_size, 0, (needed - *count) * item_size);
  *count = needed;
  return items;
}
