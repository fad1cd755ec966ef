#include "sql/engine/zones.h"

static unsigned shift_of(unsigned level) { return (level + 1) * VV_ZONE_BITS; }

static vv_zone *add_level(vv_zones *zones, unsigned level) {
  size_t count = (zones->rows.end >> shift_of(level)) + 1;
  vv_zone *added = zones->levels[level] =
      vv_pages_resize(zones->levels[level], count, sizeof *added);
  for (size_t i = 0; i < count; i++) added[i] = (vv_zone){INT64_MAX, INT64_MIN};
  return added;
}

VV_INLINE void widen(vv_zone *zone, vv_zone part) {
  zone->lowest = VV_MIN(zone->lowest, part.lowest);
  zone->highest = VV_MAX(zone->highest, part.highest);
}

void vv_zones_build(vv_zones *zones, const vv_column *column) {
  vv_zone *lower = add_level(zones, 0);
  for (uint32_t at = 0; at < zones->rows.end; at++) {
    int64_t key;
    if (vv_column_read(column, vv_span_at(zones->rows, at), &key)) {
      widen(&lower[at >> VV_ZONE_BITS], (vv_zone){key, key});
    }
  }
  unsigned level = 1;
  for (; level < VV_MAX_ZONE_LEVELS && zones->rows.end >> shift_of(level); level++) {
    vv_zone *upper = add_level(zones, level);
    for (uint32_t i = 0; i <= zones->rows.end >> shift_of(level - 1); i++) {
      widen(&upper[i >> VV_ZONE_BITS], lower[i]);
    }
    lower = upper;
  }
  zones->level_count = level;
}

void vv_zones_free(vv_zones *zones) {
  for (unsigned level = 0; level < VV_MAX_ZONE_LEVELS; level++) vv_pages_free(zones->levels[level]);
  free(zones);
}

VV_INLINE bool may_pass(const vv_zone_test *tests, unsigned count, unsigned level, uint64_t at) {
  for (unsigned i = 0; i < count; i++) {
    vv_zone zone = tests[i].zones->levels[level][at >> shift_of(level)];
    if (zone.highest < tests[i].lowest || zone.lowest > tests[i].highest) return false;
  }
  return true;
}

uint32_t vv_zones_skip(const vv_zone_test *tests, unsigned count, vv_span rest) {
  unsigned level = 0, top = tests->zones->level_count - 1;
  for (uint64_t at = rest.begin; at < rest.end;) {
    if (may_pass(tests, count, level, at)) {
      if (!level) return (uint32_t)at;
      level--;
    } else {
      at += UINT64_C(1) << shift_of(level);
      level = VV_MIN(__builtin_ctzll(at) / VV_ZONE_BITS - 1u, top);
    }
  }
  return rest.end;
}
