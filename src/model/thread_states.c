// Replays switches and wakings into the state of each thread over time.
#include "model/trace.h"

// clang-format off
#define STATE_COLUMNS(X) X(ts) X(dur) X(utid) X(state) X(cpu) X(waker_utid) X(waker_id) \
  X(blocked_function) X(io_wait) X(irq_context)
// clang-format on

typedef struct {
  uint32_t last, last_blocked;  // rows, or VV_NONE
} thread_rows;

typedef struct {
  vv_thread_states table;
  const bool *is_followed;
  thread_rows *threads;
  vv_string running, runnable;
} replay;

VV_INLINE bool follows(const replay *self, uint32_t utid) {
  return utid && (!self->is_followed || self->is_followed[utid]);
}

static bool is_running(const replay *self, uint32_t row) {
  return row != VV_NONE && self->table.state[row] == self->running;
}

// R+ counts as blocked: a thread can be preempted on its way to sleep, and is then woken.
static bool is_blocked(const replay *self, vv_string state) {
  return state != self->running && state != self->runnable;
}

static void close_state(replay *self, uint32_t utid, int64_t ts) {
  uint32_t row = self->threads[utid].last;
  if (row != VV_NONE) self->table.dur[row] = ts - self->table.ts[row];
}

VV_INLINE uint32_t open_state(replay *self, uint32_t utid, int64_t ts, vv_string state,
                              uint16_t cpu) {
  vv_thread_states *table = &self->table;
  uint32_t row = table->count++;
  table->ts[row] = ts;
  table->dur[row] = VV_UNFINISHED;
  table->utid[row] = utid;
  table->state[row] = state;
  table->cpu[row] = cpu;
  table->waker_utid[row] = table->waker_id[row] = VV_NONE;

  thread_rows *thread = &self->threads[utid];
  thread->last = row;
  if (state != self->runnable) thread->last_blocked = state == self->running ? VV_NONE : row;
  return row;
}

static void replay_switch(replay *self, const vv_sched *sched, uint32_t row) {
  int64_t ts = sched->ts[row];
  uint32_t prev = sched->prev_utid[row], next = sched->utid[row];
  if (follows(self, prev)) {
    // If it was not running, events were lost, and the length of its last state is unknown.
    if (is_running(self, self->threads[prev].last)) close_state(self, prev, ts);
    open_state(self, prev, ts, sched->prev_state[row], VV_NO_CPU);
  }
  if (follows(self, next)) {
    close_state(self, next, ts);
    open_state(self, next, ts, self->running, sched->cpu[row]);
  }
}

static void replay_task_event(replay *self, const vv_task_event *event) {
  if (!follows(self, event->utid)) return;
  vv_thread_states *table = &self->table;
  thread_rows thread = self->threads[event->utid];
  if (event->kind == VV_TASK_BLOCKED_REASON) {
    if (thread.last_blocked == VV_NONE) return;
    if (event->flag) table->io_wait[thread.last_blocked] = event->flag;
    if (event->blocked_function) {
      table->blocked_function[thread.last_blocked] = event->blocked_function;
    }
    return;
  }
  if (event->kind == VV_TASK_WOKEN && thread.last != VV_NONE) {
    if (!is_blocked(self, table->state[thread.last])) return;
    close_state(self, event->utid, event->ts);
  }
  uint32_t waker_row = self->threads[event->waker_utid].last;
  uint32_t row = open_state(self, event->utid, event->ts, self->runnable, VV_NO_CPU);
  table->waker_utid[row] = event->waker_utid;
  if (is_running(self, waker_row)) table->waker_id[row] = waker_row;
  if (event->flag) table->irq_context[row] = event->flag;
}

void vv_thread_states_build(vv_thread_states *table, vv_trace *trace, const bool *is_followed) {
  const vv_sched *sched = &trace->sched;
  size_t most_rows = (size_t)sched->count * 2 + trace->task_events.count;
  if (most_rows >= VV_NONE) vv_out_of_memory();
#define ALLOCATE(column) table->column = vv_pages_alloc(most_rows, sizeof *table->column);
  STATE_COLUMNS(ALLOCATE)
  replay self = {*table, is_followed, .running = vv_trace_intern(trace, "Running"),
                 .runnable = vv_trace_intern(trace, "R")};
  self.threads = vv_alloc(trace->threads.count, sizeof *self.threads);
  memset(self.threads, 0xff, trace->threads.count * sizeof *self.threads);

  uint32_t row = 0;
  for (uint32_t i = 0; i < trace->task_events.count; i++) {
    const vv_task_event *event = &trace->task_events.rows[i];
    while (row < event->sched_rows_before) replay_switch(&self, sched, row++);
    replay_task_event(&self, event);
  }
  while (row < sched->count) replay_switch(&self, sched, row++);
  table->count = self.table.count;
  free(self.threads);
}

void vv_thread_states_free(vv_thread_states *table) {
#define RELEASE(column) vv_pages_free(table->column);
  STATE_COLUMNS(RELEASE)
  *table = (vv_thread_states){0};
}

static void build(vv_trace *trace, void *derived) { vv_thread_states_build(derived, trace, NULL); }

static void release(void *derived) { vv_thread_states_free(derived); }

const vv_thread_states *vv_trace_thread_states(vv_trace *trace) {
  static const vv_derivation THREAD_STATES = {sizeof(vv_thread_states), build, release};
  return vv_trace_derive(trace, &THREAD_STATES);
}
