#include "server/metrics.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/system.h"
#include "server/http/body.h"

// The last bucket has no bound.
static const uint64_t BOUNDS_MS[VV_BUCKET_COUNT - 1] = {5, 10, 25, 50, 100, 250, 1000, 10000};

static const char *const JOB_ENDS[] = {"analysed", "set_aside", "postponed"};

void vv_histogram_add(vv_histogram *histogram, uint64_t ns) {
  size_t bucket = 0;
  while (bucket < VV_LENGTH(BOUNDS_MS) && ns > BOUNDS_MS[bucket] * VV_NS_PER_MS) bucket++;
  histogram->buckets[bucket]++;
  histogram->total_ns += ns;
}

static void declare(vv_buffer *out, const char *name, const char *type, const char *help) {
  vv_buffer_printf(out, "# HELP vivace_%s %s\n# TYPE vivace_%s %s\n", name, help, name, type);
}

static void write_gauge(vv_buffer *out, const char *name, int64_t value, const char *help) {
  declare(out, name, "gauge", help);
  vv_buffer_printf(out, "vivace_%s %" PRId64 "\n", name, value);
}

static void write_counter(vv_buffer *out, const char *name, uint64_t value, const char *help) {
  declare(out, name, "counter", help);
  vv_buffer_printf(out, "vivace_%s %" PRIu64 "\n", name, value);
}

static void write_histogram(vv_buffer *out, const char *name, const char *label,
                            const vv_histogram *histogram) {
  uint64_t count = 0;
  for (size_t i = 0; i < VV_BUCKET_COUNT; i++) {
    char bound[16] = "+Inf";
    if (i < VV_LENGTH(BOUNDS_MS)) snprintf(bound, sizeof bound, "%g", (double)BOUNDS_MS[i] / 1000);
    count += histogram->buckets[i];
    vv_buffer_printf(out, "vivace_%s_bucket{%s%sle=\"%s\"} %" PRIu64 "\n", name, label,
                     *label ? "," : "", bound, count);
  }
  vv_buffer_printf(out, "vivace_%s_sum{%s} %.6f\nvivace_%s_count{%s} %" PRIu64 "\n", name, label,
                   (double)histogram->total_ns / (double)VV_NS_PER_SECOND, name, label, count);
}

typedef struct {
  char text[128];
} route_label;

static route_label label_of(size_t index) {
  route_label label = {"route=\"unknown\""};
  if (index == VV_ROUTE_COUNT) return label;
  snprintf(label.text, sizeof label.text, "route=\"%s %s\"", vv_routes[index].method,
           vv_routes[index].path);
  return label;
}

static void write_answers(vv_buffer *out, const vv_metrics *metrics) {
  declare(out, "http_responses_total", "counter", "Answers by route and status.");
  for (size_t route = 0; route <= VV_ROUTE_COUNT; route++) {
    for (unsigned status = 0; status < VV_STATUS_LIMIT; status++) {
      uint64_t count = metrics->answers[route][status];
      if (!count) continue;
      vv_buffer_printf(out, "vivace_http_responses_total{%s,status=\"%u\"} %" PRIu64 "\n",
                       label_of(route).text, status, count);
    }
  }
  declare(out, "http_seconds", "histogram", "From the end of a request to its answer.");
  for (size_t route = 0; route <= VV_ROUTE_COUNT; route++) {
    if (!metrics->answering[route].total_ns) continue;
    write_histogram(out, "http_seconds", label_of(route).text, &metrics->answering[route]);
  }
}

static void write_work(vv_buffer *out, const vv_metrics *metrics) {
  write_counter(out, "stored_bytes_total", metrics->stored_bytes, "Of the packages that were new.");
  write_counter(out, "old_key_uploads_total", metrics->old_key_uploads,
                "Uploads that were not sealed to the current key.");
  declare(out, "jobs_total", "counter", "Jobs of this process's workers, by how they ended.");
  for (vv_job_end end = 0; end < VV_JOB_END_COUNT; end++) {
    vv_buffer_printf(out, "vivace_jobs_total{end=\"%s\"} %" PRIu64 "\n", JOB_ENDS[end],
                     (uint64_t)metrics->jobs[end]);
  }
  declare(out, "judge_seconds", "histogram", "Of one package's analysis.");
  write_histogram(out, "judge_seconds", "", &metrics->judging);
}

bool vv_serve_metrics(vv_call *call, vv_error *error) {
  if (call->token.app) return vv_call_refuse(call, 403, error, "metrics need a token for all apps");
  const vv_db_rows *figures = vv_db_run(call->db, "queue_figures", VV_DB_NO_ARGS, error);
  if (!figures) return false;
  const vv_db_value *row = figures->cells;
  vv_buffer *out = &call->output;
  call->content_type = "text/plain; version=0.0.4; charset=utf-8";
  write_answers(out, call->server->metrics);
  write_work(out, call->server->metrics);
  write_gauge(out, "queued_packages", row[0].integer, "Waiting for any worker, or being judged.");
  write_gauge(out, "queue_age_seconds", row[1].is_null ? 0 : (vv_now_ms() - row[1].integer) / 1000,
              "Since the oldest of them arrived.");
  write_gauge(out, "set_aside_packages", row[2].integer, "Kept with a reason, and not analysed.");
  write_gauge(out, "doomed_blobs", row[3].integer, "Deleted, but not yet removed from the store.");
  write_gauge(out, "free_bytes", vv_free_bytes(call->server->scratch.text),
              "On the data folder's disk.");
  return true;
}
