#include "base/map.h"

#include "base/memory.h"

static void grow(vv_map *map) {
  vv_map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 8};
  grown.slots = vv_pages_alloc(grown.capacity, sizeof *grown.slots);
  for (size_t i = 0; i < map->capacity; i++) {
    if (map->slots[i].used) *vv_map_probe(&grown, map->slots[i].key) = map->slots[i];
  }
  vv_pages_free(map->slots);
  *map = grown;
}

uint32_t *vv_map_at(vv_map *map, uint64_t key) {
  if (map->count * 2 >= map->capacity) grow(map);
  vv_map_slot *slot = vv_map_probe(map, key);
  if (!slot->used) {
    *slot = (vv_map_slot){.key = key, .value = VV_NONE, .used = true};
    map->count++;
  }
  return &slot->value;
}

uint32_t vv_map_take(vv_map *map, uint64_t key) {
  if (!map->count) return VV_NONE;
  vv_map_slot *found = vv_map_probe(map, key);
  if (!found->used) return VV_NONE;
  uint32_t value = found->value;

  // Later members of the run move back over the hole, so that no tombstone is needed.
  size_t mask = map->capacity - 1;
  size_t hole = (size_t)(found - map->slots);
  for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
    size_t home = vv_hash_pair(map->slots[at].key, 0) & mask;
    if (((at - home) & mask) >= ((at - hole) & mask)) {
      map->slots[hole] = map->slots[at];
      hole = at;
    }
  }
  map->slots[hole].used = false;
  map->count--;
  return value;
}

void vv_map_free(vv_map *map) {
  vv_pages_free(map->slots);
  *map = (vv_map){0};
}
