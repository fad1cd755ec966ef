#include "analysis/groups.h"
#include "sql/tables/tables.h"

#define SLICE_TRACK_COLUMNS "id, name, type, parent_id, source_arg_set_id, machine_id"
#define COUNTER_TRACK_COLUMNS SLICE_TRACK_COLUMNS ", unit, description"

static void find_dimensions(vv_trace *trace, void *derived) {
  vv_arg_set *sets = *(vv_arg_set **)derived = vv_alloc(trace->tracks.count, sizeof *sets);
  VV_EACH (track, &trace->tracks) {
    const char *owner = track->utid != VV_NONE ? "utid" : track->upid != VV_NONE ? "upid" : "cpu";
    uint32_t id = track->utid & track->upid & track->cpu;
    vv_arg args[2];
    size_t count = 0;
    if (id != VV_NONE) args[count++] = vv_arg_of(vv_trace_intern(trace, owner), VV_ARG_INT, id);
    if (track->name) {
      args[count++] = vv_arg_of(vv_trace_intern(trace, "name"), VV_ARG_STRING, track->name);
    }
    *sets++ = vv_args_intern(&trace->args, args, count);
  }
}

static void free_dimensions(void *derived) { free(*(vv_arg_set **)derived); }

const vv_arg_set *vv_track_dimensions(vv_trace *trace) {
  static const vv_derivation DIMENSIONS = {sizeof(vv_arg_set *), find_dimensions, free_dimensions};
  return *(vv_arg_set *const *)vv_trace_derive(trace, &DIMENSIONS);
}

static void any_track(vv_table *table) {
  vv_trace *trace = table->trace;
  const vv_track *rows = trace->tracks.items;
  const vv_arg_set *dimensions = vv_track_dimensions(trace);
  uint32_t *owners = VV_TABLE_ALLOC(table, uint32_t, trace->tracks.count);
  for (uint32_t row = 0; row < trace->tracks.count; row++) owners[row] = vv_track_upid(trace, row);
  vv_table_set_rows(table, trace->tracks.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "name", VV_STRINGS(VV_FIELD(rows, name)));
  vv_table_add(table, "type", VV_STRINGS(VV_FIELD(rows, type)));
  vv_table_add(table, "dimension_arg_set_id", VV_ARG_SETS(VV_ARRAY(dimensions)));
  vv_table_add(table, "parent_id", VV_IDS(VV_FIELD(rows, parent)));
  vv_table_add(table, "source_arg_set_id", VV_ARG_SETS(VV_FIELD(rows, source_args)));
  vv_table_add(table, "machine_id", vv_zero_column());
  vv_table_add(table, "track_group_id", vv_null_column(VV_SQL_INTEGER));
  vv_table_add(table, "unit", VV_STRINGS(VV_FIELD(rows, unit)));
  vv_table_add(table, "description",
               vv_arg_column(trace, VV_FIELD(rows, source_args), "description", VV_SQL_TEXT));
  vv_table_add(table, "utid", VV_IDS(VV_FIELD(rows, utid)));
  vv_table_add(table, "upid", VV_IDS(VV_FIELD(rows, upid)));
  vv_table_add(table, "cpu", VV_IDS(VV_FIELD(rows, cpu)));
  vv_table_add(table, "owner_upid", VV_IDS(VV_ARRAY(owners)));
}

static void track(vv_table *table) {
  vv_table_extend(table, "_track",
                  "id, name, type, dimension_arg_set_id, parent_id, source_arg_set_id, machine_id, "
                  "track_group_id");
}

static bool is_counter(const vv_table *table, uint32_t row) {
  return table->trace->tracks.items[row].is_counter;
}

static void counter_track(vv_table *table) {
  vv_table_extend(table, "_track",
                  "id, name, parent_id, type, dimension_arg_set_id, source_arg_set_id, machine_id, "
                  "unit, description");
  vv_table_keep(table, is_counter);
}

// In the tables below, the last column names the track's owner.
static bool has_owner(const vv_table *table, uint32_t row) {
  int64_t owner;
  return vv_column_read(&table->columns[table->column_count - 1], row, &owner);
}

static bool is_owned_counter(const vv_table *table, uint32_t row) {
  return is_counter(table, row) && has_owner(table, row);
}

static bool is_owned_slice_track(const vv_table *table, uint32_t row) {
  return !is_counter(table, row) && has_owner(table, row);
}

#define OWNED_TRACKS(owner, column)                                      \
  static void owner##_track(vv_table *table) {                           \
    vv_table_extend(table, "_track", SLICE_TRACK_COLUMNS ", " column);   \
    vv_table_keep(table, is_owned_slice_track);                          \
  }                                                                      \
  static void owner##_counter_track(vv_table *table) {                   \
    vv_table_extend(table, "_track", COUNTER_TRACK_COLUMNS ", " column); \
    vv_table_keep(table, is_owned_counter);                              \
  }

OWNED_TRACKS(thread, "utid")
OWNED_TRACKS(process, "upid")
OWNED_TRACKS(cpu, "cpu")

static void counter(vv_table *table) {
  const vv_counters *counters = &table->trace->counters;
  vv_table_set_rows(table, counters->count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ts", VV_TIMES(VV_ARRAY(counters->ts)));
  vv_table_add(table, "track_id", VV_IDS(VV_ARRAY(counters->track)));
  vv_table_add(table, "value", VV_REALS(VV_ARRAY(counters->value)));
  vv_table_add(table, "arg_set_id", vv_null_column(VV_SQL_INTEGER));
}

static void counters(vv_table *table) {
  counter(table);
  vv_table_borrow(table, *vv_table_column(table, "track_id"), "_track", "name, unit");
}

const vv_table_kind VV_TRACK_TABLES[] = {
    {"_track", any_track, true},
    {"track", track, false},
    {"thread_track", thread_track, false},
    {"process_track", process_track, false},
    {"cpu_track", cpu_track, false},
    {"counter_track", counter_track, false},
    {"thread_counter_track", thread_counter_track, false},
    {"process_counter_track", process_counter_track, false},
    {"cpu_counter_track", cpu_counter_track, false},
    {"counter", counter, false},
    {"counters", counters, false},
    {0},
};
