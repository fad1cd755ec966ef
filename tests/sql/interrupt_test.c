// An interruption stops a query wherever it is, and nothing else.
#include <pthread.h>
#include <sched.h>

#include "sql/answers.h"

static const char SET_UP[] =
    "INCLUDE PERFETTO MODULE intervals.overlap;"
    "CREATE VIEW endless AS WITH n(ts) AS (SELECT started() UNION ALL SELECT ts + 1 FROM n)"
    "  SELECT ts, 1 AS dur FROM n;"
    "CREATE PERFETTO TABLE many AS WITH n(ts) AS (SELECT 0 UNION ALL SELECT ts + 1 FROM n LIMIT "
    "500)"
    "  SELECT ts, 1 AS dur FROM n;"
    "CREATE VIEW matched AS SELECT m.* FROM endless e CROSS JOIN many m ON m.ts = e.ts;"
    "CREATE VIRTUAL TABLE joined USING SPAN_JOIN(many, endless);"
    "CREATE PERFETTO FUNCTION twice(n LONG) RETURNS LONG AS"
    "  SELECT iif($n, twice($n - 1) + twice($n - 1), started());";

typedef struct {
  vv_trace *trace;
  vv_sql *sql;
  atomic_bool has_started;
} fixture;

static void started(sqlite3_context *context, __attribute__((unused)) int count,
                    __attribute__((unused)) sqlite3_value **values) {
  ((fixture *)sqlite3_user_data(context))->has_started = true;
  sqlite3_result_int(context, 0);
}

static void set_up(fixture *self) {
  vv_error error;
  self->trace = vv_trace_new();
  self->sql = vv_sql_open(self->trace, &error);
  sqlite3_create_function(self->sql->db, "started", 0, SQLITE_UTF8, self, started, NULL, NULL);
  self->sql->least_rows_to_fold = 0;
  hash_answer(self->sql, SET_UP, false);
}

static void tear_down(fixture *self) {
  vv_sql_close(self->sql);
  vv_trace_close(self->trace);
}

static void *interrupt_once_started(void *context) {
  fixture *self = context;
  while (!self->has_started) sched_yield();
  vv_sql_interrupt(self->sql);
  return NULL;
}

static vv_query *start(vv_sql *sql, const char *text) {
  vv_error error;
  return vv_query_start(sql, text, strlen(text), NULL, &error);
}

TEST(endless_queries_stop_when_interrupted) {
  static const char *const QUERIES[] = {
      "SELECT count(*) FROM endless",
      "CREATE PERFETTO TABLE t AS SELECT * FROM endless",
      "SELECT * FROM joined",
      "SELECT twice(60)",
      "SELECT lead(ts) OVER (ORDER BY dur) FROM endless",
      "SELECT DISTINCT dur FROM endless",
      "SELECT * FROM (SELECT ts % 2, count(*) FROM endless GROUP BY 1)",
      "SELECT count(*), sum(m.dur) FROM endless CROSS JOIN many m",
      "SELECT * FROM intervals_overlap_count!(matched, ts, dur)",
  };
  fixture self = {0};
  set_up(&self);
  for (size_t i = 0; i < VV_LENGTH(QUERIES); i++) {
    self.has_started = false;
    vv_query *query = start(self.sql, QUERIES[i]);
    pthread_t thread;
    pthread_create(&thread, NULL, interrupt_once_started, &self);
    vv_error error;
    vv_step step = vv_query_next_result(query, &error);
    while (step == VV_STEP_READY) step = vv_query_next_row(query, &error);
    pthread_join(thread, NULL);
    assert_int_equal(step, VV_STEP_FAILED);
    if (!strstr(error.message, "interrupted")) fail_msg("%s", error.message);
    vv_query_close(query);
    assert_true(hash_answer(self.sql, "SELECT count(*) FROM many", false));
  }
  tear_down(&self);
}

TEST(an_interruption_ends_a_direct_scan_and_spares_other_queries) {
  fixture self = {0};
  set_up(&self);
  vv_error error;
  vv_query *queries[2];
  for (int i = 0; i < 2; i++) {
    queries[i] = start(self.sql, "SELECT ts FROM many");
    assert_int_equal(vv_query_next_result(queries[i], &error), VV_STEP_READY);
    assert_int_equal(vv_query_next_row(queries[i], &error), VV_STEP_READY);
    assert_non_null(vv_query_rows(queries[i])->direct);
  }
  vv_sql_interrupt(self.sql);
  assert_int_equal(vv_query_next_row(queries[0], &error), VV_STEP_FAILED);
  assert_int_equal(vv_query_next_row(queries[1], &error), VV_STEP_READY);
  assert_int_equal(vv_query_value(queries[1], 0).integer, 1);
  vv_query_close(queries[0]);
  vv_query_close(queries[1]);
  tear_down(&self);
}

TEST(open_results_outlast_later_statements) {
  static const char *const QUERIES[] = {"SELECT ts FROM both",
                                        "SELECT row_number() OVER () - 1 FROM many"};
  fixture self = {0};
  set_up(&self);
  hash_answer(self.sql, "CREATE VIRTUAL TABLE both USING SPAN_JOIN(many, many)", false);
  for (size_t i = 0; i < VV_LENGTH(QUERIES); i++) {
    vv_error error;
    vv_query *query = start(self.sql, QUERIES[i]);
    assert_int_equal(vv_query_next_result(query, &error), VV_STEP_READY);
    int64_t count = 0;
    do {
      if (count % 200 == 0) hash_answer(self.sql, QUERIES[i], false);
    } while (vv_query_next_row(query, &error) == VV_STEP_READY &&
             vv_query_value(query, 0).integer == count++);
    assert_int_equal(count, 500);
    vv_query_close(query);
  }
  tear_down(&self);
}
