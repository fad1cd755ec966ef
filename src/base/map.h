// A hash table from 64-bit keys to 32-bit values. All zeros is an empty map.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/hash.h"

// No row, no id, no value.
#define VV_NONE UINT32_MAX

typedef struct {
  uint64_t key;
  uint32_t value;
  bool used;
} vv_map_slot;

typedef struct {
  vv_map_slot *slots;
  size_t count, capacity;  // the capacity is a power of two
} vv_map;

// The slot that holds the key, or the free one where it belongs. The map must have slots.
VV_INLINE vv_map_slot *vv_map_probe(const vv_map *map, uint64_t key) {
  size_t mask = map->capacity - 1;
  size_t at = vv_hash_pair(key, 0) & mask;
  while (map->slots[at].used && map->slots[at].key != key) at = (at + 1) & mask;
  return &map->slots[at];
}

// The key's value, or VV_NONE.
VV_INLINE uint32_t vv_map_get(const vv_map *map, uint64_t key) {
  if (!map->count) return VV_NONE;
  const vv_map_slot *slot = vv_map_probe(map, key);
  return slot->used ? slot->value : VV_NONE;
}

VV_INLINE void vv_map_prefetch(const vv_map *map, uint64_t key) {
  if (map->count) __builtin_prefetch(&map->slots[vv_hash_pair(key, 0) & (map->capacity - 1)]);
}

// The key's value in place; a new key starts at VV_NONE. Valid until the map next changes.
uint32_t *vv_map_at(vv_map *map, uint64_t key);

static inline void vv_map_put(vv_map *map, uint64_t key, uint32_t value) {
  *vv_map_at(map, key) = value;
}

// Removes the key and returns its value, or VV_NONE.
uint32_t vv_map_take(vv_map *map, uint64_t key);

// Leaves an empty map that can be used again.
void vv_map_free(vv_map *map);
