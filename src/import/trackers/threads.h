// Gives each thread and process a row of its own, however often the kernel reuses their ids.
#pragma once

#include "import/trackers/state.h"

void vv_threads_start(vv_trackers *trackers);
void vv_threads_finish(vv_trackers *trackers);
void vv_threads_free(vv_thread_tracker *tracker);

// These begin a new row, which replaces any earlier holder of the id. The time may be VV_NO_TIME.
uint32_t vv_thread_start(vv_trackers *trackers, int64_t tid, int64_t ts);
uint32_t vv_process_start(vv_trackers *trackers, int64_t pid, int64_t ts);
// Ends the thread, and with a main thread its process.
void vv_thread_end(vv_trackers *trackers, int64_t tid, int64_t ts);
// Says that a new thread shares the process of its parent, which may not be known yet.
void vv_thread_join_parent(vv_trackers *trackers, uint32_t utid, uint32_t parent_utid);

// The living thread with this tid, or VV_NONE.
VV_INLINE uint32_t vv_holder_of(const vv_thread_tracker *tracker, int64_t tid) {
  return (uint64_t)tid < tracker->by_low_tid.count
             ? tracker->by_low_tid.items[tid] - 1
             : vv_map_get(&tracker->by_high_tid, (uint64_t)tid);
}

// These give the living holder of an id, and begin one if there is none.
uint32_t vv_process_of(vv_trackers *trackers, int64_t pid);
uint32_t vv_thread_in_process_slowly(vv_trackers *trackers, int64_t tid, int64_t pid);

VV_INLINE uint32_t vv_thread_of(vv_trackers *trackers, int64_t tid) {
  uint32_t utid = vv_holder_of(&trackers->threads, tid);
  return VV_LIKELY(utid != VV_NONE) ? utid : vv_thread_start(trackers, tid, VV_NO_TIME);
}

VV_INLINE vv_tracked_thread *vv_tracked(vv_trackers *trackers, uint32_t utid) {
  return &trackers->threads.threads.items[utid];
}

VV_INLINE uint32_t vv_thread_in_process(vv_trackers *trackers, int64_t tid, int64_t pid) {
  uint32_t utid = vv_holder_of(&trackers->threads, tid);
  if (VV_LIKELY(utid != VV_NONE && vv_tracked(trackers, utid)->pid == pid)) return utid;
  return vv_thread_in_process_slowly(trackers, tid, pid);
}

// An absent name changes nothing.
VV_INLINE void vv_name_thread(vv_trackers *trackers, uint32_t utid, vv_string name,
                              vv_thread_name_rank rank) {
  vv_tracked_thread *thread = vv_tracked(trackers, utid);
  if (!name || rank < thread->name_rank) return;
  thread->name_rank = (uint8_t)rank;
  trackers->trace->threads.items[utid].name = name;
}
void vv_name_process(vv_trackers *trackers, uint32_t upid, vv_string name,
                     vv_process_name_rank rank);

void vv_replay_listed_process(vv_trackers *trackers, const vv_listed_process *listed);
void vv_replay_listed_thread(vv_trackers *trackers, const vv_listed_thread *listed);
