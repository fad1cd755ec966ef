#include "import/proto/clocks.h"

#include "wire/fields/packet.h"

enum { MAX_STEPS = 8 };

typedef struct {
  int64_t from_ns, offset;
} correspondence;

struct vv_clock_link {
  uint32_t to, next;  // the next link from the same clock
  VV_VEC(correspondence) history;
};

uint32_t vv_clock_index(vv_clocks *clocks, uint32_t id, uint32_t sequence_id) {
  bool is_of_sequence = id >= VV_CLOCK_FIRST_OF_SEQUENCE && id <= VV_CLOCK_LAST_OF_SEQUENCE;
  uint32_t index = vv_keyset_add(&clocks->keys, (vv_key){id, is_of_sequence ? sequence_id : 0, 0});
  if (index == clocks->clocks.count) {
    vv_vec_push(&clocks->clocks, (vv_clock){.unit_ns = 1,
                                            .is_of_sequence = is_of_sequence,
                                            .first_link = VV_NONE,
                                            .route = VV_NONE});
  }
  return index;
}

void vv_clocks_choose(vv_clocks *clocks, uint32_t id) {
  if (!clocks->trace_clock_id) clocks->trace_clock_id = id;
}

static uint32_t trace_clock(const vv_clocks *clocks) {
  uint32_t id = clocks->trace_clock_id ? clocks->trace_clock_id : VV_CLOCK_BOOTTIME;
  return vv_keyset_find(&clocks->keys, (vv_key){id, 0, 0});
}

static void relate(vv_clocks *clocks, uint32_t from, uint32_t to) {
  vv_clock *source = &clocks->clocks.items[from];
  uint32_t index = vv_keyset_add(&clocks->link_keys, (vv_key){from, to, 0});
  if (index == clocks->links.count) {
    vv_vec_push(&clocks->links, (struct vv_clock_link){.to = to, .next = source->first_link});
    source->first_link = index;
    clocks->link_changes++;
  }
  // A clock that has stepped back makes the snapshots from its lost future void.
  struct vv_clock_link *link = &clocks->links.items[index];
  while (link->history.count && vv_vec_last(&link->history)->from_ns >= source->last_ns)
    link->history.count--;
  uint64_t offset = (uint64_t)clocks->clocks.items[to].last_ns - (uint64_t)source->last_ns;
  vv_vec_push(&link->history, (correspondence){source->last_ns, (int64_t)offset});
}

bool vv_clocks_add_snapshot(vv_clocks *clocks, const vv_clock_reading *readings, size_t count) {
  for (const vv_clock_reading *reading = readings; reading < readings + count; reading++) {
    const vv_clock *clock = &clocks->clocks.items[reading->clock];
    bool has_changed =
        clock->unit_ns != reading->unit_ns || clock->is_incremental != reading->is_incremental;
    if (!clock->is_of_sequence && (reading->is_incremental || (clock->is_described && has_changed)))
      return false;
  }
  for (const vv_clock_reading *reading = readings; reading < readings + count; reading++) {
    vv_clock *clock = &clocks->clocks.items[reading->clock];
    clock->unit_ns = reading->unit_ns;
    clock->is_incremental = reading->is_incremental;
    clock->is_described = true;
    clock->last_ns = (int64_t)(reading->value * (uint64_t)reading->unit_ns);
  }
  for (size_t from = 0; from < count; from++) {
    for (size_t to = 0; to < count; to++) {
      if (readings[from].clock != readings[to].clock)
        relate(clocks, readings[from].clock, readings[to].clock);
    }
  }
  clocks->snapshot_count++;
  return true;
}

// Spreads out from the trace's clock, and gives each clock that it reaches the link back.
static void find_routes(vv_clocks *clocks, uint32_t target) {
  vv_clock *all = clocks->clocks.items;
  all[target].route_version = clocks->link_changes;
  clocks->queue.count = 0;
  vv_vec_push(&clocks->queue, target);
  for (size_t next = 0; next < clocks->queue.count; next++) {
    uint32_t near = clocks->queue.items[next];
    for (uint32_t link = all[near].first_link; link != VV_NONE;
         link = clocks->links.items[link].next) {
      uint32_t far = clocks->links.items[link].to;
      if (all[far].route_version == clocks->link_changes) continue;
      all[far].route_version = clocks->link_changes;
      all[far].route = vv_keyset_find(&clocks->link_keys, (vv_key){far, near, 0});
      vv_vec_push(&clocks->queue, far);
    }
  }
}

// Most clocks are related to the trace's directly or through one other, and need no search.
static uint32_t route_of(vv_clocks *clocks, uint32_t index, uint32_t target) {
  uint32_t direct = vv_keyset_find(&clocks->link_keys, (vv_key){index, target, 0});
  if (direct != VV_NONE) return direct;
  const vv_clock *clock = &clocks->clocks.items[index];
  for (uint32_t link = clock->first_link; clock->is_of_sequence && link != VV_NONE;
       link = clocks->links.items[link].next) {
    if (vv_keyset_find(&clocks->link_keys, (vv_key){clocks->links.items[link].to, target, 0}) !=
        VV_NONE)
      return link;
  }
  if (clocks->clocks.items[target].route_version != clocks->link_changes)
    find_routes(clocks, target);
  return clock->route;
}

static int64_t saturating_difference(int64_t a, int64_t b) {
  int64_t difference;
  return __builtin_sub_overflow(a, b, &difference) ? (b < 0 ? INT64_MAX : INT64_MIN) : difference;
}

// Adds one link's offset to the clock's, and narrows the readings for which the sum holds.
static void follow(vv_clock *clock, const struct vv_clock_link *link, int64_t ns) {
  const correspondence *history = link->history.items;
  int64_t here = (int64_t)((uint64_t)ns + (uint64_t)clock->offset);
  size_t low = 0, high = link->history.count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(history[middle].from_ns <= here ? &low : &high) = middle;
  }
  if (low)
    clock->from_ns =
        VV_MAX(clock->from_ns, saturating_difference(history[low].from_ns, clock->offset));
  if (high < link->history.count) {
    clock->until_ns =
        VV_MIN(clock->until_ns, saturating_difference(history[high].from_ns, clock->offset));
  }
  clock->offset = (int64_t)((uint64_t)clock->offset + (uint64_t)history[low].offset);
}

bool vv_clock_find_offset(vv_clocks *clocks, uint32_t index, int64_t ns) {
  uint32_t target = trace_clock(clocks);
  vv_clock *clock = &clocks->clocks.items[index];
  clock->offset = 0;
  clock->from_ns = INT64_MIN;
  clock->until_ns = INT64_MAX;
  for (uint32_t at = index, steps = 0; at != target; steps++) {
    uint32_t route =
        target == VV_NONE || steps == MAX_STEPS ? VV_NONE : route_of(clocks, at, target);
    if (route == VV_NONE) {
      clock->until_ns = INT64_MIN;
      return false;
    }
    follow(clock, &clocks->links.items[route], ns);
    at = clocks->links.items[route].to;
  }
  vv_clocks_choose(clocks, VV_CLOCK_BOOTTIME);
  clock->offset_version = clocks->snapshot_count;
  return true;
}

bool vv_clock_convert_late(vv_clocks *clocks, uint32_t index, int64_t *ns) {
  // With nothing timed by any other clock, the first system clock to be used is the trace's.
  const vv_key *key = &clocks->keys.keys.items[index];
  if (key->a < VV_CLOCK_FIRST_OF_SEQUENCE && !vv_clock_convert(clocks, index, &(int64_t){*ns})) {
    vv_clocks_choose(clocks, (uint32_t)key->a);
  }
  return vv_clock_convert(clocks, index, ns);
}

void vv_clocks_free(vv_clocks *clocks) {
  vv_keyset_free(&clocks->keys);
  vv_vec_free(&clocks->clocks);
  vv_keyset_free(&clocks->link_keys);
  VV_EACH (link, &clocks->links) vv_vec_free(&link->history);
  vv_vec_free(&clocks->links);
  vv_vec_free(&clocks->queue);
}
