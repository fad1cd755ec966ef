#include "sql/tables/tables.h"

typedef struct {
  const char *name, *key;
  vv_sql_type type;
} lifted_arg;

static const lifted_arg TOKENS[] = {
    {"display_frame_token", "Display frame token", VV_SQL_INTEGER},
    {"surface_frame_token", "Surface frame token", VV_SQL_INTEGER},
};

// Expected frames have only the first.
static const lifted_arg DETAILS[] = {
    {"layer_name", "Layer name", VV_SQL_TEXT},
    {"present_type", "Present type", VV_SQL_TEXT},
    {"on_time_finish", "On time finish", VV_SQL_INTEGER},
    {"gpu_composition", "GPU composition", VV_SQL_INTEGER},
    {"jank_type", "Jank type", VV_SQL_TEXT},
    {"jank_severity_type", "Jank severity type", VV_SQL_TEXT},
    {"prediction_type", "Prediction type", VV_SQL_TEXT},
    {"jank_tag", "Jank tag", VV_SQL_TEXT},
    {"jank_tag_experimental", "Jank tag (experimental)", VV_SQL_TEXT},
    {"jank_score", "Jank Severity Score", VV_SQL_REAL},
    {"latched_unsignaled_count", "Latched unsignaled count", VV_SQL_INTEGER},
    {"addressable_unsignaled_latch_count", "Addressable unsignaled latch count", VV_SQL_INTEGER},
    {"latched_fence_state", "Latched fence state", VV_SQL_TEXT},
};

static void lift(vv_table *table, const lifted_arg *args, size_t count) {
  vv_cells sets = VV_ARRAY(table->trace->slices.args);
  for (size_t i = 0; i < count; i++) {
    vv_table_add(table, args[i].name, vv_arg_column(table->trace, sets, args[i].key, args[i].type));
  }
}

static void add_columns(vv_table *table, size_t detail_count) {
  vv_table_extend(table, "_slice",
                  "id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id");
  lift(table, TOKENS, VV_LENGTH(TOKENS));
  vv_table_extend(table, "_slice", "upid");
  lift(table, DETAILS, detail_count);
}

static bool has_track_type(const vv_table *table, uint32_t row, const char *type) {
  const vv_trace *trace = table->trace;
  return vv_text_is(vv_trace_text(trace, trace->tracks.items[trace->slices.track[row]].type), type);
}

static bool is_expected(const vv_table *table, uint32_t row) {
  return has_track_type(table, row, "android_expected_frame_timeline");
}

static bool is_actual(const vv_table *table, uint32_t row) {
  return has_track_type(table, row, "android_actual_frame_timeline");
}

static void expected_frames(vv_table *table) {
  add_columns(table, 1);
  vv_table_keep(table, is_expected);
}

static void actual_frames(vv_table *table) {
  add_columns(table, VV_LENGTH(DETAILS));
  vv_table_keep(table, is_actual);
}

const vv_table_kind VV_FRAME_TABLES[] = {
    {"expected_frame_timeline_slice", expected_frames, false},
    {"actual_frame_timeline_slice", actual_frames, false},
    {0},
};
