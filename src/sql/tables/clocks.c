// The recorder's readings of the other clocks, and times converted by them.
#include <time.h>

#include "sql/connection.h"
#include "sql/functions/functions.h"
#include "sql/tables/tables.h"
#include "wire/fields/packet.h"

enum { NS_PER_SECOND = 1000000000 };

static void clock_snapshot(vv_table *table) {
  static const char *const NAMES[] = {NULL,        "REALTIME",         "REALTIME_COARSE",
                                      "MONOTONIC", "MONOTONIC_COARSE", "MONOTONIC_RAW",
                                      "BOOTTIME"};
  vv_trace *trace = table->trace;
  const vv_clock_sample *rows = trace->clock_samples.items;
  vv_string *names = VV_TABLE_ALLOC(table, vv_string, trace->clock_samples.count);
  for (size_t row = 0; row < trace->clock_samples.count; row++) {
    uint32_t id = rows[row].clock_id;
    if (id && id < VV_LENGTH(NAMES)) names[row] = vv_trace_intern(trace, NAMES[id]);
  }
  vv_table_set_rows(table, trace->clock_samples.count);
  vv_table_add(table, "id", VV_ROW_NUMBER);
  vv_table_add(table, "ts", VV_INT64S(VV_FIELD(rows, ts)));
  vv_table_add(table, "clock_id", VV_IDS(VV_FIELD(rows, clock_id)));
  vv_table_add(table, "clock_name", VV_STRINGS(VV_ARRAY(names)));
  vv_table_add(table, "clock_value", VV_INT64S(VV_FIELD(rows, value)));
  vv_table_add(table, "snapshot_id", VV_IDS(VV_FIELD(rows, snapshot)));
  vv_table_add(table, "machine_id", vv_zero_column());
}

const vv_table_kind VV_CLOCK_TABLES[] = {{"clock_snapshot", clock_snapshot, false}, {0}};

// By clock, and then by time.
typedef VV_VEC(vv_clock_sample) sorted_samples;

static int by_clock_and_time(const void *left, const void *right) {
  const vv_clock_sample *a = left, *b = right;
  return a->clock_id != b->clock_id ? VV_COMPARE(a->clock_id, b->clock_id)
                                    : VV_COMPARE(a->ts, b->ts);
}

static void sort_samples(vv_trace *trace, void *derived) {
  sorted_samples *sorted = derived;
  VV_EACH (sample, &trace->clock_samples) vv_vec_push(sorted, *sample);
  vv_vec_sort(sorted, by_clock_and_time);
}

static void free_samples(void *derived) { vv_vec_free((sorted_samples *)derived); }

typedef struct {
  vv_trace *trace;
  vv_clock_sample wanted;
  bool is_known;
} conversion;

// A clock that stood still, as in suspend, is taken to have done so just before its next reading.
static bool find_value(void *context, __attribute__((unused)) vv_error *error) {
  static const vv_derivation SORTED = {sizeof(sorted_samples), sort_samples, free_samples};
  conversion *self = context;
  vv_clock_sample *wanted = &self->wanted;
  const sorted_samples *sorted = vv_trace_derive(self->trace, &SORTED);
  const vv_clock_sample *rows = sorted->items;
  size_t low = 0;
  for (size_t high = sorted->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (by_clock_and_time(&rows[middle], wanted) <= 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  bool has_earlier = low && rows[low - 1].clock_id == wanted->clock_id;
  bool has_later = low < sorted->count && rows[low].clock_id == wanted->clock_id;
  if (!(self->is_known = has_earlier || has_later)) return true;
  const vv_clock_sample *base = &rows[low - has_earlier];
  wanted->value = (int64_t)((uint64_t)wanted->ts - (uint64_t)base->ts + (uint64_t)base->value);
  if (has_later && rows[low].value >= base->value) {
    wanted->value = VV_MIN(wanted->value, rows[low].value);
  }
  return true;
}

// False if the result is NULL, or an error that has been set.
static bool convert(sqlite3_context *context, sqlite3_value *ts, uint32_t clock_id,
                    int64_t *value) {
  if (sqlite3_value_type(ts) == SQLITE_NULL) return false;
  conversion job = {((vv_sql *)sqlite3_user_data(context))->catalog.trace,
                    {.ts = sqlite3_value_int64(ts), .clock_id = clock_id},
                    false};
  vv_error error;
  if (!vv_guard(find_value, &job, &error)) sqlite3_result_error_nomem(context);
  *value = job.wanted.value;
  return job.is_known;
}

static void to_monotonic(sqlite3_context *context, __attribute__((unused)) int count,
                         sqlite3_value **values) {
  int64_t ns;
  if (convert(context, *values, VV_CLOCK_MONOTONIC, &ns)) sqlite3_result_int64(context, ns);
}

static void to_realtime(sqlite3_context *context, __attribute__((unused)) int count,
                        sqlite3_value **values) {
  int64_t ns;
  if (convert(context, *values, VV_CLOCK_REALTIME, &ns)) sqlite3_result_int64(context, ns);
}

static void abs_time_str(sqlite3_context *context, __attribute__((unused)) int count,
                         sqlite3_value **values) {
  int64_t ns;
  struct tm utc;
  char date[32];
  if (!convert(context, *values, VV_CLOCK_REALTIME, &ns) || ns < 0) return;
  strftime(date, sizeof date, "%FT%T", gmtime_r(&(time_t){ns / NS_PER_SECOND}, &utc));
  sqlite3_result_text(context, sqlite3_mprintf("%s.%09d", date, (int)(ns % NS_PER_SECOND)), -1,
                      sqlite3_free);
}

const vv_builtin VV_CLOCK_FUNCTIONS[] = {
    {"to_monotonic", 1, .call = to_monotonic},
    {"to_realtime", 1, .call = to_realtime},
    {"abs_time_str", 1, .call = abs_time_str},
    {0},
};
