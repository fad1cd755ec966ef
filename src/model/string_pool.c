#include "model/string_pool.h"

#include "base/memory.h"

// Arguments keep a string's number in 28 bits.
enum { MAX_STRINGS = 1 << 28 };

// There are twice `capacity` slots.
struct vv_string_slot {
  uint32_t hash;
  vv_string string;
};

static struct vv_string_slot *probe(const vv_strings *strings, vv_text text, uint32_t hash) {
  uint32_t mask = strings->capacity * 2 - 1;
  for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
    struct vv_string_slot *slot = &strings->slots[at];
    if (!slot->string) return slot;
    if (slot->hash == hash && vv_text_equal(vv_strings_text(strings, slot->string), text)) {
      return slot;
    }
  }
}

static void grow(vv_strings *strings) {
  uint32_t capacity = strings->capacity ? strings->capacity * 2 : 1024;
  if (capacity > MAX_STRINGS) vv_out_of_memory();
  strings->texts = vv_pages_resize(strings->texts, capacity, sizeof *strings->texts);
  struct vv_string_slot *slots = vv_pages_alloc(capacity * 2, sizeof *slots);
  uint32_t mask = capacity * 2 - 1;
  for (uint32_t i = 0; i < strings->capacity * 2; i++) {
    if (!strings->slots[i].string) continue;
    uint32_t at = strings->slots[i].hash & mask;
    while (slots[at].string) at = (at + 1) & mask;
    slots[at] = strings->slots[i];
  }
  vv_pages_free(strings->slots);
  strings->slots = slots;
  strings->capacity = capacity;
  strings->count = VV_MAX(strings->count, 1);
}

vv_string vv_strings_intern_hashed(vv_strings *strings, vv_text text, uint64_t hash) {
  if (strings->count == strings->capacity) grow(strings);
  struct vv_string_slot *slot = probe(strings, text, (uint32_t)hash);
  if (slot->string) return slot->string;

  if (text.size > INT32_MAX) vv_out_of_memory();
  uint32_t size = (uint32_t)text.size;
  char *stored = vv_arena_alloc(&strings->bytes, sizeof size + size + 1);
  memcpy(stored, &size, sizeof size);
  memcpy(stored + sizeof size, text.data, size);
  strings->texts[strings->count] = stored + sizeof size;
  *slot = (struct vv_string_slot){(uint32_t)hash, strings->count++};
  return slot->string;
}

void vv_strings_prefetch(const vv_strings *strings, uint64_t hash) {
  if (strings->slots) __builtin_prefetch(&strings->slots[hash & (strings->capacity * 2 - 1)]);
}

vv_string vv_strings_intern(vv_strings *strings, vv_text text) {
  if (!text.data) return 0;
  return vv_strings_intern_hashed(strings, text, vv_hash_bytes(text.data, text.size));
}

vv_string vv_strings_find(const vv_strings *strings, vv_text text) {
  if (!text.data || !strings->capacity) return 0;
  return probe(strings, text, (uint32_t)vv_hash_bytes(text.data, text.size))->string;
}

void vv_strings_free(vv_strings *strings) {
  vv_pages_free(strings->texts);
  vv_pages_free(strings->slots);
  vv_arena_free(&strings->bytes);
  *strings = (vv_strings){0};
}
