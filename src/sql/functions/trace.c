// Functions that read the trace.
#include "analysis/contention.h"
#include "sql/connection.h"
#include "sql/functions/functions.h"
#include "sql/tables/tables.h"

static vv_trace *trace_of(sqlite3_context *context) {
  return ((vv_sql *)sqlite3_user_data(context))->catalog.trace;
}

// SQLite keeps the number of a constant key from one row to the next.
static vv_string key_of(sqlite3_context *context, const vv_trace *trace, sqlite3_value *value) {
  uintptr_t kept = (uintptr_t)sqlite3_get_auxdata(context, 1);
  if (kept) return (vv_string)(kept - 1);
  vv_string key = vv_strings_find(&trace->strings, vv_sql_text(value));
  sqlite3_set_auxdata(context, 1, (void *)((uintptr_t)key + 1), NULL);
  return key;
}

static void extract_arg(sqlite3_context *context, __attribute__((unused)) int count,
                        sqlite3_value **values) {
  const vv_trace *trace = trace_of(context);
  int set_type = sqlite3_value_type(values[0]), key_type = sqlite3_value_type(values[1]);
  if (set_type == SQLITE_NULL || key_type == SQLITE_NULL) return;
  if (set_type != SQLITE_INTEGER || key_type != SQLITE_TEXT) {
    sqlite3_result_error(context, "EXTRACT_ARG takes an arg_set_id and the text of a key", -1);
    return;
  }
  uint64_t set = sqlite3_value_int64(values[0]);
  if (set >= trace->args.set_count) return;
  const vv_arg *arg =
      vv_args_find(&trace->args, (vv_arg_set)set, key_of(context, trace, values[1]));
  int64_t key;
  if (!arg) return;
  if (vv_arg_read(arg, VV_SQL_INTEGER, &key)) {
    sqlite3_result_int64(context, key);
  } else if (vv_arg_read(arg, VV_SQL_TEXT, &key)) {
    vv_result_string(context, trace, (vv_string)key);
  } else if (vv_arg_read(arg, VV_SQL_REAL, &key)) {
    sqlite3_result_double(context, vv_arg_number(arg));
  }
}

typedef struct {
  sqlite3_context *context;
  sqlite3_value **values;
  vv_strings parts;
} contention_call;

static bool give_contention_part(void *context, __attribute__((unused)) vv_error *error) {
  contention_call *call = context;
  vv_contention row = vv_contention_parse(&call->parts, vv_sql_text(call->values[0]));
  const struct {
    const char *name;
    vv_string text;
    int64_t number;
  } parts[] = {
      {"blocking_thread", row.blocking_thread_name, -1},
      {"blocking_tid", 0, row.blocking_tid},
      {"blocking_method", row.blocking_method, -1},
      {"short_blocking_method", row.short_blocking_method, -1},
      {"blocking_src", row.blocking_src, -1},
      {"blocked_method", row.blocked_method, -1},
      {"short_blocked_method", row.short_blocked_method, -1},
      {"blocked_src", row.blocked_src, -1},
      {"waiter_count", 0, row.waiter_count},
  };
  for (size_t i = 0; i < VV_LENGTH(parts); i++) {
    if (!vv_text_is(vv_sql_text(call->values[1]), parts[i].name)) continue;
    vv_text text = vv_strings_text(&call->parts, parts[i].text);
    sqlite3_result_text(call->context, text.data, (int)text.size, SQLITE_TRANSIENT);
    if (parts[i].number >= 0) sqlite3_result_int64(call->context, parts[i].number);
  }
  return true;
}

// _contention_part(slice name, which part)
static void contention_part(sqlite3_context *context, __attribute__((unused)) int count,
                            sqlite3_value **values) {
  contention_call call = {.context = context, .values = values};
  vv_error error;
  if (!vv_guard(give_contention_part, &call, &error)) sqlite3_result_error_nomem(context);
  vv_strings_free(&call.parts);
}

static void trace_start(sqlite3_context *context, __attribute__((unused)) int count,
                        __attribute__((unused)) sqlite3_value **values) {
  sqlite3_result_int64(context, trace_of(context)->start_ts);
}

static void trace_end(sqlite3_context *context, __attribute__((unused)) int count,
                      __attribute__((unused)) sqlite3_value **values) {
  sqlite3_result_int64(context, trace_of(context)->end_ts);
}

static void trace_dur(sqlite3_context *context, __attribute__((unused)) int count,
                      __attribute__((unused)) sqlite3_value **values) {
  const vv_trace *trace = trace_of(context);
  sqlite3_result_int64(context, (int64_t)((uint64_t)trace->end_ts - (uint64_t)trace->start_ts));
}

// slice_is_ancestor(id, id of the one below); NULL unless both are slices.
static void slice_is_ancestor(sqlite3_context *context, int count, sqlite3_value **values) {
  const vv_slices *slices = &trace_of(context)->slices;
  uint64_t upper = sqlite3_value_int64(values[0]), lower = sqlite3_value_int64(values[1]);
  if (vv_any_is_null(count, values) || upper >= slices->count || lower >= slices->count) return;
  uint32_t above = slices->track[upper] == slices->track[lower] ? slices->parent[lower] : VV_NONE;
  while (above != VV_NONE && above > upper) above = slices->parent[above];
  sqlite3_result_int(context, above == upper);
}

const vv_builtin VV_TRACE_FUNCTIONS[] = {
    {"extract_arg", 2, .call = extract_arg},
    {"trace_start", 0, .call = trace_start},
    {"trace_end", 0, .call = trace_end},
    {"trace_dur", 0, .call = trace_dur},
    {"slice_is_ancestor", 2, .call = slice_is_ancestor},
    {"_contention_part", 2, .call = contention_part},
    {0},
};
