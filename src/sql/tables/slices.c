#include "analysis/cpu_time.h"
#include "analysis/groups.h"
#include "analysis/self_time.h"
#include "analysis/time_in_state.h"
#include "sql/tables/tables.h"

#define LEADING_COLUMNS "id, ts, dur, category, name, track_id, track_name"
#define NESTING_COLUMNS "depth, parent_id, arg_set_id"
#define IDENTITY_COLUMNS "id, name, utid, thread_name, upid, process_name"

static vv_column clock_column(vv_cells cells) {
  return cells.first ? VV_INT64S(cells) : vv_null_column(VV_SQL_INTEGER);
}

static void slice(vv_table *table) {
  const vv_slices *slices = &table->trace->slices;
  const vv_thread_clocks *clocks = slices->clocks;
  vv_table_set_rows(table, slices->count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ts", VV_TIMES(VV_ARRAY(slices->ts)));
  vv_table_add(table, "dur", VV_INT64S(VV_ARRAY(slices->dur)));
  vv_table_add(table, "track_id", VV_IDS(VV_ARRAY(slices->track)));
  vv_table_add(table, "category", VV_STRINGS(VV_ARRAY(slices->category)));
  vv_table_add(table, "name", VV_STRINGS(VV_ARRAY(slices->name)));
  vv_table_add(table, "depth", VV_IDS(VV_ARRAY(slices->depth)));
  vv_table_add(table, "parent_id", VV_IDS(VV_ARRAY(slices->parent)));
  vv_table_add(table, "arg_set_id", VV_ARG_SETS(VV_ARRAY(slices->args)));
  vv_table_add(table, "thread_ts", clock_column(VV_FIELD(clocks, ts)));
  vv_table_add(table, "thread_dur", clock_column(VV_FIELD(clocks, dur)));
  vv_table_add(table, "thread_instruction_count",
               clock_column(VV_FIELD(clocks, instruction_count)));
  vv_table_add(table, "thread_instruction_delta",
               clock_column(VV_FIELD(clocks, instruction_delta)));
  vv_table_add(table, "cat", VV_STRINGS(VV_ARRAY(slices->category)));
  vv_table_add(table, "slice_id", VV_ROW_NUMBER);
}

static void slice_context(vv_table *table) {
  slice(table);
  vv_table_borrow(table, *vv_table_column(table, "track_id"), "_track",
                  "name track_name, utid, owner_upid upid");
  vv_table_borrow(table, *vv_table_column(table, "utid"), "_thread",
                  "tid, thread_name, is_main_thread");
  vv_table_borrow(table, *vv_table_column(table, "upid"), "process", "pid, name process_name");
}

static bool is_instant(const vv_table *table, uint32_t row) {
  return table->trace->slices.dur[row] == 0;
}

static void instant(vv_table *table) {
  vv_table_extend(table, "slice", "ts, track_id, name, arg_set_id");
  vv_table_keep(table, is_instant);
}

bool vv_is_thread_slice(const vv_table *table, uint32_t row) {
  return vv_slice_utid(table->trace, row) != VV_NONE;
}

static bool is_on_process(const vv_table *table, uint32_t row) {
  return table->trace->tracks.items[table->trace->slices.track[row]].upid != VV_NONE;
}

static bool is_on_either(const vv_table *table, uint32_t row) {
  return vv_is_thread_slice(table, row) || is_on_process(table, row);
}

static void thread_slice(vv_table *table) {
  vv_table_extend(table, "_slice",
                  LEADING_COLUMNS
                  ", thread_name, utid, tid, is_main_thread, process_name, upid, "
                  "pid, " NESTING_COLUMNS ", thread_ts, thread_dur");
  vv_table_keep(table, vv_is_thread_slice);
}

static void process_slice(vv_table *table) {
  vv_table_extend(table, "_slice",
                  LEADING_COLUMNS ", process_name, upid, pid, " NESTING_COLUMNS
                                  ", thread_ts, thread_dur");
  vv_table_keep(table, is_on_process);
}

static void thread_or_process_slice(vv_table *table) {
  vv_table_extend(table, "_slice",
                  LEADING_COLUMNS
                  ", thread_name, utid, tid, process_name, upid, pid, " NESTING_COLUMNS);
  vv_table_keep(table, is_on_either);
}

static bool has_cpu_time(const vv_table *table, uint32_t row) {
  return vv_load64(vv_cell(table->columns[table->column_count - 1].cells, row)) != 0;
}

static void thread_slice_cpu_time(vv_table *table) {
  const int64_t *times = vv_slice_cpu_times(table->trace);
  vv_table_extend(table, "_slice", IDENTITY_COLUMNS);
  vv_table_add(table, "cpu_time", VV_INT64S(VV_ARRAY(times)));
  vv_table_keep(table, has_cpu_time);
}

static void slice_self_dur(vv_table *table) {
  const int64_t *times = vv_slice_self_times(table->trace);
  vv_table_extend(table, "slice", "id");
  vv_table_add(table, "self_dur", VV_INT64S(VV_ARRAY(times)));
}

static uint64_t hash_of(const vv_trace *trace, vv_string string) {
  vv_text text = vv_trace_text(trace, string);
  return vv_hash_bytes(text.data, text.size);
}

static bool parent_stack(const vv_column *column, uint32_t row, int64_t *key) {
  uint32_t parent = column->trace->slices.parent[row];
  *key = parent == VV_NONE ? 0 : (int64_t)vv_load64(vv_cell(column->cells, parent));
  return true;
}

// The ids have 53 bits, so that JavaScript and floating point keep them whole.
static void slice_with_stack_id(vv_table *table) {
  const vv_slices *slices = &table->trace->slices;
  uint64_t *stacks = VV_TABLE_ALLOC(table, uint64_t, slices->count);
  for (uint32_t row = 0; row < slices->count; row++) {
    uint64_t label = vv_hash_pair(hash_of(table->trace, slices->category[row]),
                                  hash_of(table->trace, slices->name[row]));
    stacks[row] =
        vv_hash_pair(label, slices->parent[row] == VV_NONE ? 0 : stacks[slices->parent[row]]) >> 11;
  }
  vv_table_extend(table, "slice",
                  "id, ts, dur, track_id, category, name, " NESTING_COLUMNS
                  ", thread_ts, thread_dur, thread_instruction_count, thread_instruction_delta");
  vv_table_add(table, "stack_id", VV_INT64S(VV_ARRAY(stacks)));
  vv_table_add(table, "parent_stack_id", vv_computed_from(VV_ARRAY(stacks), parent_stack));
}

static void state_kind(vv_table *table) {
  const vv_time_in_state *times = vv_trace_time_in_state(table->trace);
  const vv_state_kind *kinds = times->kinds.items;
  vv_table_set_rows(table, times->kinds.count);
  vv_table_add(table, "state", VV_STRINGS(VV_FIELD(kinds, state)));
  vv_table_add(table, "io_wait", VV_INTEGERS(TRISTATE, VV_FIELD(kinds, io_wait)));
  vv_table_add(table, "blocked_function", VV_STRINGS(VV_FIELD(kinds, blocked_function)));
}

static void thread_slice_time_in_state(vv_table *table) {
  const vv_time_in_state *times = vv_trace_time_in_state(table->trace);
  vv_table_set_rows(table, times->count);
  vv_table_borrow(table, VV_IDS(VV_ARRAY(times->slice)), "_slice", IDENTITY_COLUMNS);
  vv_table_borrow(table, VV_IDS(VV_ARRAY(times->kind)), "_state_kind",
                  "state, io_wait, blocked_function");
  vv_table_add(table, "dur", VV_INT64S(VV_ARRAY(times->dur)));
}

static bool flow_trace_id(const vv_column *column, uint32_t row, int64_t *key) {
  const vv_flow *flow = &column->trace->flows.items[row];
  *key = flow->trace_id;
  return flow->has_trace_id;
}

static void flow(vv_table *table) {
  const vv_flow *rows = table->trace->flows.items;
  vv_table_set_rows(table, table->trace->flows.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "slice_out", VV_IDS(VV_FIELD(rows, slice_out)));
  vv_table_add(table, "slice_in", VV_IDS(VV_FIELD(rows, slice_in)));
  vv_table_add(table, "trace_id", VV_COMPUTED(INTEGER, flow_trace_id));
  vv_table_add(table, "arg_set_id", VV_ARG_SETS(VV_FIELD(rows, args)));
}

const vv_table_kind VV_SLICE_TABLES[] = {
    {"slice", slice, false},
    {"slices", slice, false},
    {"instant", instant, false},
    {"flow", flow, false},
    {"_slice", slice_context, true},
    {"thread_slice", thread_slice, true},
    {"process_slice", process_slice, true},
    {"thread_or_process_slice", thread_or_process_slice, true},
    {"thread_slice_cpu_time", thread_slice_cpu_time, true},
    {"slice_self_dur", slice_self_dur, true},
    {"slice_with_stack_id", slice_with_stack_id, true},
    {"_state_kind", state_kind, true},
    {"thread_slice_time_in_state", thread_slice_time_in_state, true},
    {0},
};
