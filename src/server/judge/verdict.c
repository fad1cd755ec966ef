// A verdict is its three parts, with a NUL between them.
#include "analysis/check/result.h"
#include "compare/saved.h"
#include "report/json_fields.h"
#include "server/judge/judging.h"
#include "server/judge/signature.h"

enum { MOST_SHOWN = 256 };  // bytes of a name

static void write_metrics(const vv_judging *self, vv_json *json) {
  vv_json_begin_object(json, "metrics");
  VV_EACH (metric, &self->metrics) {
    vv_json_real(json, vv_name(self->analyzer, metric->name), metric->value);
  }
  vv_json_end_object(json);
}

static void write_incident(const vv_judging *self, vv_json *json) {
  const vv_claims *claims = &self->claims;
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "app_version", claims->app_version);
  vv_json_string(json, "preset", claims->trace_preset);
  vv_json_string(json, "trigger", claims->trigger);
  vv_json_string(json, "page", claims->page);
  vv_json_string(json, "scenario", claims->scenario_id);
  vv_json_string(json, "device", claims->device_model);
  vv_json_string(json, "cause", vv_name(self->analyzer, self->blame.signature) ?: VV_UNKNOWN_CAUSE);
  vv_json_bool(json, "is_strong", !self->weak_reasons.count);
  vv_json_number(json, "duration_ns", self->stretch.duration_ns);
  vv_json_int(json, "window_ns", self->window.to - self->window.from);
  write_metrics(self, json);
  vv_json_end_object(json);
}

static void write_match(const vv_judging *self, vv_json *json) {
  const vv_trigger_match *match = &self->match;
  bool has_marker = match->marker != VV_NONE;
  vv_json_begin_object(json, "match");
  vv_json_number(json, "trigger_event_ts", match->trigger_ts);
  if (has_marker) {
    vv_text name = vv_slice_name(self->trace, match->marker);
    vv_json_text(json, "nearest_marker", (vv_text){name.data, VV_MIN(name.size, MOST_SHOWN)});
    vv_json_real(json, "marker_delta_ms", (double)match->marker_gap_ns / 1e6);
  } else {
    vv_json_null(json, "nearest_marker");
    vv_json_null(json, "marker_delta_ms");
  }
  vv_json_string(json, "matched_by", match->matched_by);
  vv_json_end_object(json);
}

static void write_blame(const vv_judging *self, vv_json *json) {
  const vv_incident_blame *blame = &self->blame;
  if (blame->utid == VV_NONE) return vv_json_null(json, "blame");
  vv_text thread = vv_trace_text(self->trace, self->trace->threads.items[blame->utid].name);
  int64_t start = INT64_MAX, total = 0;
  VV_EACH (window, &self->stretch.windows) {
    start = VV_MIN(start, window->from);
    vv_add_time(&total, window->to - window->from);
  }
  vv_json_begin_object(json, "blame");
  vv_json_string(json, "text", vv_name(self->analyzer, blame->text));
  vv_json_text(json, "thread", (vv_text){thread.data, VV_MIN(thread.size, MOST_SHOWN)});
  vv_json_int(json, "ts", start);
  vv_json_int(json, "dur_ns", total);
  vv_json_int(json, "cause_ns", blame->cause_ns);
  vv_json_begin_object(json, "parts");
  for (vv_part part = 0; part < VV_PART_COUNT; part++) {
    if (blame->parts_ns[part]) vv_json_int(json, vv_cause_kind(part), blame->parts_ns[part]);
  }
  vv_json_end_object(json);
  vv_json_end_object(json);
}

static void write_grades(const vv_judging *self, vv_json *json) {
  if (!self->dictionary) return vv_json_null(json, "grades");
  vv_json_begin_object(json, "grades");
  for (vv_grade grade = 0; grade < VV_GRADE_COUNT; grade++) {
    vv_json_int(json, VV_GRADES[grade], (int64_t)self->check->grades[grade]);
  }
  vv_json_end_object(json);
}

// Takes over a document, which is NULL if memory ran out.
static void write_document(vv_json *json, const char *key, char *document) {
  if (!document) vv_out_of_memory();
  vv_json_raw(json, key, vv_text_trim(vv_text_of(document)));
  free(document);
}

static void write_detail(const vv_judging *self, vv_json *json) {
  vv_json_begin_object(json, NULL);
  write_document(json, "metadata", json_dumps(self->claims.metadata, 0));
  vv_json_begin_array(json, "weak_reasons");
  VV_EACH (reason, &self->weak_reasons) vv_json_string(json, NULL, *reason);
  vv_json_end_array(json);
  write_document(json, "trust", vv_check_stats_json(self->check, &(vv_error){0}));
  write_match(self, json);
  write_blame(self, json);
  write_metrics(self, json);
  write_grades(self, json);
  vv_json_raw(json, "summary", vv_buffer_text(&self->summary));
  vv_json_end_object(json);
}

void vv_write_verdict(vv_judging *self, vv_buffer *out) {
  write_incident(self, &(vv_json){.out = out});
  vv_vec_push(out, '\0');
  write_detail(self, &(vv_json){.out = out});
  vv_vec_push(out, '\0');
  if (!self->weak_reasons.count) vv_save_run(self->trace, self->analyzer->options.process, out);
}

vv_verdict_parts vv_verdict_split(vv_text verdict) {
  vv_verdict_parts parts;
  parts.incident = vv_text_split(&verdict, '\0');
  parts.detail = vv_text_split(&verdict, '\0');
  parts.run = verdict;
  return parts;
}
