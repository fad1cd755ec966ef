// Tells SQLite's planner which conditions and which order a table takes over, and at what cost.
#pragma once

#include "sql/engine/filter.h"

enum { VV_MAX_TERMS = 12, VV_MAX_SORT_KEYS = 12 };

// It has no padding, so plans can be compared as bytes.
typedef struct {
  vv_table *table;
  uint64_t used_columns;  // see vv_column_bit
  uint8_t term_count, key_count;
  bool by_row_number;  // the only term is `id = ?`
  bool backwards;      // its keys rise with the row number and are wanted falling: no sort
  bool has_argument;   // of a table function; its value comes before those of the terms
  uint8_t unused[3];
  struct {
    uint16_t column, op;
  } terms[VV_MAX_TERMS];
  struct {
    uint16_t column, descending;
  } keys[VV_MAX_SORT_KEYS];
} vv_plan;

// As in SQLite's colUsed, the last bit stands for all later columns too.
enum { VV_LAST_COLUMN_BIT = 63 };
VV_INLINE uint64_t vv_column_bit(unsigned column) {
  return UINT64_C(1) << VV_MIN(column, VV_LAST_COLUMN_BIT);
}

// Fills in all of `request` but idxNum and idxStr. `scratch` is for the caller to free. False if
// the argument of a table function is not known at this place in the join.
bool vv_plan_choose(vv_table *table, sqlite3_index_info *request, vv_filter *scratch,
                    vv_plan *plan);

// For EXPLAIN QUERY PLAN; release it with sqlite3_free. Unless the plan finds one row by its
// number, it begins with this word.
#define VV_SCAN_WORD "scan"
char *vv_plan_describe(const vv_plan *plan);

// The operator of a constraint in SQL; NULL for one that no filter supports.
const char *vv_constraint_text(unsigned op);

// The other side of a constraint, or NULL if only the running statement will know it.
static inline sqlite3_value *vv_constraint_literal(sqlite3_index_info *request, int term) {
  sqlite3_value *value = NULL;
#if VV_SQLITE_SHOWS_VALUES
  sqlite3_vtab_rhs_value(request, term, &value);
#else
  (void)request, (void)term;
#endif
  return value;
}
