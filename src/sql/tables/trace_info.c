// The tables about the trace as a whole.
#include "sql/tables/tables.h"

static const char *const SEVERITIES[] = {
    [VV_SEVERITY_INFO] = "info",
    [VV_SEVERITY_NOTICE] = "notice",
    [VV_SEVERITY_DATA_LOSS] = "data_loss",
    [VV_SEVERITY_ERROR] = "error",
};

typedef struct {
  int64_t value;
  uint32_t key, index;
  vv_string name, severity, source, description;
} stat_row;

static stat_row row_of_stat(vv_trace *trace, vv_stat stat, uint32_t index, int64_t value) {
  const vv_stat_info *info = &VV_STAT_INFO[stat];
  return (stat_row){.value = value,
                    .key = stat,
                    .index = index,
                    .name = vv_trace_intern(trace, info->name),
                    .severity = vv_trace_intern(trace, SEVERITIES[info->severity]),
                    .source = vv_trace_intern(trace, info->from_trace ? "trace" : "analysis"),
                    .description = vv_trace_intern(trace, info->description)};
}

static void stats(vv_table *table) {
  vv_trace *trace = table->trace;
  stat_row *rows = VV_TABLE_ALLOC(table, stat_row, VV_STAT_COUNT + trace->stats.indexed.count);
  size_t count = 0;
  for (vv_stat stat = 0; stat < VV_STAT_COUNT; stat++) {
    if (VV_STAT_INFO[stat].indexed) continue;
    rows[count++] = row_of_stat(trace, stat, VV_NONE, trace->stats.totals[stat]);
  }
  VV_EACH (entry, &trace->stats.indexed) {
    rows[count++] = row_of_stat(trace, entry->stat, entry->index, entry->value);
  }
  vv_table_set_rows(table, count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "name", VV_STRINGS(VV_FIELD(rows, name)));
  vv_table_add(table, "key", VV_IDS(VV_FIELD(rows, key)));
  vv_table_add(table, "idx", VV_IDS(VV_FIELD(rows, index)));
  vv_table_add(table, "severity", VV_STRINGS(VV_FIELD(rows, severity)));
  vv_table_add(table, "source", VV_STRINGS(VV_FIELD(rows, source)));
  vv_table_add(table, "value", VV_INT64S(VV_FIELD(rows, value)));
  vv_table_add(table, "description", VV_STRINGS(VV_FIELD(rows, description)));
  vv_table_add(table, "machine_id", vv_null_column(VV_SQL_INTEGER));
  vv_table_add(table, "trace_id", vv_null_column(VV_SQL_INTEGER));
}

static bool metadata_integer(const vv_column *column, uint32_t row, int64_t *key) {
  const vv_metadata *entry = &column->trace->metadata.items[row];
  *key = entry->integer;
  return !entry->text;
}

static void metadata(vv_table *table) {
  vv_trace *trace = table->trace;
  const vv_metadata *rows = trace->metadata.items;
  vv_string *key_types = VV_TABLE_ALLOC(table, vv_string, trace->metadata.count);
  for (size_t row = 0; row < trace->metadata.count; row++) {
    key_types[row] = vv_trace_intern(trace, rows[row].multi ? "multi" : "single");
  }
  vv_table_set_rows(table, trace->metadata.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "name", VV_STRINGS(VV_FIELD(rows, name)));
  vv_table_add(table, "key_type", VV_STRINGS(VV_ARRAY(key_types)));
  vv_table_add(table, "int_value", VV_COMPUTED(INTEGER, metadata_integer));
  vv_table_add(table, "str_value", VV_STRINGS(VV_FIELD(rows, text)));
  vv_table_add(table, "machine_id", vv_null_column(VV_SQL_INTEGER));
  vv_table_add(table, "trace_id", vv_null_column(VV_SQL_INTEGER));
}

static void trace_bounds(vv_table *table) {
  vv_table_set_rows(table, 1);
  vv_table_add(table, "start_ts", VV_INT64S(VV_ARRAY(&table->trace->start_ts)));
  vv_table_add(table, "end_ts", VV_INT64S(VV_ARRAY(&table->trace->end_ts)));
}

static void package_list(vv_table *table) {
  const vv_package *rows = table->trace->packages.items;
  vv_table_set_rows(table, table->trace->packages.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "package_name", VV_STRINGS(VV_FIELD(rows, name)));
  vv_table_add(table, "uid", VV_INT64S(VV_FIELD(rows, uid)));
  vv_table_add(table, "debuggable", VV_INTEGERS(BOOL, VV_FIELD(rows, debuggable)));
  vv_table_add(table, "profileable_from_shell",
               VV_INTEGERS(BOOL, VV_FIELD(rows, profileable_from_shell)));
  vv_table_add(table, "version_code", VV_INT64S(VV_FIELD(rows, version_code)));
}

static void android_logs(vv_table *table) {
  const vv_log *rows = table->trace->logs.items;
  vv_table_set_rows(table, table->trace->logs.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ts", VV_TIMES(VV_FIELD(rows, ts)));
  vv_table_add(table, "utid", VV_IDS(VV_FIELD(rows, utid)));
  vv_table_add(table, "prio", VV_IDS(VV_FIELD(rows, priority)));
  vv_table_add(table, "tag", VV_STRINGS(VV_FIELD(rows, tag)));
  vv_table_add(table, "msg", VV_STRINGS(VV_FIELD(rows, message)));
}

static void custom_packet(vv_table *table) {
  const vv_custom_packet *rows = table->trace->custom_packets.items;
  vv_table_set_rows(table, table->trace->custom_packets.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ts", VV_INT64S(VV_FIELD(rows, ts)));
  vv_table_add(table, "upid", VV_IDS(VV_FIELD(rows, upid)));
  vv_table_add(table, "field_number", VV_IDS(VV_FIELD(rows, field_number)));
  vv_table_add(table, "name", VV_STRINGS(VV_FIELD(rows, name)));
  vv_table_add(table, "arg_set_id", VV_ARG_SETS(VV_FIELD(rows, args)));
}

const vv_table_kind VV_TRACE_TABLES[] = {
    {"stats", stats, false},
    {"metadata", metadata, false},
    {"trace_bounds", trace_bounds, false},
    {"package_list", package_list, false},
    {"android_logs", android_logs, false},
    {"custom_packet", custom_packet, false},
    {0},
};
