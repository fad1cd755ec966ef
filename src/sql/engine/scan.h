// Carries out a plan: walks the rows that pass its terms, in its order.
#pragma once

#include "sql/engine/plan.h"
#include "sql/engine/prefetch.h"
#include "sql/engine/sort.h"
#include "sql/engine/zones.h"

enum { VV_MAX_ZONE_TESTS = 2 };

// All zeros is ready to start, and a scan can start any number of times.
typedef struct {
  vv_table *table;
  uint32_t row;  // the current one, or VV_NONE at the end
  vv_span rest;  // the candidates after it
  // Those that vv_scan_resume comes back for. A backward scan takes one run of ties at a time, as
  // those keep their order. A large sort begins with the rows on one side of a boundary, as most
  // have a LIMIT.
  vv_span deferred;
  int64_t argument;  // of a table function
  unsigned test_count, zone_test_count;
  vv_filter *tests[VV_MAX_TERMS + 1];  // what a candidate has yet to pass
  vv_prefetcher prefetcher;
  vv_zone_test zone_tests[VV_MAX_ZONE_TESTS];
  vv_row_list list;
  vv_filter filters[VV_MAX_TERMS];
  vv_filter boundary;
  unsigned deferred_test_count;
  vv_plan plan;  // only while rows are deferred
} vv_scan;

// Fails only for a bad argument of a table function.
bool vv_scan_start(vv_scan *scan, const vv_plan *plan, sqlite3_value **values, vv_error *error);
// For a scan that has come to its end, but has deferred rows. Going backwards it allocates nothing.
void vv_scan_resume(vv_scan *scan);
// Removes some of the rows after the current one, and returns them; they may be put in `room`.
// Empty if only deferred ones are left.
vv_span vv_scan_take(vv_scan *scan, uint32_t *room, uint32_t size);
// Releases the memory of sorts, which may be large.
void vv_scan_stop(vv_scan *scan);
void vv_scan_free(vv_scan *scan);

// Allocates nothing.
VV_INLINE void vv_scan_start_at(vv_scan *scan, int64_t row) {
  bool exists = (uint64_t)row < scan->table->row_limit && vv_table_has(scan->table, (uint32_t)row);
  scan->row = exists ? (uint32_t)row : VV_NONE;
  scan->rest = scan->deferred = (vv_span){0};
}

// Passes over candidates that the zones rule out, and tells whether any is left.
VV_INLINE bool vv_scan_has_candidate(const vv_scan *scan, vv_span *rest) {
  if (VV_UNLIKELY(scan->zone_test_count) && rest->begin % VV_ZONE_SIZE == 0) {
    rest->begin = vv_zones_skip(scan->zone_tests, scan->zone_test_count, *rest);
  }
  return rest->begin < rest->end;
}

VV_INLINE bool vv_scan_accepts(vv_scan *scan, uint32_t row) {
  for (unsigned i = 0; i < scan->test_count; i++) {
    if (!vv_filter_accepts(scan->tests[i], row)) return false;
  }
  return true;
}

VV_INLINE void vv_scan_next(vv_scan *scan) {
  vv_span rest = scan->rest;
  uint32_t found = VV_NONE;
  while (found == VV_NONE && vv_scan_has_candidate(scan, &rest)) {
    if (scan->prefetcher.is_on) vv_prefetch(&scan->prefetcher, rest);
    uint32_t row = vv_span_at(rest, rest.begin++);
    if (vv_scan_accepts(scan, row)) found = row;
  }
  scan->rest = rest;
  scan->row = found;
}
