// Converts the readings of any clock to the trace's, through the snapshots that relate them. Each
// step uses the latest snapshot at or before the reading, or else the first.
#pragma once

#include "base/keyset.h"
#include "model/stats.h"

typedef struct {
  int64_t unit_ns;
  int64_t last_ns;  // of an incremental clock
  bool is_incremental, is_described, is_of_sequence;
  uint32_t first_link;  // to another clock, or VV_NONE
  uint32_t route;       // the link to follow toward the trace's clock, or VV_NONE
  uint32_t route_version;
  // The last conversion, and the readings for which it holds.
  int64_t offset, from_ns, until_ns;
  uint32_t offset_version;
} vv_clock;

// All zeros is a set of clocks that has seen no snapshot.
typedef struct {
  vv_keyset keys;
  VV_VEC(vv_clock) clocks;
  vv_keyset link_keys;
  VV_VEC(struct vv_clock_link) links;
  VV_VEC(uint32_t) queue;
  uint32_t trace_clock_id;  // 0 until it is chosen or first used
  uint32_t snapshot_count, link_changes;
} vv_clocks;

typedef struct {
  uint32_t clock;
  uint64_t value;
  int64_t unit_ns;
  bool is_incremental;
} vv_clock_reading;

enum { VV_MAX_READINGS = 32 };

// The index of a clock. The sequence matters only for the ids that belong to one.
uint32_t vv_clock_index(vv_clocks *clocks, uint32_t id, uint32_t sequence_id);
// Only the first choice counts, and only before any conversion.
void vv_clocks_choose(vv_clocks *clocks, uint32_t id);
// False, and nothing changes, if it contradicts an earlier one.
bool vv_clocks_add_snapshot(vv_clocks *clocks, const vv_clock_reading *readings, size_t count);

// A reading in nanoseconds. It advances an incremental clock.
VV_INLINE int64_t vv_clock_read(vv_clocks *clocks, uint32_t index, uint64_t value) {
  vv_clock *clock = &clocks->clocks.items[index];
  uint64_t ns = value * (uint64_t)clock->unit_ns;
  if (clock->is_incremental) return clock->last_ns = (int64_t)((uint64_t)clock->last_ns + ns);
  return (int64_t)ns;
}

bool vv_clock_find_offset(vv_clocks *clocks, uint32_t index, int64_t ns);

// False, and `ns` is unchanged, if no snapshots so far lead to the trace's clock.
VV_INLINE bool vv_clock_convert(vv_clocks *clocks, uint32_t index, int64_t *ns) {
  const vv_clock *clock = &clocks->clocks.items[index];
  bool is_cached = clock->offset_version == clocks->snapshot_count && *ns >= clock->from_ns &&
                   *ns < clock->until_ns;
  if (VV_UNLIKELY(!is_cached) && !vv_clock_find_offset(clocks, index, *ns)) return false;
  *ns = (int64_t)((uint64_t)*ns + (uint64_t)clock->offset);
  return true;
}

// The same for a reading that could not be converted when it was met, once all snapshots are in.
bool vv_clock_convert_late(vv_clocks *clocks, uint32_t index, int64_t *ns);

void vv_clocks_free(vv_clocks *clocks);
