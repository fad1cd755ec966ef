#include <math.h>

#include "analysis/analyzer.h"
#include "analysis/check/result.h"
#include "analysis/loss.h"
#include "report/evidence.h"

enum { ROWS_SHOWN = 20, ID_WIDTH = 40 };

static void end_table(vv_page *page, const char *alignments, size_t shown, size_t total) {
  vv_page_table(page, alignments);
  if (shown < total) vv_say(&page->out, "  and {count} more\n", (int64_t)(total - shown));
  vv_say(&page->out, "\n");
}

static void say_amount(vv_buffer *out, double value) {
  if (isnan(value))
    vv_say(out, "-\t");
  else
    vv_buffer_printf(out, fabs(value) < 1e6 ? "%.6g\t" : "%.0f\t", value);
}

static void say_times(vv_buffer *out, const char *pattern, const vv_summary *times) {
  vv_say(out, pattern, (int64_t)llround(times->values[VV_MEDIAN]),
         (int64_t)llround(times->values[VV_P95]), (int64_t)llround(times->values[VV_MOST]));
}

static void write_scope(vv_page *page, const char *name, const vv_scope_totals *totals) {
  const char *separator = "";
  for (vv_grade grade = 0; grade < VV_GRADE_COUNT; grade++) {
    if (!totals->grades[grade]) continue;
    if (!*separator) vv_say(&page->out, "Evidence for each {text}\n  ", name);
    vv_say(&page->out, "{text}{count} {text}", separator, (int64_t)totals->grades[grade],
           VV_GRADES[grade]);
    separator = ", ";
  }
  if (!*separator) return;
  if (totals->end_to_end_ns.count)
    say_times(&page->out,
              "\n  End to end, of the complete ones: median {time}, p95 {time}, longest {time}",
              &totals->end_to_end_ns);
  if (totals->token_matches || totals->overlap_matches) {
    vv_say(&page->out,
           "\n  In FrameTimeline: {count} janky; {count} matched by vsync token, {count} only by "
           "overlap, which is weaker",
           (int64_t)totals->janky, (int64_t)totals->token_matches,
           (int64_t)totals->overlap_matches);
  }
  vv_say(&page->out, "\n\n");
}

// The page's own text is the scratch, since an id can hold any bytes.
static void say_identity(vv_page *page, const vv_check_result *self, const vv_unit *unit) {
  size_t mark = page->out.count;
  const vv_identity_scope *scope = &self->options.dictionary->scopes.items[unit->scope];
  VV_EACH_NAME (name, scope->identity) {
    vv_say(&page->draft, name_at ? "/" : "{text} ", scope->name);
    vv_append_id(self, unit, name, &page->out);
    if (page->out.count == mark) vv_say(&page->out, "?");
    vv_append_shortened(&page->draft, vv_text_skip(vv_buffer_text(&page->out), mark), ID_WIDTH);
    page->out.count = mark;
  }
}

static void write_incomplete(vv_page *page, const vv_check_result *self) {
  size_t total = self->units.count - self->grades[VV_COMPLETE], shown = 0;
  if (!total) return;
  vv_say(&page->out, "Not complete\n");
  vv_say(&page->draft, "at\tidentity\tgrade\treason\n");
  VV_EACH (unit, &self->units) {
    if (unit->grade == VV_COMPLETE || shown == ROWS_SHOWN) continue;
    shown++;
    vv_say(&page->draft, "{time}\t", unit->start - self->trace->start_ts);
    say_identity(page, self, unit);
    vv_say(&page->draft, "\t{text}\t{text}\n", VV_GRADES[unit->grade],
           vv_trace_text(self->trace, unit->reason).data);
  }
  end_table(page, "rlll", shown, total);
}

static void write_metrics(vv_page *page, const vv_check_result *self) {
  if (!self->metrics.count || !self->has_phase_events) return;
  vv_say(&page->out, "Metrics\n");
  vv_say(&page->draft, "value\tevents\tmetric\n");
  VV_EACH (summary, &self->metrics) {
    const vv_phase_metric *metric =
        &self->options.dictionary->metrics.items[summary - self->metrics.items];
    say_amount(&page->draft, summary->count ? summary->values[metric->kind] : NAN);
    vv_say(&page->draft, "{count}\t{text}\n", (int64_t)summary->count, metric->name);
  }
  end_table(page, "rrl", 0, 0);
}

static void write_queues(vv_page *page, const vv_check_result *self) {
  if (!self->queues.count) return;
  vv_say(&page->out, "Waits along flows\n");
  vv_say(&page->draft, "median\tp95\tlongest\tcount\tafter\tbefore\n");
  for (size_t i = 0; i < VV_MIN(self->queues.count, ROWS_SHOWN); i++) {
    const vv_queue *row = &self->queues.items[i];
    say_times(&page->draft, "{time}\t{time}\t{time}\t", &row->wait_ns);
    vv_say(&page->draft, "{count}\t{name}\t{name}\n", (int64_t)row->wait_ns.count,
           vv_trace_text(self->trace, row->from).data, vv_trace_text(self->trace, row->to).data);
  }
  end_table(page, "rrrrll", ROWS_SHOWN, self->queues.count);
}

static void write_counters(vv_page *page, const vv_check_result *self) {
  if (!self->counters.count) return;
  vv_say(&page->out, "Counters, weighted by time\n");
  vv_say(&page->draft, "peak\tmean\tlast\tslope/s\tat peak\tcounter\n");
  for (size_t i = 0; i < VV_MIN(self->counters.count, ROWS_SHOWN); i++) {
    const vv_counter_summary *row = &self->counters.items[i];
    const vv_track *track = &self->trace->tracks.items[row->track];
    const double amounts[] = {row->peak, row->mean, row->last, row->slope_per_second};
    for (size_t column = 0; column < VV_LENGTH(amounts); column++)
      say_amount(&page->draft, amounts[column]);
    vv_say(&page->draft, track->unit ? "{time}\t{name} ({name})\n" : "{time}\t{name}\n",
           row->peak_ns, vv_trace_text(self->trace, track->name).data,
           vv_trace_text(self->trace, track->unit).data);
  }
  end_table(page, "rrrrrl", ROWS_SHOWN, self->counters.count);
}

static void write_evidence(vv_page *page, const vv_check_result *self) {
  const vv_dictionary *dictionary = self->options.dictionary;
  if (dictionary && !self->has_phase_events)
    vv_say(&page->out,
           "None of the dictionary's events is in the window. Were their categories enabled?\n\n");
  VV_EACH (totals, &self->scopes)
    write_scope(page, dictionary->scopes.items[totals - self->scopes.items].name, totals);
  write_incomplete(page, self);
  write_metrics(page, self);
  write_queues(page, self);
  write_counters(page, self);
  if (!self->warnings.count) return;
  vv_say(&page->out, "Warnings\n");
  VV_EACH (warning, &self->warnings) {
    vv_say(&page->draft, "{text}", vv_trace_text(self->trace, warning->text).data);
    vv_page_paragraph(page, "  - ");
  }
  vv_say(&page->out, "\n");
}

static void write_trust(vv_page *page, const vv_check_result *self) {
  vv_say(&page->out, "Trace quality: {text}. Trust in the app's events: {text}.\n", self->quality,
         self->trust);
  VV_EACH (row, &self->stats) {
    vv_say(&page->draft, "{text} ({text}: {count}", VV_STAT_INFO[row->stat].description,
           VV_STAT_INFO[row->stat].name, row->value);
    if (row->index_meaning)
      vv_say(&page->draft, ", {text} {count}", row->index_meaning, row->index);
    if (row->degrades) {
      vv_say(&page->draft, "). Evidence affected: {text}.", row->affected_evidence);
    } else if (row->stat == VV_STAT_traced_buf_chunks_overwritten) {
      vv_say(&page->draft, "). The trace is whole from about {time}.",
             vv_whole_from(self->trace) - self->trace->start_ts);
    } else {
      vv_say(&page->draft, "). The window is not affected.");
    }
    vv_page_paragraph(page, "  - ");
  }
  vv_say(&page->out, "\n");
}

void vv_write_evidence_section(vv_page *page, const vv_check_result *self) {
  if (!self->options.dictionary) return;
  write_trust(page, self);
  write_evidence(page, self);
}

static void render(vv_page *page, const void *subject) {
  write_trust(page, subject);
  write_evidence(page, subject);
  page->out.count--;  // the empty line after the last section
}

char *vv_check_text(const vv_check_result *result, vv_error *error) {
  return vv_page_render(render, result, error);
}
