#include "model/args.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/memory.h"

// There are twice `set_capacity` slots.
struct vv_arg_slot {
  uint32_t hash;
  vv_arg_set set;
};

static void grow_sets(vv_args *args) {
  uint32_t capacity = args->set_capacity ? args->set_capacity * 2 : 256;
  if (capacity > 1u << 30) vv_out_of_memory();
  args->ends = vv_pages_resize(args->ends, capacity, sizeof *args->ends);
  struct vv_arg_slot *slots = vv_pages_alloc(capacity * 2, sizeof *slots);
  uint32_t mask = capacity * 2 - 1;
  for (uint32_t i = 0; i < args->set_capacity * 2; i++) {
    if (!args->slots[i].set) continue;
    uint32_t at = args->slots[i].hash & mask;
    while (slots[at].set) at = (at + 1) & mask;
    slots[at] = args->slots[i];
  }
  vv_pages_free(args->slots);
  args->slots = slots;
  args->set_capacity = capacity;
  args->set_count = VV_MAX(args->set_count, 1);
}

// Room for a set that is being built, just past the last row.
static vv_arg *spare_rows(vv_args *args, size_t count) {
  size_t needed = args->row_count + count;
  if (needed > args->row_capacity) {
    if (needed > INT32_MAX) vv_out_of_memory();
    args->rows = vv_pages_resize(args->rows, needed * 2, sizeof *args->rows);
    args->row_capacity = (uint32_t)(needed * 2);
  }
  return args->rows + args->row_count;
}

// A repeated key keeps its first place and takes its last value.
static size_t drop_repeated_keys(vv_arg *list, size_t count) {
  enum { SEARCH_LIMIT = 32 };
  vv_map places = {0};
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    size_t place = 0;
    if (count <= SEARCH_LIMIT) {
      while (place < kept && list[place].key != list[i].key) place++;
    } else {
      uint32_t *known = vv_map_at(&places, list[i].key);
      if (*known == VV_NONE) *known = (uint32_t)kept;
      place = *known;
    }
    list[place] = list[i];
    kept += place == kept;
  }
  if (places.slots) vv_map_free(&places);
  return kept;
}

vv_arg_set vv_args_append(vv_args *args, const vv_arg *list, size_t count) {
  if (args->set_count == args->set_capacity) grow_sets(args);
  memmove(spare_rows(args, count), list, count * sizeof *list);
  args->row_count += (uint32_t)count;
  args->ends[args->set_count] = args->row_count;
  return args->set_count++;
}

vv_arg_set vv_args_intern(vv_args *args, vv_arg *list, size_t count) {
  if (!count) return 0;
  count = drop_repeated_keys(list, count);
  if (args->set_count == args->set_capacity) grow_sets(args);

  size_t size = count * sizeof *list;
  uint32_t hash = (uint32_t)vv_hash_bytes(list, size);
  uint32_t mask = args->set_capacity * 2 - 1;
  uint32_t at = hash & mask;
  for (; args->slots[at].set; at = (at + 1) & mask) {
    vv_arg_set set = args->slots[at].set;
    if (args->slots[at].hash == hash && args->ends[set] - args->ends[set - 1] == count &&
        !memcmp((const void *)(args->rows + args->ends[set - 1]), (const void *)list, size)) {
      return set;
    }
  }
  vv_arg_set set = vv_args_append(args, list, count);
  args->slots[at] = (struct vv_arg_slot){hash, set};
  return set;
}

vv_arg_set vv_args_merge(vv_args *args, vv_arg_set older, vv_arg_set newer) {
  if (!older || older == newer) return newer;
  if (!newer) return older;
  size_t older_count = args->ends[older] - args->ends[older - 1];
  size_t newer_count = args->ends[newer] - args->ends[newer - 1];
  vv_arg *both = spare_rows(args, older_count + newer_count);
  memcpy(both, args->rows + args->ends[older - 1], older_count * sizeof *both);
  memcpy(both + older_count, args->rows + args->ends[newer - 1], newer_count * sizeof *both);
  return vv_args_intern(args, both, older_count + newer_count);
}

void vv_args_free(vv_args *args) {
  vv_pages_free(args->rows);
  vv_pages_free(args->ends);
  vv_pages_free(args->slots);
  *args = (vv_args){0};
}
