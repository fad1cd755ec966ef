// Folds the rows of a statement into groups, in a hash table.
#pragma once

#include "base/buffer.h"
#include "sql/runs.h"

enum { VV_MAX_PARTIAL_COLUMNS = 40 };

typedef enum {
  VV_FOLD_KEY,
  VV_FOLD_FIRST,  // the value in the first row
  VV_FOLD_COUNT,
  VV_FOLD_SUM,
  VV_FOLD_TOTAL,
  VV_FOLD_MIN,
  VV_FOLD_MAX,
} vv_fold;

// Set the first three members, and leave the rest zero.
typedef struct {
  vv_runs source;
  const vv_fold *folds;  // for each column of that
  size_t width;
  size_t row_count, group_count, memory;  // so far
  vv_strings keys;                        // numbers the groups, from 1
  vv_string empty_key;
  vv_buffer key;
  vv_arena bytes;
  VV_VEC(struct vv_folded) cells;
} vv_folder;

// Folds the source's current row, and any that it can take with it. False if a sum overflows.
bool vv_folder_add(vv_folder *self);
// After the last row, and before the results are read.
void vv_folder_finish(vv_folder *self);
void vv_folder_result(const vv_folder *self, size_t group, unsigned column,
                      sqlite3_context *result);
// Drops all groups.
void vv_folder_empty(vv_folder *self);
void vv_folder_free(vv_folder *self);
