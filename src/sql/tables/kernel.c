// The kernel's events as they were written, and the CPUs.
#include "import/raw_events.h"
#include "sql/tables/tables.h"

static bool read_raw_events(vv_table *table, const sqlite3_index_info *request, vv_error *error) {
  vv_trace *trace = table->trace;
  bool uses_args = request->colUsed >> (vv_table_column(table, "arg_set_id") - table->columns) & 1;
  if (!uses_args && table->row_limit) return true;
  if (!vv_trace_read_raw_events(trace, uses_args ? VV_RAW_WHOLE : VV_RAW_WITHOUT_ARGS, error)) {
    return false;
  }
  vv_catalog_refresh(table->catalog, "args");
  vv_catalog_refresh(table->catalog, "ftrace_event");
  vv_catalog_refresh(table->catalog, "raw");
  return true;
}

static void ftrace_event(vv_table *table) {
  const vv_raw_event *rows = table->trace->raw_events.rows;
  if (table->trace->raw_detail != VV_RAW_WHOLE) table->fill = read_raw_events;
  vv_table_set_rows(table, table->trace->raw_events.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ts", VV_TIMES(VV_FIELD(rows, ts)));
  vv_table_add(table, "name", VV_STRINGS(VV_FIELD(rows, name)));
  vv_table_add(table, "cpu", VV_INTEGERS(CPU, VV_FIELD(rows, cpu)));
  vv_table_add(table, "utid", VV_IDS(VV_FIELD(rows, utid)));
  vv_table_add(table, "arg_set_id", VV_ARG_SETS(VV_FIELD(rows, args)));
  vv_table_add(table, "common_flags", VV_INTEGERS(INT16, VV_FIELD(rows, common_flags)));
  vv_table_add(table, "ucpu", VV_INTEGERS(CPU, VV_FIELD(rows, cpu)));
}

static uint32_t speed_of(const vv_cpu *cpu, bool by_capacity) {
  return by_capacity ? cpu->capacity : cpu->highest_khz;
}

static int compare_speeds(const void *a, const void *b) {
  return VV_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

// CPUs of one capacity, or else of one top frequency, make a cluster. The slowest is number 0.
static const uint32_t *number_clusters(vv_table *table, const vv_cpu *cpus, size_t described) {
  uint32_t *clusters = VV_TABLE_ALLOC(table, uint32_t, VV_MAX_CPUS);
  uint32_t *speeds = VV_TABLE_ALLOC(table, uint32_t, described + 1);
  bool by_capacity = true;
  for (size_t cpu = 0; cpu < described; cpu++) by_capacity &= cpus[cpu].capacity != 0;
  for (size_t cpu = 0; cpu < described; cpu++) speeds[cpu] = speed_of(&cpus[cpu], by_capacity);
  qsort(speeds, described, sizeof *speeds, compare_speeds);
  for (size_t cpu = 0; speeds[0] && cpu < described; cpu++) {
    for (size_t i = 0; speeds[i] < speed_of(&cpus[cpu], by_capacity); i++) {
      clusters[cpu] += speeds[i] != speeds[i + 1];
    }
  }
  return clusters;
}

// A column's cells lead to the rest of the row.
static bool is_known_cpu(const vv_table *table, uint32_t row) {
  const char *capacity = vv_cell(vv_table_column(table, "capacity")->cells, row);
  return ((const vv_cpu *)(capacity - offsetof(vv_cpu, capacity)))->is_known;
}

static void cpu(vv_table *table) {
  const vv_trace *trace = table->trace;
  vv_cpu *rows = VV_TABLE_ALLOC(table, vv_cpu, VV_MAX_CPUS);
  for (size_t cpu = 0; cpu < trace->cpus.count; cpu++) rows[cpu] = trace->cpus.items[cpu];
  for (uint32_t row = 0; row < trace->sched.count; row++) {
    rows[trace->sched.cpu[row]].is_known = true;
  }
  VV_EACH (track, &trace->tracks) {
    if (track->cpu < VV_MAX_CPUS) rows[track->cpu].is_known = true;
  }
  const uint32_t *clusters = number_clusters(table, rows, trace->cpus.count);
  vv_table_set_rows(table, VV_MAX_CPUS);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ucpu", VV_ROW_NUMBER);
  vv_table_add(table, "cpu", VV_ROW_NUMBER);
  vv_table_add(table, "cluster_id", VV_IDS(VV_ARRAY(clusters)));
  vv_table_add(table, "processor", VV_STRINGS(VV_FIELD(rows, processor)));
  vv_table_add(table, "machine_id", vv_zero_column());
  vv_table_add(table, "capacity", VV_INTEGERS(HANDLE, VV_FIELD(rows, capacity)));
  vv_table_add(table, "arg_set_id", vv_null_column(VV_SQL_INTEGER));
  vv_table_keep(table, is_known_cpu);
}

static void cpu_available_frequencies(vv_table *table) {
  const vv_cpu_frequency *rows = table->trace->cpu_frequencies.items;
  vv_table_set_rows(table, table->trace->cpu_frequencies.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "cpu", VV_IDS(VV_FIELD(rows, cpu)));
  vv_table_add(table, "freq", VV_IDS(VV_FIELD(rows, khz)));
  vv_table_add(table, "ucpu", VV_IDS(VV_FIELD(rows, cpu)));
}

const vv_table_kind VV_KERNEL_TABLES[] = {
    {"ftrace_event", ftrace_event, false},
    {"raw", ftrace_event, false},
    {"cpu", cpu, false},
    {"cpu_available_frequencies", cpu_available_frequencies, false},
    {0},
};
