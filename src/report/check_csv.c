// A row for each event of each frame or request, and one for each marker that it lacks.
#include "analysis/analyzer.h"
#include "analysis/check/result.h"
#include "analysis/frames.h"
#include "report/csv.h"

static void write_string(vv_page *page, const char *string) {
  vv_csv_text(page, string ? vv_text_of(string) : (vv_text){0});
}

// The last part of the identity is the frame's or request's own id.
static void write_id(vv_page *page, const vv_check_result *self, const vv_unit *unit) {
  json_t *identity = self->options.dictionary->scopes.items[unit->scope].identity;
  size_t mark = page->out.count;
  vv_append_id(self, unit,
               json_string_value(json_array_get(identity, json_array_size(identity) - 1)),
               &page->out);
  vv_text id = vv_text_skip(vv_buffer_text(&page->out), mark);
  int64_t number;
  // A spreadsheet would round a longer number.
  if (!id.size ||
      (id.size <= 15 && vv_text_to_int(id, &number) && (id.size == 1 || *id.data != '0'))) {
    vv_vec_push(&page->out, ',');
  } else {
    page->out.count = mark;
    vv_csv_text(page, id);
  }
}

static void write_start(vv_page *page, const vv_check_result *self, const vv_unit *unit,
                        vv_text phase) {
  write_string(page, self->options.trace_name);
  write_string(page, self->options.scenario);
  write_id(page, self, unit);
  vv_csv_text(page, phase);
}

static void write_end(vv_page *page, const vv_check_result *self, const vv_unit *unit,
                      vv_text missing_marker) {
  if (unit->frame != VV_NONE) {
    vv_text type =
        vv_trace_text(self->trace, vv_trace_frames(self->trace)->items[unit->frame].jank_type);
    vv_buffer_printf(&page->out, "\"%.*s%s\"", VV_TEXT_ARGS(type),
                     unit->matches_by_token ? "" : " (by overlap)");
  }
  vv_say(&page->out, ",{text},", VV_GRADES[unit->grade]);
  vv_csv_text(page, missing_marker);
  *vv_vec_last(&page->out) = '\n';
}

static void write_unit(vv_page *page, const vv_check_result *self, const vv_unit *unit) {
  const vv_slices *slices = &self->trace->slices;
  for (uint32_t at = unit->first_event; at != VV_NONE; at = self->events.items[at].next) {
    uint32_t slice = self->events.items[at].slice;
    write_start(page, self, unit, vv_trace_text(self->trace, slices->name[slice]));
    vv_buffer_printf(&page->out, "%.3f,",
                     (double)(slices->ts[slice] - self->trace->start_ts) / 1e6);
    vv_buffer_printf(&page->out, slices->dur[slice] == VV_UNFINISHED ? "," : "%.3f,",
                     (double)slices->dur[slice] / 1e6);
    write_string(page, vv_track_actor(self->trace, slices->track[slice]).thread);
    write_end(page, self, unit, (vv_text){0});
  }
  for (vv_text rest = vv_trace_text(self->trace, unit->missing_marker); rest.size;) {
    vv_text marker = vv_text_split(&rest, ';');
    write_start(page, self, unit, marker);
    vv_say(&page->out, ",,,");
    write_end(page, self, unit, marker);
  }
}

static void render(vv_page *page, const void *subject) {
  const vv_check_result *self = subject;
  vv_say(&page->out,
         "trace_name,scenario,frame_or_request_id,phase,start_ms,dur_ms,thread_name,frame_jank_"
         "type,evidence_grade,missing_marker\n");
  VV_EACH (unit, &self->units) write_unit(page, self, unit);
}

char *vv_check_csv(const vv_check_result *result, vv_error *error) {
  return vv_page_render(render, result, error);
}
