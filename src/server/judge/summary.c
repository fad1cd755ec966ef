// Runs an app's summary SQL. SQL that fails on one trace spoils the summary, and not the incident.
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/system.h"
#include "server/judge/judging.h"
#include "vivace/query.h"

enum { MOST_ROWS = 100, MOST_COLUMNS = 32, MOST_TEXT = 256 };
enum { MOST_SECONDS = 2, WATCH_EVERY_MS = 50 };

extern const vv_embedded_file vv_judge_sql[];

typedef struct {
  vv_judging *judging;
  vv_text text;
  bool gives_metrics;
  vv_sql *sql;
  vv_query *query;
  vv_buffer prologue;
  sem_t finished;
  pthread_t watchdog;
  bool is_watched, is_overdue;
} summing;

static bool finishes_within(summing *self, uint64_t ns) {
  const struct timespec deadline = vv_timespec_of(vv_awake_time() + ns);
  return !TEMP_FAILURE_RETRY(sem_clockwait(&self->finished, CLOCK_MONOTONIC, &deadline));
}

// It counts CPU time, so that a summary does not depend on how busy the machine is.
static void *watch(void *context) {
  summing *self = context;
  uint64_t end = vv_read_clock(CLOCK_PROCESS_CPUTIME_ID) + MOST_SECONDS * VV_NS_PER_SECOND;
  while (vv_read_clock(CLOCK_PROCESS_CPUTIME_ID) < end) {
    if (finishes_within(self, WATCH_EVERY_MS * VV_NS_PER_MS)) return NULL;
  }
  self->is_overdue = true;
  vv_sql_interrupt(self->sql);
  return NULL;
}

static int64_t apps_upid(const vv_judging *judging) {
  for (uint32_t upid = 0; judging->analyzer && upid < judging->trace->processes.count; upid++) {
    if (vv_is_selected(judging->analyzer, upid)) return upid;
  }
  return -1;
}

static bool start(summing *self, vv_text text, vv_error *error) {
  vv_query_close(self->query);
  self->query = vv_query_start(self->sql, text.data, text.size, NULL, error);
  return self->query;
}

static bool describe_incident(summing *self, vv_error *error) {
  const vv_judging *judging = self->judging;
  int64_t trigger = judging->match.trigger_ts;
  // A child can open no file, so large sorts must stay in memory.
  vv_buffer_append(&self->prologue, vv_text_of("PRAGMA temp_store = MEMORY;"));
  vv_buffer_printf(&self->prologue,
                   "CREATE VIEW incident AS SELECT NULLIF(%" PRId64 ", -1) AS upid, NULLIF(%" PRId64
                   ", -1) AS trigger_ts, %" PRId64 " AS from_ts, %" PRId64 " AS to_ts",
                   apps_upid(judging), trigger == VV_NOT_KNOWN ? -1 : trigger, judging->window.from,
                   judging->window.to);
  return start(self, vv_buffer_text(&self->prologue), error) &&
         vv_query_next_result(self->query, error) != VV_STEP_FAILED;
}

static void write_row(summing *self, vv_json *json, size_t columns) {
  vv_json_begin_array(json, NULL);
  for (size_t column = 0; column < columns; column++) {
    const vv_value value = vv_query_value(self->query, column);
    if (value.type == VV_VALUE_INTEGER) {
      vv_json_int(json, NULL, value.integer);
    } else if (value.type == VV_VALUE_REAL) {
      vv_json_real(json, NULL, value.real);
    } else if (value.type == VV_VALUE_TEXT) {
      vv_json_text(json, NULL, (vv_text){value.data, VV_MIN(value.size, MOST_TEXT)});
    } else {
      vv_json_null(json, NULL);
    }
  }
  vv_json_end_array(json);
}

static void add_metrics(summing *self, size_t columns) {
  for (size_t column = 0; column < columns; column++) {
    const vv_value value = vv_query_value(self->query, column);
    if (value.type != VV_VALUE_INTEGER && value.type != VV_VALUE_REAL) continue;
    vv_add_metric(self->judging, vv_query_column_name(self->query, column),
                  value.type == VV_VALUE_REAL ? value.real : (double)value.integer);
  }
}

// The last result is the summary, and the numbers in the first row of each are metrics.
static bool write_result(summing *self, vv_step step, vv_error *error) {
  self->judging->summary.count = 0;
  vv_json *json = &(vv_json){.out = &self->judging->summary};
  size_t all_columns = step == VV_STEP_READY ? vv_query_column_count(self->query) : 0;
  size_t columns = VV_MIN(all_columns, MOST_COLUMNS);
  vv_json_begin_object(json, NULL);
  vv_json_begin_array(json, "columns");
  for (size_t column = 0; column < columns; column++) {
    vv_json_string(json, NULL, vv_query_column_name(self->query, column));
  }
  vv_json_end_array(json);
  vv_json_begin_array(json, "rows");
  for (size_t row = 0; step == VV_STEP_READY; row++) {
    if ((step = vv_query_next_row(self->query, error)) != VV_STEP_READY || row == MOST_ROWS) break;
    write_row(self, json, columns);
    if (!row && self->gives_metrics) add_metrics(self, columns);
  }
  vv_json_end_array(json);
  vv_json_bool(json, "is_cut", step == VV_STEP_READY || columns < all_columns);
  vv_json_null(json, "error");
  vv_json_end_object(json);
  return step != VV_STEP_FAILED;
}

static bool summarize(void *context, vv_error *error) {
  summing *self = context;
  if (!(self->sql = vv_sql_open(self->judging->trace, error))) return false;
  if (!describe_incident(self, error)) return false;
  if (!start(self, self->text, error) || !write_result(self, VV_STEP_DONE, error)) return false;
  self->is_watched = !pthread_create(&self->watchdog, NULL, watch, self);
  vv_step step;
  while ((step = vv_query_next_result(self->query, error)) == VV_STEP_READY) {
    if (!write_result(self, step, error)) return false;
  }
  return step == VV_STEP_DONE;
}

bool vv_try_summary(vv_judging *judging, vv_text sql, vv_error *error) {
  summing self = {judging, sql.size ? sql : vv_judge_sql->text, .gives_metrics = sql.size};
  sem_init(&self.finished, 0, 0);
  bool is_done = vv_guard(summarize, &self, error);
  sem_post(&self.finished);
  if (self.is_watched) pthread_join(self.watchdog, NULL);
  sem_destroy(&self.finished);
  vv_query_close(self.query);
  vv_sql_close(self.sql);
  vv_vec_free(&self.prologue);
  if (!is_done && self.is_overdue)
    vv_fail(error, "it needs more than %d s of CPU time", MOST_SECONDS);
  return is_done;
}

void vv_run_summary(vv_judging *self, vv_text sql) {
  size_t earlier_metrics = self->metrics.count;
  vv_error error;
  if (vv_try_summary(self, sql, &error)) return;
  self->metrics.count = earlier_metrics;
  self->summary.count = 0;
  vv_buffer_printf(&self->summary,
                   "{\"columns\": [], \"rows\": [], \"is_cut\": false, \"error\": ");
  vv_json_quote(&self->summary, vv_text_of(error.message));
  vv_vec_push(&self->summary, '}');
}
