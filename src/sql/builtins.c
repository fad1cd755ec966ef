#include "sql/builtins.h"

#include "sql/tables/tables.h"

enum { PURE = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

static vv_text text_of(sqlite3_value *value) {
  const char *data = (const char *)sqlite3_value_text(value);
  return (vv_text){data, sqlite3_value_bytes(value)};
}

// SQLite keeps the number of a constant key from one row to the next.
static vv_string key_of(sqlite3_context *context, const vv_trace *trace, sqlite3_value *value) {
  uintptr_t kept = (uintptr_t)sqlite3_get_auxdata(context, 1);
  if (kept) return (vv_string)(kept - 1);
  vv_string key = vv_strings_find(&trace->strings, text_of(value));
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
  vv_text rest = text_of(values[0]), separator = text_of(values[1]);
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

void vv_sql_add_builtins(sqlite3 *db, vv_trace *trace) {
  if (sqlite3_create_function(db, "extract_arg", 2, PURE, trace, extract_arg, NULL, NULL) ||
      sqlite3_create_function(db, "str_split", 3, PURE, NULL, str_split, NULL, NULL)) {
    vv_out_of_memory();
  }
}
