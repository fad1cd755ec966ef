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

const vv_table_kind VV_SCHED_TABLES[] = {
    {"sched", sched, false},
    {"sched_slice", sched_slice, false},
    {"thread_state", thread_state, false},
    {"sched_with_thread_process", sched_with_thread_process, true},
    {0},
};
