// Every distinct string of a trace, stored once and numbered densely. All zeros is an empty pool.
// The numbers differ from one load to the next, so they must never decide an order that users see.
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/text.h"

// 0 is SQL's NULL; the empty string has a number like any other.
typedef uint32_t vv_string;

typedef struct {
  const char **texts;  // by number; each has its 32-bit size before it and a NUL after it
  uint32_t count;      // one more than the highest number, or 0
  uint32_t capacity;
  struct vv_string_slot *slots;
  vv_arena bytes;
} vv_strings;

// An absent text gives 0.
vv_string vv_strings_intern(vv_strings *strings, vv_text text);
// The same, for a caller that already has vv_hash_bytes of the text.
vv_string vv_strings_intern_hashed(vv_strings *strings, vv_text text, uint64_t hash);
// Says that a text with this hash will soon be interned.
void vv_strings_prefetch(const vv_strings *strings, uint64_t hash);
// 0 if the trace has no such string.
vv_string vv_strings_find(const vv_strings *strings, vv_text text);
void vv_strings_free(vv_strings *strings);

VV_INLINE vv_text vv_pooled_text(const char *pooled) {
  return (vv_text){pooled, vv_load32(pooled - sizeof(uint32_t))};
}

// The text never moves. It is absent for 0.
VV_INLINE vv_text vv_strings_text(const vv_strings *strings, vv_string string) {
  return string ? vv_pooled_text(strings->texts[string]) : (vv_text){0};
}
