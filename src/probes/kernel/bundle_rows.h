// Adds scheduling to a bundle's arrays. Nearly all of the kernel's events pass through here.
#pragma once

#include "probes/kernel/bundle.h"

// The rare cases.
void vv_bundler_start_next(vv_bundler *bundler);
void vv_bundler_add_comm(vv_bundler *bundler, struct vv_comm_slot *slot, vv_kernel_task task);
void vv_bundle_whole_switch(vv_bundler *bundler, uint64_t ts, vv_kernel_task prev,
                            uint64_t prev_state, vv_kernel_task next);
// False if it cannot be done.
bool vv_bundler_infer_switch(vv_bundler *bundler, uint64_t now, vv_kernel_task running);

VV_INLINE uint32_t vv_bundler_comm_index(vv_bundler *bundler, const vv_kernel_task *task) {
  struct vv_comm_slot *slot = &bundler->comm_slots[task->tid % VV_BUNDLE_COMM_SLOTS];
  if (VV_UNLIKELY(slot->tid != task->tid || slot->generation != bundler->generation ||
                  memcmp(slot->comm, task->comm, VV_COMM_SIZE) != 0)) {
    vv_bundler_add_comm(bundler, slot, *task);
  }
  return slot->index;
}

VV_INLINE void vv_bundler_add_cell(vv_bundler *bundler, uint32_t field, uint64_t value) {
  uint8_t *at = bundler->ends[field];
  if (VV_LIKELY(value < 0x80)) {
    *at++ = (uint8_t)value;
  } else {
    at = vv_encode_varint(at, value);
  }
  bundler->ends[field] = at;
}

VV_INLINE void vv_bundler_end_row(vv_bundler *bundler, uint64_t ts) {
  bundler->end = ts;
  if (VV_UNLIKELY(++bundler->rows == VV_BUNDLE_ROWS)) vv_bundler_start_next(bundler);
}

VV_INLINE void vv_bundle_switch(vv_bundler *bundler, uint64_t ts, const vv_kernel_task *prev,
                                uint64_t prev_state, const vv_kernel_task *next) {
  vv_bundled_cpu *cpu = bundler->cpu;
  bool follows_on = cpu->knows_thread && (VV_LIKELY(prev->tid == cpu->running) ||
                                          vv_bundler_infer_switch(bundler, ts, *prev));
  cpu->running = next->tid;
  cpu->running_since = ts;
  if (VV_UNLIKELY(!follows_on)) {
    vv_bundle_whole_switch(bundler, ts, *prev, prev_state, *next);
    return;
  }
  vv_bundler_add_cell(bundler, VV_COMPACT_SWITCH_TIMESTAMP, ts - bundler->last_switch);
  vv_bundler_add_cell(bundler, VV_COMPACT_SWITCH_PREV_STATE, prev_state);
  vv_bundler_add_cell(bundler, VV_COMPACT_SWITCH_NEXT_PID, next->tid);
  vv_bundler_add_cell(bundler, VV_COMPACT_SWITCH_NEXT_PRIO, (uint64_t)next->priority);
  vv_bundler_add_cell(bundler, VV_COMPACT_SWITCH_NEXT_COMM_INDEX,
                      vv_bundler_comm_index(bundler, next));
  bundler->last_switch = ts;
  vv_bundler_end_row(bundler, ts);
}

// False if it has to be written as any other event.
VV_INLINE bool vv_bundle_waking(vv_bundler *bundler, uint64_t ts, const vv_kernel_task *woken,
                                uint32_t target_cpu, uint8_t flags) {
  if (VV_UNLIKELY(!bundler->cpu->knows_thread)) {
    vv_process_tree_note(&bundler->processes, woken->tid);
    return false;
  }
  vv_bundler_add_cell(bundler, VV_COMPACT_WAKING_TIMESTAMP, ts - bundler->last_waking);
  vv_bundler_add_cell(bundler, VV_COMPACT_WAKING_PID, woken->tid);
  vv_bundler_add_cell(bundler, VV_COMPACT_WAKING_TARGET_CPU, target_cpu);
  vv_bundler_add_cell(bundler, VV_COMPACT_WAKING_PRIO, (uint64_t)woken->priority);
  vv_bundler_add_cell(bundler, VV_COMPACT_WAKING_COMM_INDEX, vv_bundler_comm_index(bundler, woken));
  vv_bundler_add_cell(bundler, VV_COMPACT_WAKING_COMMON_FLAGS, flags);
  bundler->last_waking = ts;
  vv_bundler_end_row(bundler, ts);
  return true;
}
