// _count_distinct(x): count(DISTINCT x), by hashing.
#include "sql/connection.h"
#include "sql/functions/functions.h"
#include "sql/value.h"

typedef struct {
  vv_map integers, reals;
  vv_map known_texts;  // by their numbers in the trace
  vv_strings other_texts, blobs;
  const vv_trace *trace;
  vv_value value;  // the one to add
} value_set;

static bool add_value(void *context, __attribute__((unused)) vv_error *error) {
  value_set *set = context;
  vv_value value = set->value;
  vv_text bytes = {value.data, value.size};
  if (value.type == VV_VALUE_INTEGER) {
    vv_map_put(&set->integers, value.integer, 0);
  } else if (value.type == VV_VALUE_REAL) {
    bool is_whole = vv_real_to_integer(value.real, &value.integer);
    vv_map_put(is_whole ? &set->integers : &set->reals, value.integer, 0);
  } else if (value.type == VV_VALUE_BYTES) {
    vv_strings_intern(&set->blobs, bytes);
  } else if (value.type == VV_VALUE_TEXT) {
    // The trace can come to know a text while the rows are being counted.
    if (vv_strings_find(&set->other_texts, bytes)) return true;
    vv_string known = vv_strings_find(&set->trace->strings, bytes);
    if (known) vv_map_put(&set->known_texts, known, 0);
    if (!known) vv_strings_intern(&set->other_texts, bytes);
  }
  return true;
}

static void step(sqlite3_context *context, __attribute__((unused)) int count,
                 sqlite3_value **values) {
  value_set *set = sqlite3_aggregate_context(context, sizeof *set);
  vv_error error;
  if (set) {
    set->trace = ((vv_sql *)sqlite3_user_data(context))->catalog.trace;
    set->value = vv_value_of(values[0]);
  }
  if (!set || !vv_guard(add_value, set, &error)) sqlite3_result_error_nomem(context);
}

static size_t count_of(const vv_strings *strings) { return strings->count - (strings->count > 0); }

static void finish(sqlite3_context *context) {
  value_set *set = sqlite3_aggregate_context(context, 0) ?: &(value_set){0};
  size_t count = set->integers.count + set->reals.count + set->known_texts.count +
                 count_of(&set->other_texts) + count_of(&set->blobs);
  sqlite3_result_int64(context, (int64_t)count);
  vv_map_free(&set->integers);
  vv_map_free(&set->reals);
  vv_map_free(&set->known_texts);
  vv_strings_free(&set->other_texts);
  vv_strings_free(&set->blobs);
}

const vv_builtin VV_COUNT_DISTINCT[] = {{"_count_distinct", 1, step, finish, NULL, NULL}, {0}};
