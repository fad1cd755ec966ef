// The common window functions, worked out on columns.
#pragma once

#include "sql/engine/plan.h"

typedef enum {
  VV_WINDOW_ROW_NUMBER,
  VV_WINDOW_RANK,
  VV_WINDOW_DENSE_RANK,
  VV_WINDOW_NEIGHBOUR,      // lead and lag
  VV_WINDOW_HAS_NEIGHBOUR,  // whether those find a row
  VV_WINDOW_FIRST_VALUE,
  VV_WINDOW_LAST_VALUE,
  VV_WINDOW_MIN,
  VV_WINDOW_MAX,
  VV_WINDOW_COUNT,
  VV_WINDOW_SUM,
  VV_WINDOW_TOTAL,
  VV_WINDOW_AVG,
} vv_window_function;

// The keys of PARTITION BY, and then those of ORDER BY. It has no padding.
typedef struct {
  uint16_t key_count, partition_count;
  struct {
    uint16_t column, descending;
  } keys[VV_MAX_SORT_KEYS];
} vv_window;

// Every frame begins with its partition.
typedef enum { VV_FRAME_TO_PEERS, VV_FRAME_TO_ROW, VV_FRAME_TO_END } vv_frame;

typedef struct {
  vv_window_function function;
  uint32_t argument;  // a column, or VV_NONE
  int32_t offset;     // of a neighbour
  vv_window window;
  vv_frame frame;
} vv_window_call;

// Takes over `input`, and returns a finished table with its columns and then w0, w1... for the
// calls, in the order of the first call's window. NULL leaves the work to SQLite: a sum overflows
// or is of text, a key has mixed types, or the query was interrupted.
vv_table *vv_compute_windows(vv_table *input, const vv_window_call *calls, size_t count);
