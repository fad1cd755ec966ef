// Numbers keys of up to three words 0, 1, 2... in the order of first sight, so that the caller can
// keep their values in an array. All zeros is an empty set.
#pragma once

#include "base/map.h"
#include "base/vec.h"

typedef struct {
  uint64_t a, b, c;
} vv_key;

typedef struct {
  VV_VEC(vv_key) keys;  // by number
  uint32_t *slots;      // a key's number plus one
  size_t capacity;
} vv_keyset;

// The key's number; a new key gets the count of keys before the call.
uint32_t vv_keyset_add(vv_keyset *set, vv_key key);
// The key's number, or VV_NONE.
uint32_t vv_keyset_find(const vv_keyset *set, vv_key key);
void vv_keyset_free(vv_keyset *set);

VV_INLINE uint64_t vv_pack(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }
