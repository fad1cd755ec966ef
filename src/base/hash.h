// Hashes for in-memory tables. The values are not stable across versions; never store them.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

VV_INLINE uint64_t vv_load64(const void *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

VV_INLINE uint32_t vv_load32(const void *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

// Folds the two halves of a wide product, so that every input bit reaches every output bit.
VV_INLINE uint64_t vv_hash_pair(uint64_t a, uint64_t b) {
  unsigned __int128 product =
      (unsigned __int128)(a ^ 0x9e3779b97f4a7c15u) * (b ^ 0xd6e8feb86659fd93u);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

VV_INLINE uint64_t vv_hash_bytes(const void *data, size_t size) {
  const uint8_t *bytes = data;
  const uint8_t *end = size ? bytes + size : bytes;
  if (size >= 16) {
    uint64_t hash = size;
    for (; end - bytes > 16; bytes += 16) {
      hash = vv_hash_pair(vv_load64(bytes), vv_load64(bytes + 8) ^ hash);
    }
    return vv_hash_pair(vv_load64(end - 16), vv_load64(end - 8) ^ hash);
  }
  if (size >= 8) return vv_hash_pair(vv_load64(bytes), vv_load64(end - 8) + size);
  if (size >= 4) return vv_hash_pair((uint64_t)vv_load32(bytes) << 32 | vv_load32(end - 4), size);
  return size ? vv_hash_pair(bytes[0] << 16 | bytes[size / 2] << 8 | end[-1], size) : 0;
}
