#include "analysis/drawn_frames.h"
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

static int by_slice(const void *a, const void *b) {
  return VV_COMPARE(((const vv_frame_part *)a)->slice, ((const vv_frame_part *)b)->slice);
}

// Returns the column of the slices.
static vv_column add_parts(vv_table *table, vv_frame_role role) {
  const vv_frame_parts *parts = vv_trace_frame_parts(table->trace);
  vv_frame_part *rows = VV_TABLE_ALLOC(table, vv_frame_part, parts->count + 1);
  size_t count = 0;
  VV_EACH (part, parts) {
    if (part->role == role) rows[count++] = *part;
  }
  qsort(rows, count, sizeof *rows, by_slice);
  vv_table_set_rows(table, count);
  vv_table_add(table, "id", VV_IDS(VV_FIELD(rows, slice)));
  vv_table_add(table, "frame_id", VV_INT64S(VV_FIELD(rows, vsync)));
  return VV_IDS(VV_FIELD(rows, slice));
}

static void do_frames(vv_table *table) {
  vv_table_borrow(table, add_parts(table, VV_DO_FRAME), "_slice", "utid ui_thread_utid, upid, ts");
}

static void draw_frames(vv_table *table) {
  vv_table_borrow(table, add_parts(table, VV_DRAW_FRAME), "_slice",
                  "utid render_thread_utid, upid");
}

static vv_column slices_in_role(const vv_drawn_frames *frames, vv_frame_role role) {
  return VV_IDS(VV_FIELD(frames->items, slices[role]));
}

static void add_times(vv_table *table, const vv_drawn_frames *frames) {
  vv_table_set_rows(table, frames->count);
  vv_table_add(table, "frame_id", VV_INT64S(VV_FIELD(frames->items, id)));
  vv_table_add(table, "ts", VV_INT64S(VV_FIELD(frames->items, ts)));
  vv_table_add(table, "dur", VV_INT64S(VV_FIELD(frames->items, dur)));
}

static void add_slices(vv_table *table, const vv_drawn_frames *frames) {
  vv_table_add(table, "do_frame_id", slices_in_role(frames, VV_DO_FRAME));
  vv_table_add(table, "draw_frame_id", slices_in_role(frames, VV_DRAW_FRAME));
  vv_table_add(table, "actual_frame_timeline_id", slices_in_role(frames, VV_ACTUAL_FRAME));
  vv_table_add(table, "expected_frame_timeline_id", slices_in_role(frames, VV_EXPECTED_FRAME));
  vv_table_borrow(table, slices_in_role(frames, VV_DRAW_FRAME), "_slice",
                  "utid render_thread_utid");
  vv_table_borrow(table, slices_in_role(frames, VV_DO_FRAME), "_slice", "utid ui_thread_utid");
}

static void add_process(vv_table *table, const vv_drawn_frames *frames) {
  vv_table_add(table, "upid", VV_IDS(VV_FIELD(frames->items, upid)));
  vv_table_borrow(table, slices_in_role(frames, VV_DO_FRAME), "_slice", "process_name");
}

static void android_frames(vv_table *table) {
  static const uint32_t ONE = 1;
  const vv_drawn_frames *frames = vv_trace_drawn_frames(table->trace);
  const vv_drawn_frame *rows = frames->items;
  add_times(table, frames);
  add_slices(table, frames);
  vv_table_add(table, "actual_frame_timeline_count",
               VV_IDS(VV_FIELD(rows, counts[VV_ACTUAL_FRAME])));
  vv_table_add(table, "expected_frame_timeline_count", VV_IDS(((vv_cells){(const char *)&ONE, 0})));
  vv_table_add(table, "draw_frame_count", VV_IDS(VV_FIELD(rows, counts[VV_DRAW_FRAME])));
  add_process(table, frames);
}

static bool frame_end(const vv_column *column, uint32_t row, int64_t *key) {
  const vv_drawn_frame *frame = vv_cell(column->cells, row);
  return !__builtin_add_overflow(frame->ts, frame->dur, key);
}

// A layer's name ends in # and its id. The one cell is the column of the names.
static bool layer_id(const vv_column *column, uint32_t row, int64_t *key) {
  if (!vv_column_read(vv_cell(column->cells, row), row, key)) return false;
  vv_text name = vv_trace_text(column->trace, (vv_string)*key);
  vv_text_split(&name, '#');
  *key = 0;
  vv_text_consume_int(&name, key);
  return name.data;
}

static void frame_layers(vv_table *table) {
  const vv_drawn_frames *frames = vv_trace_frame_layers(table->trace);
  add_times(table, frames);
  vv_table_add(table, "ts_end", vv_computed_from(VV_ARRAY(frames->items), frame_end));
  add_slices(table, frames);
  const vv_column *names = &table->columns[table->column_count + 1];
  vv_table_add(table, "layer_id", vv_computed_from((vv_cells){(const char *)names, 0}, layer_id));
  vv_table_borrow(table, slices_in_role(frames, VV_ACTUAL_FRAME), "actual_frame_timeline_slice",
                  "layer_name");
  add_process(table, frames);
}

const vv_table_kind VV_FRAME_TABLES[] = {
    {"expected_frame_timeline_slice", expected_frames, false},
    {"actual_frame_timeline_slice", actual_frames, false},
    {"android_frames_choreographer_do_frame", do_frames, true},
    {"android_frames_draw_frame", draw_frames, true},
    {"android_frames", android_frames, true},
    {"android_frames_layers", frame_layers, true},
    {0},
};
