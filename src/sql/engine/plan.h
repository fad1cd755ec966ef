// Tells SQLite's planner which conditions and which order a table takes over, and at what cost.
#pragma once

#include "sql/engine/filter.h"

enum { VV_MAX_TERMS = 12, VV_MAX_SORT_KEYS = 12 };

// It has no padding, so plans can be compared as bytes.
typedef struct {
  uint64_t used_columns;  // as bits
  uint8_t term_count, key_count;
  bool by_row_number;  // the only term is `id = ?`
  bool backwards;      // by falling row number
  uint8_t unused[4];
  struct {
    uint8_t column, op;
  } terms[VV_MAX_TERMS];
  struct {
    uint8_t column;
    bool descending;
  } keys[VV_MAX_SORT_KEYS];
} vv_plan;

// Fills in all of `request` but idxNum and idxStr. `scratch` is for the caller to free.
vv_plan vv_plan_choose(vv_table *table, sqlite3_index_info *request, vv_filter *scratch);

// For EXPLAIN QUERY PLAN; release it with sqlite3_free.
char *vv_plan_describe(const vv_plan *plan, const vv_table *table);
