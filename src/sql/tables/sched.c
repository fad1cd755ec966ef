#include "sql/tables/tables.h"

static void sched_slice(vv_table *table) {
  const vv_sched *sched = &table->trace->sched;
  vv_table_set_rows(table, sched->count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ts", VV_TIMES(VV_ARRAY(sched->ts)));
  vv_table_add(table, "dur", VV_INT64S(VV_ARRAY(sched->dur)));
  vv_table_add(table, "cpu", VV_INTEGERS(CPU, VV_ARRAY(sched->cpu)));
  vv_table_add(table, "utid", VV_IDS(VV_ARRAY(sched->utid)));
  vv_table_add(table, "end_state", VV_STRINGS(VV_ARRAY(sched->end_state)));
  vv_table_add(table, "priority", VV_INTEGERS(INT16, VV_ARRAY(sched->priority)));
  vv_table_add(table, "ucpu", VV_INTEGERS(CPU, VV_ARRAY(sched->cpu)));
}

static bool end_of_run(const vv_column *column, uint32_t row, int64_t *key) {
  *key = column->trace->sched.ts[row] + column->trace->sched.dur[row];
  return true;
}

static void sched(vv_table *table) {
  sched_slice(table);
  vv_table_add(table, "ts_end", VV_COMPUTED(INTEGER, end_of_run));
}

static void sched_with_thread_process(vv_table *table) {
  vv_table_extend(table, "sched", "id, ts, dur, utid");
  vv_table_borrow(table, *vv_table_column(table, "utid"), "_thread",
                  "upid, thread_name, process_name");
  vv_table_extend(table, "sched", "cpu, end_state, priority");
}

static void thread_state(vv_table *table) {
  const vv_thread_states *states = vv_trace_thread_states(table->trace);
  vv_table_set_rows(table, states->count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ts", VV_TIMES(VV_ARRAY(states->ts)));
  vv_table_add(table, "dur", VV_INT64S(VV_ARRAY(states->dur)));
  vv_table_add(table, "cpu", VV_INTEGERS(CPU, VV_ARRAY(states->cpu)));
  vv_table_add(table, "utid", VV_IDS(VV_ARRAY(states->utid)));
  vv_table_add(table, "state", VV_STRINGS(VV_ARRAY(states->state)));
  vv_table_add(table, "io_wait", VV_INTEGERS(TRISTATE, VV_ARRAY(states->io_wait)));
  vv_table_add(table, "blocked_function", VV_STRINGS(VV_ARRAY(states->blocked_function)));
  vv_table_add(table, "waker_utid", VV_IDS(VV_ARRAY(states->waker_utid)));
  vv_table_add(table, "waker_id", VV_IDS(VV_ARRAY(states->waker_id)));
  vv_table_add(table, "irq_context", VV_INTEGERS(TRISTATE, VV_ARRAY(states->irq_context)));
  vv_table_add(table, "ucpu", VV_INTEGERS(CPU, VV_ARRAY(states->cpu)));
}

// A finished stretch of running, and the latest in which its thread was ready to.
typedef struct {
  uint32_t state, sched;  // the latter only if the two agree on how long it was
  uint32_t runnable, woken;
} run_and_wait;

static const run_and_wait *find_waits(vv_table *table) {
  vv_trace *trace = table->trace;
  const vv_thread_states *states = vv_trace_thread_states(trace);
  vv_string running = vv_trace_find(trace, "Running"), runnable = vv_trace_find(trace, "R");
  vv_string preempted = vv_trace_intern(trace, "R+");
  run_and_wait *rows = VV_TABLE_ALLOC(table, run_and_wait, trace->sched.count);
  run_and_wait *latest = VV_TABLE_ALLOC(table, run_and_wait, trace->threads.count);
  memset(latest, 0xff, trace->threads.count * sizeof *latest);
  uint32_t count = 0, run = 0;
  for (uint32_t row = 0; row < states->count; row++) {
    run_and_wait *thread = &latest[states->utid[row]];
    bool is_finished = states->dur[row] != VV_UNFINISHED;
    if (states->state[row] == running && states->cpu[row] != VV_NO_CPU) {
      while (!trace->sched.utid[run]) run++;
      thread->state = row;
      thread->sched = trace->sched.dur[run] == states->dur[row] ? run : VV_NONE;
      if (is_finished) rows[count++] = *thread;
      run++;
    } else if (is_finished && (states->state[row] == runnable || states->state[row] == preempted)) {
      thread->runnable = row;
      if (states->waker_utid[row] != VV_NONE && states->irq_context[row] != VV_YES) {
        thread->woken = row;
      }
    }
  }
  vv_table_set_rows(table, count);
  return rows;
}

static void previous_runnable(vv_table *table) {
  const run_and_wait *rows = find_waits(table);
  vv_table_add(table, "id", VV_IDS(VV_FIELD(rows, state)));
  vv_table_add(table, "prev_runnable_id", VV_IDS(VV_FIELD(rows, runnable)));
  vv_table_add(table, "prev_wakeup_runnable_id", VV_IDS(VV_FIELD(rows, woken)));
}

static bool has_no_null(const vv_table *table, uint32_t row) {
  int64_t key;
  for (unsigned i = 0; i < table->column_count; i++) {
    if (!vv_column_read(&table->columns[i], row, &key)) return false;
  }
  return true;
}

static void latency(vv_table *table) {
  const run_and_wait *rows = find_waits(table);
  vv_table_add(table, "thread_state_id", VV_IDS(VV_FIELD(rows, state)));
  vv_table_add(table, "sched_id", VV_IDS(VV_FIELD(rows, sched)));
  vv_table_borrow(table, VV_IDS(VV_FIELD(rows, runnable)), "thread_state",
                  "utid, id runnable_latency_id, dur latency_dur");
  vv_table_keep(table, has_no_null);
}

const vv_table_kind VV_SCHED_TABLES[] = {
    {"sched", sched, false},
    {"sched_slice", sched_slice, false},
    {"thread_state", thread_state, false},
    {"sched_with_thread_process", sched_with_thread_process, true},
    {"sched_previous_runnable_on_thread", previous_runnable, true},
    {"sched_latency_for_running_interval", latency, true},
    {0},
};
