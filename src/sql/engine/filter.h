// One condition of a WHERE clause, turned into a test of keys.
//
// On a numeric column the test is exact. On a text column the result can depend on the affinity of
// the other side, which SQLite does not tell; so unless that side is text, the test lets through
// every row that might match, and SQLite must check again. So it is with text against a numeric
// column that lacks an affinity.
#pragma once

#include "base/buffer.h"
#include "sql/engine/table.h"

// SQLite 3.38 began to hand over IN lists and to show literals to the planner.
#define VV_SQLITE_SHOWS_VALUES (SQLITE_VERSION_NUMBER >= 3038000)

// Beside SQLite's SQLITE_INDEX_CONSTRAINT_ codes: a whole IN list.
enum { VV_CONSTRAINT_IN = 255 };

typedef enum { VV_FILTER_RANGE, VV_FILTER_SET, VV_FILTER_PATTERN } vv_filter_kind;

// All zeros is ready to be set. Setting it again reuses what it has learnt.
typedef struct {
  vv_filter_kind kind;
  const vv_column *column;
  bool accepts_null;

  int64_t lowest, highest;  // of a range
  bool outside;

  VV_VEC(int64_t) keys;  // of a set: rising and distinct

  vv_buffer pattern;
  bool is_glob;
  VV_VEC(uint8_t) verdicts;  // a vv_tristate by string number
} vv_filter;

bool vv_filter_supports(const vv_column *column, unsigned op);
void vv_filter_set(vv_filter *filter, vv_table *table, unsigned column, unsigned op,
                   sqlite3_value *value);
void vv_filter_free(vv_filter *filter);

bool vv_filter_matches_pattern(vv_filter *filter, vv_string string);

VV_INLINE bool vv_filter_has_key(const vv_filter *filter, int64_t key) {
  const int64_t *first = filter->keys.items;
  for (size_t count = filter->keys.count; count > 1; count -= count / 2) {
    first += first[count / 2] <= key ? count / 2 : 0;
  }
  return *first == key;
}

VV_INLINE bool vv_filter_accepts(vv_filter *filter, uint32_t row) {
  int64_t key;
  if (!vv_column_read(filter->column, row, &key)) return filter->accepts_null;
  if (VV_LIKELY(filter->kind == VV_FILTER_RANGE)) {
    return ((key >= filter->lowest) & (key <= filter->highest)) != filter->outside;
  }
  if (filter->kind == VV_FILTER_SET) return vv_filter_has_key(filter, key);
  uint8_t verdict = filter->verdicts.items[key];
  return verdict ? verdict == VV_YES : vv_filter_matches_pattern(filter, (vv_string)key);
}

// Writes the rows that it accepts to `kept`, which may be where they lie, and returns their count.
uint32_t vv_filter_keep(vv_filter *filter, vv_span rows, uint32_t *kept);

// Whether it accepts just the keys from `lowest` to `highest`.
VV_INLINE bool vv_filter_is_interval(const vv_filter *filter) {
  return filter->kind == VV_FILTER_RANGE && !filter->outside && !filter->accepts_null;
}
