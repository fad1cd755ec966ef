#include <math.h>

#include "analysis/analyzer.h"
#include "analysis/check/result.h"
#include "analysis/frames.h"
#include "report/evidence.h"
#include "report/json_fields.h"

enum { SCHEMA_VERSION = 1, ROWS_IN_ANALYSIS = 200 };

static void write_stat(vv_json *json, const vv_judged_stat *row) {
  static const char *const SEVERITIES[] = {"info", "notice", "data_loss", "error"};
  const vv_stat_info *info = &VV_STAT_INFO[row->stat];
  vv_json_string(json, "name", info->name);
  vv_json_number(json, "idx", row->index < 0 ? VV_NOT_KNOWN : row->index);
  vv_json_string(json, "idx_semantics", row->index_meaning);
  vv_json_string(json, "severity", SEVERITIES[info->severity]);
  vv_json_string(json, "source", info->from_trace ? "trace" : "analysis");
  NUMBER(value);
  STRING(affected_evidence);
  STRING(decision);
}

static void write_trust(vv_json *json, const vv_check_result *row) {
  vv_json_string(json, "trace_quality_status", row->quality);
  vv_json_string(json, "track_event_trust_level", row->trust);
  LIST(stats, write_stat);
}

static void write_grades(vv_json *json, const size_t *grades) {
  vv_json_begin_object(json, "grades");
  for (vv_grade grade = 0; grade < VV_GRADE_COUNT; grade++)
    vv_json_int(json, VV_GRADES[grade], (int64_t)grades[grade]);
  vv_json_end_object(json);
}

static void write_times(vv_json *json, const char *key, const vv_summary *summary) {
  if (!summary->count) return vv_json_null(json, key);
  vv_json_begin_object(json, key);
  vv_json_int(json, "count", (int64_t)summary->count);
  for (vv_statistic kind = 0; kind < VV_SUM; kind++)
    vv_json_int(json, VV_STATISTICS[kind], llround(summary->values[kind]));
  vv_json_end_object(json);
}

static void write_scopes(vv_json *json, const vv_check_result *self) {
  vv_json_begin_array(json, "scopes");
  VV_EACH (row, &self->scopes) {
    vv_json_begin_object(json, NULL);
    vv_json_string(json, "name",
                   self->options.dictionary->scopes.items[row - self->scopes.items].name);
    write_grades(json, row->grades);
    write_times(json, "end_to_end_ns", &row->end_to_end_ns);
    vv_json_int(json, "matched_by_vsync_token", (int64_t)row->token_matches);
    vv_json_int(json, "matched_by_overlap", (int64_t)row->overlap_matches);
    vv_json_int(json, "janky", (int64_t)row->janky);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
}

static void write_unit(vv_json *json, vv_buffer *scratch, const vv_check_result *self,
                       const vv_unit *unit) {
  const vv_identity_scope *scope = &self->options.dictionary->scopes.items[unit->scope];
  const vv_frame *frame =
      unit->frame == VV_NONE ? NULL : &vv_trace_frames(self->trace)->items[unit->frame];
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "scope", scope->name);
  vv_json_begin_object(json, "identity");
  VV_EACH_NAME (name, scope->identity) {
    vv_append_id(self, unit, name, scratch);
    vv_json_text(json, name, scratch->count ? vv_buffer_text(scratch) : (vv_text){0});
    scratch->count = 0;
  }
  vv_json_end_object(json);
  vv_json_int(json, "ts", unit->start);
  vv_json_string(json, "evidence_grade", VV_GRADES[unit->grade]);
  vv_json_text(json, "missing_marker", vv_trace_text(self->trace, unit->missing_marker));
  vv_json_text(json, "reason", vv_trace_text(self->trace, unit->reason));
  vv_json_number(json, "end_to_end_ns",
                 unit->grade == VV_COMPLETE ? unit->end - unit->start : VV_NOT_KNOWN);
  vv_json_text(json, "frame_jank_type", vv_trace_text(self->trace, frame ? frame->jank_type : 0));
  vv_json_string(json, "frame_matched_by",
                 !frame                   ? NULL
                 : unit->matches_by_token ? "vsync_token"
                                          : "overlap");
  vv_json_end_object(json);
}

static void write_units(vv_json *json, vv_buffer *scratch, const vv_check_result *self,
                        bool are_complete, size_t left) {
  vv_json_begin_array(json, are_complete ? "complete" : "incomplete");
  VV_EACH (unit, &self->units) {
    if ((unit->grade == VV_COMPLETE) != are_complete) continue;
    if (!left--) break;
    write_unit(json, scratch, self, unit);
  }
  vv_json_end_array(json);
}

static void write_metrics(vv_json *json, const vv_check_result *self) {
  vv_json_begin_object(json, "metrics");
  VV_EACH (summary, &self->metrics) {
    const vv_phase_metric *metric =
        &self->options.dictionary->metrics.items[summary - self->metrics.items];
    vv_json_real(json, metric->name, summary->count ? summary->values[metric->kind] : NAN);
  }
  vv_json_end_object(json);
}

static void write_queues(vv_json *json, const vv_check_result *self, size_t most) {
  vv_json_begin_array(json, "queues");
  for (size_t i = 0; i < VV_MIN(self->queues.count, most); i++) {
    const vv_queue *row = &self->queues.items[i];
    vv_json_begin_object(json, NULL);
    vv_json_text(json, "from", vv_trace_text(self->trace, row->from));
    vv_json_text(json, "to", vv_trace_text(self->trace, row->to));
    write_times(json, "wait_ns", &row->wait_ns);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
}

static void write_counters(vv_json *json, const vv_check_result *self, size_t most) {
  vv_json_begin_array(json, "counters");
  for (size_t i = 0; i < VV_MIN(self->counters.count, most); i++) {
    const vv_counter_summary *row = &self->counters.items[i];
    const vv_track *track = &self->trace->tracks.items[row->track];
    vv_json_begin_object(json, NULL);
    vv_json_text(json, "name", vv_trace_text(self->trace, track->name));
    vv_json_text(json, "unit", vv_trace_text(self->trace, track->unit));
    vv_json_name(json, "process", vv_track_actor(self->trace, row->track).process);
    vv_json_real(json, "peak", row->peak);
    NUMBER(peak_ns);
    vv_json_real(json, "mean", row->mean);
    vv_json_real(json, "last", row->last);
    vv_json_real(json, "slope_per_second", row->slope_per_second);
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
}

static void write_evidence(vv_json *json, vv_page *page, const vv_check_result *self, size_t most) {
  const vv_dictionary *dictionary = self->options.dictionary;
  vv_json_number(json, "arg_schema_version",
                 dictionary ? dictionary->arg_schema_version : VV_NOT_KNOWN);
  vv_json_string(json, "frame_id_domain", dictionary ? dictionary->frame_id_domain : NULL);
  write_grades(json, self->grades);
  write_scopes(json, self);
  write_metrics(json, self);
  write_queues(json, self, most);
  write_counters(json, self, most);
  vv_json_begin_array(json, "warnings");
  VV_EACH (row, &self->warnings) {
    vv_json_begin_object(json, NULL);
    STRING(kind);
    vv_json_text(json, "text", vv_trace_text(self->trace, row->text));
    vv_json_end_object(json);
  }
  vv_json_end_array(json);
  write_units(json, &page->draft, self, false, most);
}

void vv_write_evidence_member(vv_json *json, vv_page *page, const vv_check_result *self) {
  vv_json_begin_object(json, "evidence");
  write_trust(json, self);
  if (self->options.dictionary) write_evidence(json, page, self, ROWS_IN_ANALYSIS);
  vv_json_end_object(json);
}

static vv_json begin_document(vv_page *page, const vv_check_result *self) {
  vv_json json = {.out = &page->out, .indent_depth = 2};
  vv_json_begin_object(&json, NULL);
  vv_json_int(&json, "schema_version", SCHEMA_VERSION);
  vv_json_int(&json, "from_ts", self->window.from);
  vv_json_int(&json, "to_ts", self->window.to);
  write_trust(&json, self);
  return json;
}

static void end_document(vv_json *json) {
  vv_json_end_object(json);
  vv_vec_push(json->out, '\n');
}

static void render_all(vv_page *page, const void *subject) {
  vv_json json = begin_document(page, subject);
  write_evidence(&json, page, subject, SIZE_MAX);
  write_units(&json, &page->draft, subject, true, SIZE_MAX);
  end_document(&json);
}

static void render_stats(vv_page *page, const void *subject) {
  vv_json json = begin_document(page, subject);
  end_document(&json);
}

char *vv_check_json(const vv_check_result *result, vv_error *error) {
  return vv_page_render(render_all, result, error);
}

char *vv_check_stats_json(const vv_check_result *result, vv_error *error) {
  return vv_page_render(render_stats, result, error);
}
