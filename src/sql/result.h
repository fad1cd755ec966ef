// How a vv_result holds its rows.
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"
#include "vivace/result.h"

// A set of the kinds of value: bit N stands for the vv_value_type N.
typedef unsigned vv_kinds;
enum {
  VV_HAS_NULL = 1 << VV_VALUE_NULL,
  VV_HAS_INTEGER = 1 << VV_VALUE_INTEGER,
  VV_HAS_REAL = 1 << VV_VALUE_REAL,
  VV_HAS_TEXT = 1 << VV_VALUE_TEXT,
  VV_HAS_BYTES = 1 << VV_VALUE_BYTES,
  VV_HAS_WIDE_INTEGER = VV_HAS_BYTES << 1,  // beyond 2^53, where reals skip whole numbers
};

VV_INLINE bool vv_is_wide(int64_t integer) {
  return integer > INT64_C(1) << 53 || integer < -(INT64_C(1) << 53);
}

typedef union {
  int64_t integer;  // also the place of a text or of bytes in `texts`, and 0 for NULL
  double real;
} vv_result_cell;

typedef struct {
  const char *name;
  vv_kinds kinds;  // with no value but NULL, also the kind that its table declares
  uint8_t *types;  // a vv_value_type for each row
  vv_result_cell *cells;
} vv_result_column;

struct vv_result {
  atomic_size_t users;  // its owner, and each Arrow array
  size_t row_count, row_capacity, column_count;
  VV_VEC(vv_text) texts;  // and blobs, each with a NUL after it; the first is empty
  vv_arena bytes;
  vv_result_column columns[];
};

VV_INLINE vv_text vv_result_text(const vv_result *result, vv_result_cell cell) {
  return result->texts.items[cell.integer];
}

// The Arrow format of a column with those kinds: "n", "l", "g", "U" or "Z".
const char *vv_arrow_format(vv_kinds kinds);
