// GET /v1/trends.
#include "server/index/groups.h"

enum { MOST_POINTS = 1000, USUAL_SERIES = 8, MOST_SERIES = 50 };
enum { HOUR, DAY, WEEK };
enum { MS_PER_HOUR = 3600 * VV_MS_PER_SECOND };

static const char *const INTERVALS[] = {[HOUR] = "hour", [DAY] = "day", [WEEK] = "week", NULL};
static const int64_t LENGTHS_MS[] = {
    [HOUR] = MS_PER_HOUR, [DAY] = 24LL * MS_PER_HOUR, [WEEK] = 7LL * 24 * MS_PER_HOUR};
// Intervals are counted from the Monday before 1970 began.
static const int64_t ORIGIN_MS = -3LL * 24 * MS_PER_HOUR;

typedef struct {
  int64_t start_ms, length_ms;
  size_t count;
} timeline;

static timeline lay_out(const vv_question *question, int64_t length_ms) {
  int64_t first = INT64_MAX, last = -1;
  for (size_t row = 0; row < question->count; row++) {
    first = VV_MIN(first, vv_question_row(question, row)->received_ms);
    last = VV_MAX(last, vv_question_row(question, row)->received_ms);
  }
  if (question->from_ms) first = question->from_ms;
  if (question->to_ms != INT64_MAX) last = question->to_ms - 1;
  if (last < first) return (timeline){0, length_ms, 0};
  last = (last - ORIGIN_MS) / length_ms;
  first = VV_MAX((first - ORIGIN_MS) / length_ms, last - (MOST_POINTS - 1));
  return (timeline){ORIGIN_MS + first * length_ms, length_ms, (size_t)(last - first + 1)};
}

// Also drops the incidents from before the first point.
static vv_tallies tally_points(vv_question *question, timeline line) {
  vv_tallies points = vv_tallies_new(question, line.count);
  size_t kept = 0;
  int64_t point = 0;
  for (size_t row = 0; row < question->count; row++) {
    int64_t offset = vv_question_row(question, row)->received_ms - line.start_ms;
    if (offset < 0) continue;
    // Neighbours nearly always share a point, and dividing is slow.
    if ((uint64_t)(offset - point * line.length_ms) >= (uint64_t)line.length_ms) {
      point = offset / line.length_ms;
    }
    points.keys[kept] = (uint16_t)point;
    question->rows[kept++] = question->rows[row];
  }
  question->count = kept;
  vv_tallies_fill(question, &points);
  return points;
}

static void write_series(vv_question *question, const vv_tallies *points, vv_label label,
                         size_t limit) {
  vv_json *json = &question->call->json;
  vv_tallies series = vv_count_by_label(question, label);
  uint32_t **counts = VV_SCRATCH(question, uint32_t *, series.count);  // by value, then by point
  vv_tallies_rank(question, &series, label);
  series.count = VV_MIN(series.count, limit);
  VV_EACH (tally, &series) counts[tally->key] = VV_SCRATCH(question, uint32_t, points->count);
  for (size_t row = 0; row < question->count; row++) {
    const vv_incident *incident = vv_question_row(question, row);
    uint32_t *own = counts[incident->labels[label]];
    if (own) own[points->keys[row]] += incident->standing == VV_STRONG;
  }
  VV_EACH (tally, &series) {
    vv_json_begin_object(json, NULL);
    vv_json_text(json, "value", vv_fleet_value(question->fleet, label, tally->key));
    vv_json_begin_array(json, "counts");
    for (size_t i = 0; i < points->count; i++) vv_json_int(json, NULL, counts[tally->key][i]);
    vv_json_end_array(json);
    vv_json_end_object(json);
  }
}

static bool answer(vv_question *question, vv_error *error) {
  vv_json *json = &question->call->json;
  unsigned interval = DAY, label = VV_LABEL_COUNT;
  size_t limit = USUAL_SERIES;
  if (!vv_call_choice(question->call, "interval", INTERVALS, &interval, error) ||
      !vv_call_choice(question->call, "by", VV_LABEL_NAMES, &label, error) ||
      !vv_call_limit(question->call, MOST_SERIES, &limit, error)) {
    return false;
  }
  const timeline line = lay_out(question, LENGTHS_MS[interval]);
  const vv_tallies points = tally_points(question, line);
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "metric", question->metric_name);
  vv_json_string(json, "interval", INTERVALS[interval]);
  vv_json_begin_array(json, "points");
  VV_EACH (point, &points) {
    vv_json_begin_object(json, NULL);
    vv_json_int(json, "start_at", (line.start_ms + point->key * line.length_ms) / VV_MS_PER_SECOND);
    vv_json_figures(json, point);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
  vv_json_begin_array(json, "series");
  if (label != VV_LABEL_COUNT) write_series(question, &points, label, limit);
  vv_json_end_array(json);
  vv_json_end_object(json);
  return true;
}

bool vv_serve_trends(vv_call *call, vv_error *error) {
  return vv_ask(call, (const char *[]){"metric", "interval", "by", "limit", NULL}, answer, error);
}
