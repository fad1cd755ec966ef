// The arguments of slices, tracks and flows, in numbered sets. Equal sets share a number.
// All zeros is an empty table.
#pragma once

#include "model/string_pool.h"

// 0 is SQL's NULL: no arguments.
typedef uint32_t vv_arg_set;

typedef enum {
  VV_ARG_INT,
  VV_ARG_UINT,
  VV_ARG_STRING,
  VV_ARG_REAL,
  VV_ARG_POINTER,
  VV_ARG_BOOL,
  VV_ARG_JSON,
  VV_ARG_NULL,
  VV_ARG_WIDE,  // JSON's whole number above INT64_MAX: unsigned, but in SQL a real, as in Perfetto
} vv_arg_type;

// It has no padding, so sets can be hashed and compared as bytes.
typedef struct {
  vv_string key;            // debug.sizes[1]
  vv_string flat_key : 28;  // debug.sizes
  uint32_t type : 4;
  union {
    int64_t integer;  // also an unsigned value, a pointer, a boolean, or a vv_string
    double real;
  };
} vv_arg;

typedef struct {
  vv_arg *rows;
  uint32_t *ends;  // set n is the rows from ends[n - 1] up to ends[n]
  uint32_t row_count, row_capacity;
  uint32_t set_count, set_capacity;  // the count is one more than the highest set, or 0
  struct vv_arg_slot *slots;
} vv_args;

// The set with these arguments, in this order. Of those with one key, the last is kept; the array
// may be rearranged for that.
vv_arg_set vv_args_intern(vv_args *args, vv_arg *list, size_t count);
// The same without the search, for a set that is likely to be new and has no key twice.
vv_arg_set vv_args_append(vv_args *args, const vv_arg *list, size_t count);
// The union of two sets; `newer` wins where both have a key.
vv_arg_set vv_args_merge(vv_args *args, vv_arg_set older, vv_arg_set newer);
void vv_args_free(vv_args *args);

// The set's argument with this key, or NULL.
VV_INLINE const vv_arg *vv_args_find(const vv_args *args, vv_arg_set set, vv_string key) {
  if (!set) return NULL;
  for (uint32_t row = args->ends[set - 1]; row < args->ends[set]; row++) {
    if (args->rows[row].key == key) return &args->rows[row];
  }
  return NULL;
}

// For any type but text.
VV_INLINE double vv_arg_number(const vv_arg *arg) {
  if (arg->type == VV_ARG_REAL) return arg->real;
  bool is_unsigned = arg->type == VV_ARG_UINT || arg->type == VV_ARG_WIDE;
  return is_unsigned ? (double)(uint64_t)arg->integer : (double)arg->integer;
}

VV_INLINE vv_arg vv_arg_of(vv_string key, vv_arg_type type, int64_t value) {
  return (vv_arg){.key = key, .flat_key = key, .type = type, .integer = value};
}
