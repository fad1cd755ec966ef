#include "analysis/cpu_cycles.h"

#include "sql/tables/tables.h"

static void clocked_runs(vv_table *table) {
  const vv_clocked_runs *runs = vv_trace_clocked_runs(table->trace);
  vv_table_set_rows(table, runs->count);
  vv_table_add(table, "ts", VV_TIMES(VV_ARRAY(runs->ts)));
  vv_table_add(table, "dur", VV_INT64S(VV_ARRAY(runs->dur)));
  vv_table_add(table, "utid", VV_IDS(VV_ARRAY(runs->utid)));
  vv_table_add(table, "cpu", VV_INTEGERS(CPU, VV_ARRAY(runs->cpu)));
  vv_table_add(table, "khz", VV_IDS(VV_ARRAY(runs->khz)));
}

static bool megacycles(const vv_column *column, uint32_t row, int64_t *key) {
  int64_t millicycles = (int64_t)vv_load64(vv_cell(column->cells, row));
  *key = millicycles / 1000000000;
  return millicycles != VV_NO_TIME;
}

static void add_cycles(vv_table *table, vv_cells millicycles) {
  vv_table_add(table, "millicycles", VV_INT64S(millicycles));
  vv_table_add(table, "megacycles", vv_computed_from(millicycles, megacycles));
}

static bool average_khz(const vv_column *column, uint32_t row, int64_t *key) {
  const vv_cycle_sum *sum = vv_cell(column->cells, row);
  if (sum->millicycles == VV_NO_TIME || sum->runtime < 1000) return false;
  *key = sum->millicycles / (sum->runtime / 1000);
  return true;
}

static void per_thread_per_cpu(vv_table *table) {
  const vv_cycle_sums *sums = vv_trace_cycle_sums(table->trace);
  const vv_cycle_sum *rows = sums->items;
  vv_table_set_rows(table, sums->count);
  vv_table_add(table, "utid", VV_IDS(VV_FIELD(rows, utid)));
  vv_table_add(table, "ucpu", VV_IDS(VV_FIELD(rows, cpu)));
  vv_table_add(table, "cpu", VV_IDS(VV_FIELD(rows, cpu)));
  add_cycles(table, VV_FIELD(rows, millicycles));
  vv_table_add(table, "runtime", VV_INT64S(VV_FIELD(rows, runtime)));
  vv_table_add(table, "min_freq", VV_INT64S(VV_FIELD(rows, lowest_khz)));
  vv_table_add(table, "max_freq", VV_INT64S(VV_FIELD(rows, highest_khz)));
  vv_table_add(table, "avg_freq", vv_computed_from(VV_ARRAY(rows), average_khz));
}

static void per_slice(vv_table *table) {
  const int64_t *millicycles = vv_slice_millicycles(table->trace);
  vv_table_extend(table, "_slice", "id, name, utid, thread_name, upid, process_name");
  add_cycles(table, VV_ARRAY(millicycles));
  vv_table_keep(table, vv_is_thread_slice);
}

const vv_table_kind VV_CYCLE_TABLES[] = {
    {"_clocked_runs", clocked_runs, true},
    {"cpu_cycles_per_thread_per_cpu", per_thread_per_cpu, true},
    {"cpu_cycles_per_thread_slice", per_slice, true},
    {"thread_slice_cpu_cycles", per_slice, true},
    {0},
};
