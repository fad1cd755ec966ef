#include "sql/builtins.h"

#include "analysis/contention.h"
#include "sql/tables/tables.h"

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
  const vv_trace *trace = sqlite3_user_data(context);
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
  } else if (arg->type == VV_ARG_REAL) {
    sqlite3_result_double(context, arg->real);
  }
}

// The part with this number, from 0; NULL if there are fewer.
static void str_split(sqlite3_context *context, __attribute__((unused)) int count,
                      sqlite3_value **values) {
  vv_text rest = vv_sql_text(values[0]), separator = vv_sql_text(values[1]);
  int64_t wanted = sqlite3_value_int64(values[2]);
  if (!separator.size || sqlite3_value_type(values[2]) != SQLITE_INTEGER || wanted < 0) {
    sqlite3_result_error(context, "STR_SPLIT takes a text, a separator and a number from 0", -1);
    return;
  }
  for (; rest.data; wanted--) {
    const char *end = memmem(rest.data, rest.size, separator.data, separator.size);
    if (!wanted) {
      sqlite3_result_text(context, rest.data, end ? end - rest.data : (int)rest.size,
                          SQLITE_TRANSIENT);
      return;
    }
    rest = end ? vv_text_between(end + separator.size, vv_text_end(rest)) : (vv_text){0};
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

void vv_sql_add_builtins(sqlite3 *db, vv_trace *trace) {
  int flags = VV_PURE_FUNCTION;
  if (sqlite3_create_function(db, "extract_arg", 2, flags, trace, extract_arg, NULL, NULL) ||
      sqlite3_create_function(db, "str_split", 3, flags, NULL, str_split, NULL, NULL) ||
      sqlite3_create_function(db, "_contention_part", 2, flags, NULL, contention_part, NULL,
                              NULL) ||
      sqlite3_create_function(db, "_pprof", 2, flags, NULL, NULL, vv_pprof_step, vv_pprof_final) ||
      !vv_sql_add_rounding(db)) {
    vv_out_of_memory();
  }
}
