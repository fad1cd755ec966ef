#include <inttypes.h>
#include <stdio.h>

#include "import/raw_events.h"
#include "sql/tables/tables.h"

static const char *const TYPE_NAMES[] = {
    [VV_ARG_INT] = "int",   [VV_ARG_UINT] = "uint",       [VV_ARG_STRING] = "string",
    [VV_ARG_REAL] = "real", [VV_ARG_POINTER] = "pointer", [VV_ARG_BOOL] = "bool",
    [VV_ARG_JSON] = "json", [VV_ARG_NULL] = "null",       [VV_ARG_WIDE] = "real",
};

bool vv_arg_read(const vv_arg *arg, vv_sql_type type, int64_t *key) {
  *key = arg->integer;
  switch (arg->type) {
    case VV_ARG_NULL:
      return false;
    case VV_ARG_REAL:
    case VV_ARG_WIDE:
      return type == VV_SQL_REAL && vv_real_to_key(vv_arg_number(arg), key);
    case VV_ARG_STRING:
    case VV_ARG_JSON:
      return type == VV_SQL_TEXT && arg->integer;
    default:
      return type == VV_SQL_INTEGER;
  }
}

static bool value_in_set(const vv_column *column, uint32_t row, int64_t *key) {
  vv_arg_set set = vv_load32(vv_cell(column->cells, row));
  const vv_arg *arg = vv_args_find(&column->trace->args, set, column->parameter);
  return arg && vv_arg_read(arg, column->type, key);
}

vv_column vv_arg_column(const vv_trace *trace, vv_cells sets, const char *key, vv_sql_type type) {
  return (vv_column){.kind = VV_CELL_COMPUTED,
                     .type = type,
                     .cells = sets,
                     .compute = value_in_set,
                     .parameter = vv_trace_find(trace, key)};
}

static bool value(const vv_column *column, uint32_t row, int64_t *key) {
  return vv_arg_read(&column->trace->args.rows[row], column->type, key);
}

// ftrace_event adds rows, which can move them under another connection's table.
static bool full_key(const vv_column *column, uint32_t row, int64_t *key) {
  return (*key = column->trace->args.rows[row].key) != 0;
}

static bool flat_key(const vv_column *column, uint32_t row, int64_t *key) {
  return (*key = column->trace->args.rows[row].flat_key) != 0;
}

// The cells are the names of the types.
static bool value_type(const vv_column *column, uint32_t row, int64_t *key) {
  *key = ((const vv_string *)column->cells.first)[column->trace->args.rows[row].type];
  return true;
}

static void display_value(const vv_column *column, uint32_t row, sqlite3_context *result) {
  const vv_arg *arg = &column->trace->args.rows[row];
  char text[32];
  switch (arg->type) {
    case VV_ARG_INT:
      snprintf(text, sizeof text, "%" PRId64, arg->integer);
      break;
    case VV_ARG_UINT:
    case VV_ARG_WIDE:
      snprintf(text, sizeof text, "%" PRIu64, (uint64_t)arg->integer);
      break;
    case VV_ARG_POINTER:
      snprintf(text, sizeof text, "0x%" PRIx64, (uint64_t)arg->integer);
      break;
    case VV_ARG_BOOL:
      snprintf(text, sizeof text, "%s", arg->integer ? "true" : "false");
      break;
    case VV_ARG_REAL:
      if (isnan(arg->real)) return;
      sqlite3_snprintf(sizeof text, text, "%!.15g", arg->real);  // as CAST writes it
      break;
    case VV_ARG_STRING:
    case VV_ARG_JSON:
      vv_result_string(result, column->trace, (vv_string)arg->integer);
      return;
    default:
      return;
  }
  sqlite3_result_text(result, text, -1, SQLITE_TRANSIENT);
}

static bool looks_up_sets(const vv_table *table, const sqlite3_index_info *request) {
  for (int term = 0; term < request->nConstraint; term++) {
    const struct sqlite3_index_constraint *constraint = &request->aConstraint[term];
    if (constraint->op == SQLITE_INDEX_CONSTRAINT_EQ &&
        constraint->iColumn == vv_table_column(table, "arg_set_id") - table->columns) {
      return true;
    }
  }
  return false;
}

// A statement that goes through all arguments must also see those of ftrace_event. One that looks
// sets up can have their ids only from that table, which then reads them itself.
static bool catch_up(vv_table *table, const sqlite3_index_info *request, vv_error *error) {
  bool needs_all = !table->catalog->takes_args_as_they_are && !looks_up_sets(table, request);
  // If the input is gone, the other arguments are still of use.
  if (needs_all) vv_trace_read_raw_events(table->trace, VV_RAW_WHOLE, error);
  if (table->row_limit != table->trace->args.row_count) vv_catalog_refresh(table->catalog, "args");
  return true;
}

static void args(vv_table *table) {
  table->fill = catch_up;
  vv_track_dimensions(table->trace);
  const vv_args *source = &table->trace->args;
  vv_arg_set *sets = VV_TABLE_ALLOC(table, vv_arg_set, source->row_count);
  for (uint32_t set = 1, row = 0; set < source->set_count; set++) {
    while (row < source->ends[set]) sets[row++] = set;
  }
  vv_string *type_names = VV_TABLE_ALLOC(table, vv_string, VV_LENGTH(TYPE_NAMES));
  for (size_t type = 0; type < VV_LENGTH(TYPE_NAMES); type++) {
    type_names[type] = vv_trace_intern(table->trace, TYPE_NAMES[type]);
  }
  vv_column type_column = VV_COMPUTED(TEXT, value_type);
  type_column.cells.first = (const char *)type_names;

  vv_table_set_rows(table, source->row_count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "arg_set_id", VV_ARG_SETS(VV_ARRAY(sets)));
  vv_table_add(table, "flat_key", VV_COMPUTED(TEXT, flat_key));
  vv_table_add(table, "key", VV_COMPUTED(TEXT, full_key));
  vv_table_add(table, "int_value", VV_COMPUTED(INTEGER, value));
  vv_table_add(table, "string_value", VV_COMPUTED(TEXT, value));
  vv_table_add(table, "real_value", VV_COMPUTED(REAL, value));
  vv_table_add(table, "value_type", type_column);
  vv_table_add(table, "display_value",
               (vv_column){.kind = VV_CELL_OPAQUE, .type = VV_SQL_TEXT, .emit = display_value});
}

const vv_table_kind VV_ARG_TABLES[] = {{"args", args, false}, {0}};
