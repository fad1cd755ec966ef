#include "base/unicode.h"
#include "sql/functions/functions.h"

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

static const uint64_t FNV_BASIS = 0xcbf29ce484222325, FNV_PRIME = 0x100000001b3;

// 64-bit FNV-1a, so that the numbers are those that Perfetto gives.
static void hash(sqlite3_context *context, int count, sqlite3_value **values) {
  uint64_t state = FNV_BASIS;
  for (int i = 0; i < count; i++) {
    int type = sqlite3_value_type(values[i]);
    if (type != SQLITE_INTEGER && type != SQLITE_TEXT) {
      sqlite3_result_error(context, "HASH takes integers and text, and no NULL", -1);
      return;
    }
    int64_t integer = type == SQLITE_INTEGER ? sqlite3_value_int64(values[i]) : 0;
    vv_text bytes = type == SQLITE_TEXT ? vv_sql_text(values[i])
                                        : (vv_text){(const char *)&integer, sizeof integer};
    for (size_t at = 0; at < bytes.size; at++) {
      state = (state ^ (uint8_t)bytes.data[at]) * FNV_PRIME;
    }
  }
  sqlite3_result_int64(context, (int64_t)state);
}

static void reverse(sqlite3_context *context, __attribute__((unused)) int count,
                    sqlite3_value **values) {
  vv_text rest = vv_sql_text(values[0]);
  if (!rest.data) return;
  size_t size = rest.size;
  char *reversed = sqlite3_malloc64(size + 1);
  if (!reversed) {
    sqlite3_result_error_nomem(context);
    return;
  }
  while (rest.size) {
    const char *character = rest.data;
    vv_utf8_consume(&rest);
    memcpy(reversed + rest.size, character, rest.data - character);
  }
  sqlite3_result_text(context, reversed, (int)size, sqlite3_free);
}

// Perfetto's gives a number, where that of later SQLite gives bytes.
static void unhex(sqlite3_context *context, int count, sqlite3_value **values) {
  uint64_t number;
  if (vv_any_is_null(count, values)) return;
  if (vv_text_to_hex(vv_text_trim(vv_sql_text(values[0])), &number)) {
    sqlite3_result_int64(context, (int64_t)number);
  } else {
    sqlite3_result_error(context, "UNHEX takes up to 16 hexadecimal digits", -1);
  }
}

// The rest are SQLite's own in the version that Perfetto has.

static void join_texts(sqlite3_context *context, vv_text separator, int count,
                       sqlite3_value **values) {
  sqlite3_str *joined = sqlite3_str_new(sqlite3_context_db_handle(context));
  for (int i = 0, parts = 0; i < count; i++) {
    vv_text part = vv_sql_text(values[i]);
    if (!part.data) continue;
    if (parts++) sqlite3_str_append(joined, separator.data, (int)separator.size);
    sqlite3_str_append(joined, part.data, (int)part.size);
  }
  vv_result_built(context, joined);
}

static void concat(sqlite3_context *context, int count, sqlite3_value **values) {
  join_texts(context, vv_text_of(""), count, values);
}

static void concat_ws(sqlite3_context *context, int count, sqlite3_value **values) {
  if (count && !vv_any_is_null(1, values)) {
    join_texts(context, vv_sql_text(values[0]), count - 1, values + 1);
  }
}

static void octet_length(sqlite3_context *context, int count, sqlite3_value **values) {
  if (!vv_any_is_null(count, values)) sqlite3_result_int(context, sqlite3_value_bytes(values[0]));
}

// Pairs of a condition and its value, and perhaps a last value for when none holds.
static void choose(sqlite3_context *context, int count, sqlite3_value **values) {
  int at = 0;
  while (at + 1 < count && !sqlite3_value_double(values[at])) at += 2;
  if (at < count) sqlite3_result_value(context, values[VV_MIN(at + 1, count - 1)]);
}

const vv_builtin VV_TEXT_FUNCTIONS[] = {
    {"str_split", 3, .call = str_split},
    {"hash", -1, .call = hash},
    {"reverse", 1, .call = reverse},
    {"unhex", 1, .call = unhex},
    {"concat", -1, .call = concat},
    {"concat_ws", -1, .call = concat_ws},
    {"octet_length", 1, .call = octet_length},
    {"if", -1, .call = choose},
    {"iif", 2, .call = choose},
    {0},
};
