// Counters as intervals, and the memory of processes.
#include "analysis/counter_intervals.h"
#include "analysis/process_memory.h"
#include "sql/tables/tables.h"

typedef bool track_test(const vv_trace *trace, const vv_track *track);

static const vv_counter_interval *find_intervals(vv_table *table, track_test *is_wanted) {
  vv_trace *trace = table->trace;
  size_t room = 1, count = 0;
  for (uint32_t id = 0; id < trace->tracks.count; id++) {
    if (is_wanted(trace, &trace->tracks.items[id])) {
      room += vv_group(vv_counters_by_track(trace), id).count;
    }
  }
  vv_counter_interval *rows = VV_TABLE_ALLOC(table, vv_counter_interval, room);
  for (uint32_t id = 0; id < trace->tracks.count; id++) {
    if (!is_wanted(trace, &trace->tracks.items[id])) continue;
    count += vv_counter_intervals(rows + count, vv_group(vv_counters_by_track(trace), id),
                                  &trace->counters, trace->end_ts);
  }
  vv_table_set_rows(table, count);
  return rows;
}

// The cells are rows of the counters, or VV_NONE.
static bool whole_value(const vv_column *column, uint32_t row, int64_t *key) {
  uint32_t sample = vv_load32(vv_cell(column->cells, row));
  return sample != VV_NONE && vv_counter_integer(column->trace->counters.value[sample], key);
}

static bool idle_state(const vv_column *column, uint32_t row, int64_t *key) {
  bool is_known = whole_value(column, row, key);
  if (*key == UINT32_MAX) *key = -1;
  return is_known;
}

static bool is_frequency(const vv_trace *trace, const vv_track *track) {
  return track->cpu != VV_NONE && vv_text_is(vv_trace_text(trace, track->name), "cpufreq");
}

static bool is_idle_state(const vv_trace *trace, const vv_track *track) {
  return track->cpu != VV_NONE && vv_text_is(vv_trace_text(trace, track->name), "cpuidle");
}

static bool is_oom_score(const vv_trace *trace, const vv_track *track) {
  return track->upid != VV_NONE && vv_text_is(vv_trace_text(trace, track->name), "oom_score_adj");
}

// Returns the cells of the samples.
static vv_cells add_intervals(vv_table *table, track_test *is_wanted) {
  const vv_counter_interval *rows = find_intervals(table, is_wanted);
  vv_table_borrow(table, VV_IDS(VV_FIELD(rows, sample)), "counter", "id, track_id, ts");
  vv_table_add(table, "dur", VV_INT64S(VV_FIELD(rows, dur)));
  return VV_FIELD(rows, sample);
}

static void cpu_frequency_counters(vv_table *table) {
  vv_table_add(table, "freq", vv_computed_from(add_intervals(table, is_frequency), whole_value));
  vv_table_borrow(table, *vv_table_column(table, "track_id"), "_track", "cpu ucpu, cpu");
}

static void cpu_idle_counters(vv_table *table) {
  vv_table_add(table, "idle", vv_computed_from(add_intervals(table, is_idle_state), idle_state));
  vv_table_borrow(table, *vv_table_column(table, "track_id"), "_track", "cpu");
}

static void oom_score_intervals(vv_table *table) {
  vv_table_add(table, "score", vv_computed_from(add_intervals(table, is_oom_score), whole_value));
  vv_table_borrow(table, *vv_table_column(table, "track_id"), "_track", "upid");
}

#define PART(name) (1u << VV_MEMORY_##name)

// The sum of the counters whose bits are in `parameter`. Not every kernel reports shared memory and
// swap, so in a sum they may be missing.
static bool memory_sum(const vv_column *column, uint32_t row, int64_t *key) {
  const vv_memory_span *span = vv_cell(column->cells, row);
  double sum = 0;
  for (unsigned part = 0; part < VV_MEMORY_COUNTERS; part++) {
    if (!(column->parameter >> part & 1)) continue;
    if (span->samples[part] != VV_NONE) {
      sum += column->trace->counters.value[span->samples[part]];
    } else if (part == VV_MEMORY_ANON || part == VV_MEMORY_FILE ||
               column->parameter == 1u << part) {
      return false;
    }
  }
  return vv_counter_integer(sum, key);
}

static void add_memory_sums(vv_table *table, const vv_memory_span *rows) {
  enum { RESIDENT = PART(ANON) | PART(FILE) | PART(SHARED) };
  static const struct {
    const char *name;
    uint32_t parts;
  } SUMS[] = {
      {"anon_rss", PART(ANON)},
      {"file_rss", PART(FILE)},
      {"shmem_rss", PART(SHARED)},
      {"rss", RESIDENT},
      {"swap", PART(SWAP)},
      {"anon_rss_and_swap", PART(ANON) | PART(SWAP)},
      {"rss_and_swap", RESIDENT | PART(SWAP)},
  };
  for (size_t i = 0; i < VV_LENGTH(SUMS); i++) {
    vv_column column = vv_computed_from(VV_ARRAY(rows), memory_sum);
    column.parameter = SUMS[i].parts;
    vv_table_add(table, SUMS[i].name, column);
  }
}

static void add_memory_spans(vv_table *table, const vv_memory_spans *spans) {
  const vv_memory_span *rows = spans->items;
  vv_table_set_rows(table, spans->count);
  vv_table_add(table, "ts", VV_INT64S(VV_FIELD(rows, ts)));
  vv_table_add(table, "dur", VV_INT64S(VV_FIELD(rows, dur)));
  vv_table_borrow(table, VV_IDS(VV_FIELD(rows, upid)), "process", "upid, pid, name process_name");
  add_memory_sums(table, rows);
}

static void memory_per_process(vv_table *table) {
  add_memory_spans(table, vv_trace_memory_spans(table->trace));
}

static void scored_memory(vv_table *table) {
  const vv_memory_spans *spans = vv_trace_scored_memory_spans(table->trace);
  add_memory_spans(table, spans);
  vv_table_add(table, "score_id", VV_IDS(VV_FIELD(spans->items, samples[VV_MEMORY_OOM_SCORE])));
}

const vv_table_kind VV_COUNTER_TABLES[] = {
    {"cpu_frequency_counters", cpu_frequency_counters, true},
    {"cpu_idle_counters", cpu_idle_counters, true},
    {"_oom_score_intervals", oom_score_intervals, true},
    {"memory_rss_and_swap_per_process", memory_per_process, true},
    {"_scored_memory", scored_memory, true},
    {0},
};
