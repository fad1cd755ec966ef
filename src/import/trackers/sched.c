// Which thread runs where, and the births, wakings and deaths of threads.
#include "import/task_state.h"
#include "import/trackers/handlers.h"
#include "import/trackers/threads.h"

vv_tracked_cpu *vv_tracked_cpu_of(vv_trackers *trackers, uint32_t cpu) {
  while (VV_UNLIKELY(cpu >= trackers->sched.cpus.count)) {
    vv_vec_push(&trackers->sched.cpus, (vv_tracked_cpu){VV_NONE, VV_NONE, VV_NONE, VV_NONE});
  }
  return &trackers->sched.cpus.items[cpu];
}

VV_NOINLINE static vv_string name_state(vv_trackers *trackers, uint16_t raw) {
  char letters[VV_TASK_STATE_SIZE];
  if (!vv_task_state_name(raw, trackers->importer->kernel, letters)) {
    trackers->trace->stats.totals[VV_STAT_task_state_invalid]++;
    return 0;
  }
  vv_string state = vv_trace_intern(trackers->trace, letters);
  if (raw < VV_LENGTH(trackers->sched.states)) trackers->sched.states[raw] = state;
  return state;
}

VV_INLINE vv_string state_of(vv_trackers *trackers, uint16_t raw) {
  vv_string state = raw < VV_LENGTH(trackers->sched.states) ? trackers->sched.states[raw] : 0;
  return VV_LIKELY(state) ? state : name_state(trackers, raw);
}

VV_INLINE uint32_t named_thread(vv_trackers *trackers, uint32_t tid, vv_string comm) {
  uint32_t utid = vv_thread_of(trackers, tid);
  vv_name_thread(trackers, utid, comm, VV_THREAD_COMM);
  return utid;
}

VV_INLINE void switch_threads(vv_trackers *trackers, vv_tracked_cpu *cpu,
                              const vv_compact_switch *event, uint32_t prev, vv_string prev_state,
                              uint32_t next) {
  vv_sched *sched = &trackers->trace->sched;
  int64_t ts = event->event.ts;
  if (cpu->row != VV_NONE) {
    sched->dur[cpu->row] = ts - sched->ts[cpu->row];
    sched->end_state[cpu->row] = prev_state;
  }
  uint32_t row = cpu->row = sched->count++;
  cpu->utid = next;
  sched->ts[row] = ts;
  sched->dur[row] = VV_UNFINISHED;
  sched->utid[row] = next;
  sched->priority[row] = event->next_priority;
  sched->cpu[row] = event->event.cpu;
  sched->prev_utid[row] = prev;
  sched->prev_state[row] = prev_state;
}

void vv_replay_compact_switch(vv_trackers *trackers, const vv_compact_switch *event) {
  uint32_t next = named_thread(trackers, event->event.subject, event->next_comm);
  vv_tracked_cpu *cpu = vv_tracked_cpu_of(trackers, event->event.cpu);
  if (VV_UNLIKELY(trackers->importer->raw)) vv_expand_compact_switch(trackers, event, cpu->utid);
  if (VV_UNLIKELY(cpu->utid == VV_NONE ||
                  event->event.ts < trackers->importer->all_cpus_start_ts)) {
    trackers->trace->stats.totals[VV_STAT_compact_sched_switch_skipped] += cpu->utid == VV_NONE;
    cpu->utid = next;
    return;
  }
  switch_threads(trackers, cpu, event, cpu->utid, state_of(trackers, event->raw_prev_state), next);
}

void vv_replay_switch(vv_trackers *trackers, const vv_switch *event) {
  const vv_compact_switch *common = &event->compact;
  uint32_t next = named_thread(trackers, common->event.subject, common->next_comm);
  uint32_t prev = named_thread(trackers, event->prev_tid, event->prev_comm);
  vv_tracked_cpu *cpu = vv_tracked_cpu_of(trackers, common->event.cpu);
  if (cpu->row != VV_NONE && trackers->trace->threads.items[cpu->utid].tid != event->prev_tid) {
    vv_count_at(trackers, VV_STAT_mismatched_sched_switch_tids, common->event.ts);
    cpu->row = VV_NONE;
  }
  vv_string state =
      event->prev_state ? event->prev_state : state_of(trackers, common->raw_prev_state);
  switch_threads(trackers, cpu, common, prev, state, next);
}

// The caller fills in the rest of the row.
VV_INLINE vv_task_event *add_task_event(vv_trackers *trackers, int64_t ts, uint32_t utid,
                                        vv_task_event_kind kind) {
  vv_task_events *events = &trackers->trace->task_events;
  if (VV_UNLIKELY(events->count == events->capacity)) vv_task_events_reserve(events, 256);
  vv_task_event *event = &events->rows[events->count++];
  event->ts = ts;
  event->sched_rows_before = trackers->trace->sched.count;
  event->utid = utid;
  event->kind = (uint8_t)kind;
  return event;
}

void vv_replay_compact_waking(vv_trackers *trackers, const vv_event *event) {
  uint32_t waker = vv_tracked_cpu_of(trackers, event->cpu)->utid;
  if (VV_UNLIKELY(waker == VV_NONE)) {
    trackers->trace->stats.totals[VV_STAT_compact_sched_waking_skipped]++;
    return;
  }
  vv_task_event *waking =
      add_task_event(trackers, event->ts, vv_thread_of(trackers, event->subject), VV_TASK_WOKEN);
  waking->waker_utid = waker;
  waking->flag = event->detail ? VV_YES : VV_NO;
}

void vv_replay_blocked_reason(vv_trackers *trackers, const vv_kernel_event *reason) {
  uint32_t utid = vv_thread_of(trackers, reason->event.subject);
  vv_task_event *block = add_task_event(trackers, reason->event.ts, utid, VV_TASK_BLOCKED_REASON);
  block->blocked_function = reason->name;
  block->flag = reason->extra ? VV_YES : VV_NO;
}

static void replay_waking(vv_trackers *trackers, const vv_task_change *change) {
  uint32_t utid = named_thread(trackers, change->target, change->comm);
  uint32_t waker = vv_thread_of(trackers, change->event.subject);
  add_task_event(trackers, change->event.ts, utid, VV_TASK_WOKEN)->waker_utid = waker;
}

// Returns the new task's thread.
static uint32_t start_task(vv_trackers *trackers, const vv_task_change *change, uint32_t parent,
                           bool is_process) {
  if (is_process) {
    uint32_t upid = vv_process_start(trackers, change->target, change->event.ts);
    vv_name_process(trackers, upid, change->comm, VV_PROCESS_SYSTEM);
    trackers->threads.processes.items[upid].forked_by = parent;
  } else {
    vv_thread_join_parent(trackers, vv_thread_start(trackers, change->target, change->event.ts),
                          parent);
  }
  return named_thread(trackers, change->target, change->comm);
}

static void replay_clone(vv_trackers *trackers, const vv_task_change *change) {
  if (!change->target) return;
  uint32_t parent = vv_thread_of(trackers, change->event.subject);
  uint32_t child = start_task(trackers, change, parent, change->event.detail == VV_CLONE_PROCESS);
  vv_task_event *birth = add_task_event(trackers, change->event.ts, child, VV_TASK_CREATED);
  birth->waker_utid = parent;
  birth->flag = VV_NO;
}

static void replay_rename(vv_trackers *trackers, const vv_task_change *change) {
  uint32_t utid = named_thread(trackers, change->target, change->comm);
  const vv_thread *thread = &trackers->trace->threads.items[utid];
  if (utid && thread->is_main)
    vv_name_process(trackers, thread->upid, change->comm, VV_PROCESS_SYSTEM);
}

void vv_replay_task_change(vv_trackers *trackers, const vv_task_change *change) {
  const vv_event *event = &change->event;
  uint32_t utid;
  switch ((vv_task_action)event->detail) {
    case VV_INTRODUCE:
      utid = change->target == VV_NONE
                 ? vv_thread_of(trackers, event->subject)
                 : vv_thread_in_process(trackers, event->subject, change->target);
      vv_name_thread(trackers, utid, change->comm, VV_THREAD_COMM);
      break;
    case VV_WAKE:
      replay_waking(trackers, change);
      break;
    case VV_CLONE_THREAD:
    case VV_CLONE_PROCESS:
      replay_clone(trackers, change);
      break;
    case VV_RENAME:
      replay_rename(trackers, change);
      break;
    case VV_FREE:
      vv_thread_end(trackers, change->target, event->ts);
      break;
    case VV_EXIT:
    case VV_REUSE_IF_EXITED:
      utid = vv_holder_of(&trackers->threads, change->target);
      if (utid == VV_NONE) break;
      if (event->detail == VV_EXIT) {
        vv_tracked(trackers, utid)->has_exited = true;
      } else if (vv_tracked(trackers, utid)->has_exited) {
        vv_thread_end(trackers, change->target, event->ts);
      }
      break;
  }
}
