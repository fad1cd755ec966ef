// Track Event's tracks, as the file describes them. They hold for the whole trace, wherever in the
// file they stand.
#pragma once

#include "model/tables.h"

typedef enum { VV_PLAIN_TRACK, VV_THREAD_TRACK, VV_PROCESS_TRACK } vv_descriptor_kind;

typedef struct {
  uint64_t uuid;
  int64_t pid, tid;
  int64_t start_ts;  // of a process, or 0
  int64_t unit_multiplier;
  uint32_t parent;       // the index of another descriptor, or VV_NONE
  uint32_t trusted_pid;  // of the writer as the recorder saw it, or 0
  vv_string name, unit;
  vv_string merge_key;  // siblings with one key share a track; 0 means by name
  vv_arg_set source_args;
  vv_descriptor_kind kind;
  bool described;  // as opposed to only mentioned
  bool is_counter, is_incremental;
  uint8_t counter_type;  // if it is one of a thread's own clocks
  bool apart_from_siblings, apart_from_atrace;
  bool is_main_thread;  // whatever its tid
} vv_descriptor;

typedef struct {
  VV_VEC(vv_descriptor) list;
  vv_map by_uuid;
} vv_descriptors;

// Adds an undescribed one for a new uuid.
VV_INLINE uint32_t vv_descriptor_index(vv_descriptors *descriptors, uint64_t uuid) {
  uint32_t index = vv_map_get(&descriptors->by_uuid, uuid);
  if (VV_LIKELY(index != VV_NONE)) return index;
  index = (uint32_t)descriptors->list.count;
  vv_vec_push(&descriptors->list, (vv_descriptor){.uuid = uuid, .parent = VV_NONE});
  vv_map_put(&descriptors->by_uuid, uuid, index);
  return index;
}
