#include "base/keyset.h"

static uint32_t *probe(const vv_keyset *set, vv_key key) {
  size_t mask = set->capacity - 1;
  size_t at = vv_hash_pair(vv_hash_pair(key.a, key.b), key.c) & mask;
  for (; set->slots[at]; at = (at + 1) & mask) {
    const vv_key *held = &set->keys.items[set->slots[at] - 1];
    if (held->a == key.a && held->b == key.b && held->c == key.c) break;
  }
  return &set->slots[at];
}

static void grow(vv_keyset *set) {
  size_t capacity = set->capacity ? set->capacity * 2 : 16;
  if (capacity > UINT32_MAX) vv_out_of_memory();
  uint32_t *slots = vv_pages_alloc(capacity, sizeof *slots);
  vv_pages_free(set->slots);
  set->slots = slots;
  set->capacity = capacity;
  for (size_t i = 0; i < set->keys.count; i++) *probe(set, set->keys.items[i]) = (uint32_t)i + 1;
}

uint32_t vv_keyset_add(vv_keyset *set, vv_key key) {
  if (set->keys.count * 2 >= set->capacity) grow(set);
  uint32_t *slot = probe(set, key);
  if (!*slot) {
    vv_vec_push(&set->keys, key);
    *slot = (uint32_t)set->keys.count;
  }
  return *slot - 1;
}

uint32_t vv_keyset_find(const vv_keyset *set, vv_key key) {
  return set->capacity ? *probe(set, key) - 1 : VV_NONE;
}

void vv_keyset_free(vv_keyset *set) {
  vv_vec_free(&set->keys);
  vv_pages_free(set->slots);
  *set = (vv_keyset){0};
}
