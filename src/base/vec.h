// A growable array. All zeros is an empty one. Growing moves the items.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define VV_VEC(type)         \
  struct {                   \
    __typeof__(type) *items; \
    size_t count, capacity;  \
  }

#define VV_EACH(item, vec) \
  for (__auto_type(item) = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; (item)++)

// Makes room for `extra` more items.
#define vv_vec_reserve(vec, extra)                                                         \
  (VV_UNLIKELY((vec)->capacity - (vec)->count < (size_t)(extra))                           \
       ? (void)((vec)->items = vv_vec_grown((vec)->items, &(vec)->capacity,                \
                                            (vec)->count + (extra), sizeof *(vec)->items)) \
       : (void)0)

#define vv_vec_push(vec, ...)                          \
  do {                                                 \
    __typeof__(*(vec)->items) pushed_ = (__VA_ARGS__); \
    vv_vec_reserve(vec, 1);                            \
    (vec)->items[(vec)->count++] = pushed_;            \
  } while (0)

// The item at `index`, after adding zeroed items until there is one.
#define vv_vec_ensure(vec, index)                                                             \
  (VV_UNLIKELY((size_t)(index) >= (vec)->count)                                               \
       ? (void)((vec)->items = vv_vec_extended((vec)->items, &(vec)->count, &(vec)->capacity, \
                                               (size_t)(index) + 1, sizeof *(vec)->items))    \
       : (void)0,                                                                             \
   &(vec)->items[index])

#define vv_vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vv_vec_sort(vec, compare) \
  ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

#define vv_vec_free(vec) (free((vec)->items), (void)memset((vec), 0, sizeof *(vec)))

void *vv_vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size);
void *vv_vec_extended(void *items, size_t *count, size_t *capacity, size_t needed,
                      size_t item_size);
