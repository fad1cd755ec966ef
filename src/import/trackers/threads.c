#include "import/trackers/threads.h"

// Android's tids are all below this, and an array finds them faster than a hash table.
enum { LOW_TIDS = 1 << 16 };

static void track_thread(vv_thread_tracker *self) {
  vv_vec_push(&self->threads, (vv_tracked_thread){.pid = VV_NO_PID,
                                                  .track = VV_NONE,
                                                  .next_in_process = VV_NONE,
                                                  .next_sibling = (uint32_t)self->threads.count,
                                                  .descriptor = VV_NONE});
}

static void track_process(vv_thread_tracker *self) {
  vv_vec_push(&self->processes, (vv_tracked_process){.first_thread = VV_NONE,
                                                     .forked_by = VV_NONE,
                                                     .descriptor = VV_NONE,
                                                     .marked_main_thread = VV_NONE});
}

// The utid may be VV_NONE.
static void set_holder(vv_thread_tracker *self, int64_t tid, uint32_t utid) {
  if (tid >= 0 && tid < LOW_TIDS) {
    *vv_vec_ensure(&self->by_low_tid, tid) = utid + 1;
  } else {
    vv_map_put(&self->by_high_tid, (uint64_t)tid, utid);
  }
}

void vv_threads_start(vv_trackers *trackers) {
  vv_thread_tracker *self = &trackers->threads;
  track_thread(self);
  track_process(self);
  if (!trackers->importer->has_idle_task) return;
  vv_tracked(trackers, 0)->pid = 0;
  set_holder(self, 0, 0);
  vv_map_put(&self->by_pid, 0, 0);
  vv_name_thread(trackers, 0, vv_trace_intern(trackers->trace, "swapper"), VV_THREAD_FIXED);
}

uint32_t vv_thread_start(vv_trackers *trackers, int64_t tid, int64_t ts) {
  uint32_t utid = (uint32_t)trackers->trace->threads.count;
  vv_vec_push(&trackers->trace->threads,
              (vv_thread){.tid = tid, .start_ts = ts, .end_ts = VV_NO_TIME, .upid = VV_NONE});
  track_thread(&trackers->threads);
  set_holder(&trackers->threads, tid, utid);
  return utid;
}

// Puts a thread that has no process, and all its siblings, into one.
static void add_to_process(vv_trackers *trackers, uint32_t first_utid, uint32_t upid) {
  vv_thread_tracker *self = &trackers->threads;
  int64_t pid = trackers->trace->processes.items[upid].pid;
  uint32_t utid = first_utid;
  do {
    vv_thread *thread = &trackers->trace->threads.items[utid];
    vv_tracked_thread *tracked = vv_tracked(trackers, utid);
    thread->upid = upid;
    thread->is_main = thread->tid == pid;
    tracked->pid = pid;
    tracked->next_in_process = self->processes.items[upid].first_thread;
    self->processes.items[upid].first_thread = utid;
    uint32_t member = vv_keyset_add(&self->members, (vv_key){upid, (uint64_t)thread->tid, 0});
    *vv_vec_ensure(&self->member_utids, member) = utid;
    utid = tracked->next_sibling;
  } while (utid != first_utid);
}

uint32_t vv_process_of(vv_trackers *trackers, int64_t pid) {
  uint32_t upid = vv_map_get(&trackers->threads.by_pid, (uint64_t)pid);
  if (upid != VV_NONE) return upid;
  upid = (uint32_t)trackers->trace->processes.count;
  vv_vec_push(&trackers->trace->processes, (vv_process){.pid = pid,
                                                        .start_ts = VV_NO_TIME,
                                                        .end_ts = VV_NO_TIME,
                                                        .parent_upid = VV_NONE,
                                                        .uid = VV_NONE});
  track_process(&trackers->threads);
  vv_map_put(&trackers->threads.by_pid, (uint64_t)pid, upid);
  vv_thread_in_process(trackers, pid, pid);
  return upid;
}

uint32_t vv_thread_in_process_slowly(vv_trackers *trackers, int64_t tid, int64_t pid) {
  vv_thread_tracker *self = &trackers->threads;
  uint32_t upid = vv_process_of(trackers, pid);
  uint32_t utid = vv_holder_of(self, tid);
  if (utid == VV_NONE || vv_tracked(trackers, utid)->pid != VV_NO_PID) {
    uint32_t member = vv_keyset_find(&self->members, (vv_key){upid, (uint64_t)tid, 0});
    if (member != VV_NONE && !vv_tracked(trackers, self->member_utids.items[member])->is_dead) {
      set_holder(self, tid, self->member_utids.items[member]);
      return self->member_utids.items[member];
    }
    utid = vv_thread_start(trackers, tid, VV_NO_TIME);
  }
  add_to_process(trackers, utid, upid);
  return utid;
}

void vv_thread_join_parent(vv_trackers *trackers, uint32_t utid, uint32_t parent_utid) {
  uint32_t upid = trackers->trace->threads.items[parent_utid].upid;
  if (upid != VV_NONE) {
    add_to_process(trackers, utid, upid);
    return;
  }
  vv_tracked(trackers, utid)->next_sibling = vv_tracked(trackers, parent_utid)->next_sibling;
  vv_tracked(trackers, parent_utid)->next_sibling = utid;
}

static void retire_thread(vv_trackers *trackers, uint32_t utid) {
  int64_t tid = trackers->trace->threads.items[utid].tid;
  vv_tracked(trackers, utid)->is_dead = true;
  if (vv_holder_of(&trackers->threads, tid) == utid) set_holder(&trackers->threads, tid, VV_NONE);
}

// Returns the process that held the pid, or VV_NONE.
static uint32_t retire_process(vv_trackers *trackers, int64_t pid) {
  uint32_t upid = vv_map_take(&trackers->threads.by_pid, (uint64_t)pid);
  if (upid == VV_NONE) return VV_NONE;
  for (uint32_t utid = trackers->threads.processes.items[upid].first_thread; utid != VV_NONE;
       utid = vv_tracked(trackers, utid)->next_in_process) {
    retire_thread(trackers, utid);
  }
  return upid;
}

uint32_t vv_process_start(vv_trackers *trackers, int64_t pid, int64_t ts) {
  retire_process(trackers, pid);
  vv_thread_start(trackers, pid, ts);
  uint32_t upid = vv_process_of(trackers, pid);
  trackers->trace->processes.items[upid].start_ts = ts;
  return upid;
}

void vv_thread_end(vv_trackers *trackers, int64_t tid, int64_t ts) {
  uint32_t utid = vv_holder_of(&trackers->threads, tid);
  if (utid == VV_NONE || utid == 0) return;
  trackers->trace->threads.items[utid].end_ts = ts;
  retire_thread(trackers, utid);
  if (vv_tracked(trackers, utid)->pid != tid) return;
  uint32_t upid = retire_process(trackers, tid);
  if (upid != VV_NONE) trackers->trace->processes.items[upid].end_ts = ts;
}

void vv_name_process(vv_trackers *trackers, uint32_t upid, vv_string name,
                     vv_process_name_rank rank) {
  vv_tracked_process *process = &trackers->threads.processes.items[upid];
  if (!name || rank < process->name_rank) return;
  process->name_rank = (uint8_t)rank;
  trackers->trace->processes.items[upid].name = name;
}

void vv_replay_listed_process(vv_trackers *trackers, const vv_listed_process *listed) {
  uint32_t parent = vv_process_of(trackers, listed->parent_pid);
  uint32_t upid = vv_process_of(trackers, listed->event.subject);
  vv_name_process(trackers, upid, listed->name, VV_PROCESS_SYSTEM);
  vv_process *process = &trackers->trace->processes.items[upid];
  process->cmdline = listed->cmdline;
  // A later parent is only the one that adopted it.
  if (process->parent_upid == VV_NONE) process->parent_upid = parent;
  if (listed->uid != VV_NONE) process->uid = listed->uid;
  if (process->start_ts == VV_NO_TIME) process->start_ts = listed->start_ts;
}

void vv_replay_listed_thread(vv_trackers *trackers, const vv_listed_thread *listed) {
  uint32_t utid = vv_thread_in_process(trackers, listed->event.subject, listed->pid);
  vv_name_thread(trackers, utid, listed->name, listed->event.detail);
}

void vv_threads_finish(vv_trackers *trackers) {
  vv_trace *trace = trackers->trace;
  const vv_tracked_process *tracked = trackers->threads.processes.items;
  for (size_t upid = 0; upid < trace->processes.count; upid++) {
    if (tracked[upid].forked_by == VV_NONE) continue;
    uint32_t parent = trace->threads.items[tracked[upid].forked_by].upid;
    if (parent != VV_NONE) trace->processes.items[upid].parent_upid = parent;
  }
  for (size_t utid = 0; utid < trace->threads.count; utid++) {
    vv_thread *thread = &trace->threads.items[utid];
    if (thread->upid == VV_NONE || tracked[thread->upid].marked_main_thread == VV_NONE) continue;
    thread->is_main = utid == tracked[thread->upid].marked_main_thread;
  }
}

void vv_threads_free(vv_thread_tracker *tracker) {
  vv_vec_free(&tracker->threads);
  vv_vec_free(&tracker->processes);
  vv_vec_free(&tracker->by_low_tid);
  vv_map_free(&tracker->by_high_tid);
  vv_map_free(&tracker->by_pid);
  vv_keyset_free(&tracker->members);
  vv_vec_free(&tracker->member_utids);
}
