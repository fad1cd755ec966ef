// Statements of the SQL dialect, on a small trace. An input may fail or be stopped, but not crash.
#include "fuzz/fuzzer.h"
#include "sql/connection.h"

// Valid SQL can run for ever and fill any memory.
enum { STEPS_BETWEEN_CHECKS = 100, MOST_CHECKS = 2000, LONGEST_VALUE = 10000, MOST_ROWS = 10000 };

static vv_trace *open_trace(void) {
  enum { SLICES = 120 };
  sqlite3_str *json = sqlite3_str_new(NULL);
  for (int i = 0; i < SLICES; i++) {
    sqlite3_str_appendf(json,
                        "%c{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"name\":\"n%d\",\"ts\":%d,"
                        "\"dur\":%d,\"bind_id\":%d,\"flow_%s\":true,\"args\":{\"a\":%d}}",
                        i ? ',' : '[', i % 3, i % 7, i, i % 12 < 3 ? 11 : 1, i / 2,
                        i % 2 ? "in" : "out", i % 5);
  }
  sqlite3_str_appendall(json, "]");
  vv_error error;
  vv_trace *trace = vv_trace_open_memory(sqlite3_str_value(json), sqlite3_str_length(json), &error);
  sqlite3_free(sqlite3_str_finish(json));
  REQUIRE(trace && trace->slices.count == SLICES);
  return trace;
}

typedef struct {
  vv_sql *sql;
  unsigned checks;
} watchdog;

static int watch(void *context) {
  watchdog *self = context;
  if (++self->checks > MOST_CHECKS) vv_sql_interrupt(self->sql);
  return self->checks > MOST_CHECKS;
}

static void read_results(vv_query *query) {
  vv_error error = {{0}};
  vv_step step;
  while ((step = vv_query_next_result(query, &error)) == VV_STEP_READY) {
    for (int rows = 0; rows < MOST_ROWS; rows++) {
      if ((step = vv_query_next_row(query, &error)) != VV_STEP_READY) break;
      for (size_t i = 0; i < vv_query_column_count(query); i++) vv_query_value(query, i);
    }
    if (step == VV_STEP_FAILED) break;
  }
  REQUIRE(step != VV_STEP_FAILED || *error.message);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  // This pragma would hold for all later inputs too.
  char *text = strndup((const char *)bytes, size);
  bool limits_heap = strcasestr(text, "heap_limit");
  free(text);
  if (limits_heap) return 0;

  vv_error error;
  vv_trace *trace = open_trace();
  watchdog dog = {vv_sql_open(trace, &error), 0};
  sqlite3_progress_handler(dog.sql->db, STEPS_BETWEEN_CHECKS, watch, &dog);
  sqlite3_limit(dog.sql->db, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
  vv_query *query = vv_query_start(dog.sql, (const char *)bytes, size, NULL, &error);
  if (query) read_results(query);
  vv_query_close(query);
  vv_sql_close(dog.sql);
  vv_trace_close(trace);
  return 0;
}
