// The lowest and highest key in each run of 16 rows, of 256 rows and so on. With them a scan passes
// over the rows that a bound rules out, in a column that only nearly rises: `ts + dur`, or the `ts`
// of a table that is sorted by thread first.
#pragma once

#include "sql/engine/table.h"

enum { VV_ZONE_BITS = 4, VV_ZONE_SIZE = 1 << VV_ZONE_BITS, VV_MAX_ZONE_LEVELS = 7 };

typedef struct {
  int64_t lowest, highest;
} vv_zone;

typedef struct {
  vv_span rows;          // a whole list: that of the table, or of an index
  uint64_t work;         // rows that scans have visited for want of the zones
  unsigned level_count;  // 0 until they are built
  vv_zone *levels[VV_MAX_ZONE_LEVELS];
} vv_zones;

typedef struct {
  const vv_zones *zones;
  int64_t lowest, highest;
} vv_zone_test;

void vv_zones_build(vv_zones *zones, const vv_column *column);
void vv_zones_free(vv_zones *zones);

// The first place in `rest` whose zone may hold a row that passes all the tests, or its end. The
// tests are along one list, and `rest` begins where a zone does.
uint32_t vv_zones_skip(const vv_zone_test *tests, unsigned count, vv_span rest);
