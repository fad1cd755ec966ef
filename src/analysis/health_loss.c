// What was recorded but did not survive, and whether it fell inside the startups.
#include "analysis/health.h"
#include "analysis/wording.h"

typedef enum { HARMLESS, NOTE, LOST, CUT_OFF } gravity;

static const char RESENDS_STATE[] = "incremental_state_config { clear_period_ms: 1000 }";
static const char DRAINS_TO_FILE[] = "write_into_file: true\nfile_write_period_ms: 1000";

static vv_remedy remedy_for(vv_stat stat) {
  switch (stat) {
    case VV_STAT_traced_buf_chunks_discarded:
      return (vv_remedy){.top_level = DRAINS_TO_FILE};
    case VV_STAT_ftrace_cpu_has_data_loss:
    case VV_STAT_ftrace_cpu_overrun_delta:
    case VV_STAT_ftrace_cpu_dropped_events_delta:
      return (vv_remedy){.ftrace = "buffer_size_kb: 16384\ndrain_period_ms: 100"};
    case VV_STAT_traced_buf_trace_writer_packet_loss:
    case VV_STAT_traced_buf_sequence_packet_loss:
      return (vv_remedy){.top_level =
                             "producers { producer_name: \"YOUR_PRODUCER\" shm_size_kb: 8192 }"};
    case VV_STAT_traced_buf_incremental_sequences_dropped:
    case VV_STAT_packet_skipped_seq_needs_incremental_state_invalid:
    case VV_STAT_track_event_skipped_timestamp_delta_without_valid_state:
      return (vv_remedy){.top_level = RESENDS_STATE};
    case VV_STAT_traced_flushes_failed:
    case VV_STAT_traced_final_flush_failed:
      return (vv_remedy){.top_level = "flush_timeout_ms: 30000"};
    default:
      return (vv_remedy){0};
  }
}

// A wrapped ring has dropped only its oldest data, and with it what depended on that.
static gravity gravity_of(const vv_stats *stats, vv_stat stat) {
  bool wrapped = stats->totals[VV_STAT_traced_buf_chunks_overwritten] > 0;
  switch (stat) {
    case VV_STAT_trace_truncated:
    case VV_STAT_traced_buf_chunks_discarded:
    case VV_STAT_traced_final_flush_failed:
      return CUT_OFF;
    case VV_STAT_traced_buf_chunks_overwritten:
    case VV_STAT_ftrace_text_events_overwritten:
    case VV_STAT_slice_spill_overlapping_complete_event:
    case VV_STAT_traced_flushes_failed:
    case VV_STAT_archive_members_skipped:
      return NOTE;
    case VV_STAT_traced_buf_patches_failed:
    case VV_STAT_packet_skipped_seq_needs_incremental_state_invalid:
    case VV_STAT_track_event_skipped_timestamp_delta_without_valid_state:
      return wrapped ? NOTE : LOST;
    case VV_STAT_ftrace_cpu_overrun_delta:
      return stats->totals[VV_STAT_ftrace_cpu_has_data_loss] ? HARMLESS : LOST;
    case VV_STAT_track_event_parser_errors:
    case VV_STAT_interned_data_tokenizer_errors:
      return LOST;
    default:
      if (VV_STAT_INFO[stat].severity < VV_SEVERITY_DATA_LOSS) return HARMLESS;
      // No figure here rests on a flow that the app itself drew.
      return vv_text_starts(vv_text_of(VV_STAT_INFO[stat].name), "flow_") ? NOTE : LOST;
  }
}

static bool in_a_startup(const vv_analyzer *analyzer, int64_t ts) {
  VV_EACH (window, &analyzer->startup_windows) {
    if (ts >= window->from && ts <= window->to) return true;
  }
  return false;
}

typedef struct {
  const vv_incident *first;
  bool all_timed, in_startup;
} placement;

static placement place(const vv_analyzer *analyzer, vv_stat stat) {
  const vv_stats *stats = &analyzer->trace->stats;
  placement found = {.all_timed = stats->incident_counts[stat] < VV_MAX_INCIDENTS};
  VV_EACH (incident, &stats->incidents) {
    if (incident->stat != stat) continue;
    if (!found.first || incident->ts < found.first->ts ||
        (incident->ts == found.first->ts && incident->offset < found.first->offset)) {
      found.first = incident;
    }
    found.all_timed &= incident->ts != VV_NO_TIME;
    found.in_startup |= in_a_startup(analyzer, incident->ts);
  }
  found.all_timed &= found.first != NULL;
  return found;
}

static void say_place(vv_analyzer *analyzer, const vv_incident *first) {
  const vv_trace *trace = analyzer->trace;
  if (first->ts != VV_NO_TIME) {
    vv_say(&analyzer->text, ", first at {time}", first->ts - trace->start_ts);
  } else if (first->offset >= 0) {
    vv_say(&analyzer->text, ", first at byte {count}", first->offset);
  }
  if (first->slice != VV_NONE)
    vv_say(&analyzer->text, " in {slice}", vv_slice_name(trace, first->slice).data);
}

static void report(vv_health *self, vv_stat stat, gravity level) {
  static const char *const KINDS[] = {[NOTE] = "note", [LOST] = "lost", [CUT_OFF] = "cut_off"};
  vv_analyzer *analyzer = self->analyzer;
  vv_health_issue issue = {.kind = KINDS[level],
                           .name = VV_STAT_INFO[stat].name,
                           .count = analyzer->trace->stats.totals[stat],
                           .in_window = level != NOTE};
  placement found = place(analyzer, stat);
  vv_say(&analyzer->text, "{text} ({text}: {count})", VV_STAT_INFO[stat].description, issue.name,
         issue.count);
  if (found.first) say_place(analyzer, found.first);
  if (issue.in_window && analyzer->startup_windows.count && (found.all_timed || found.in_startup)) {
    issue.in_window = found.in_startup;
    vv_say(&analyzer->text,
           found.in_startup ? "; it affects the startup" : "; not during the startup");
  }
  bool is_wrap = stat == VV_STAT_traced_buf_chunks_overwritten ||
                 stat == VV_STAT_ftrace_text_events_overwritten;
  vv_say(&analyzer->text,
         is_wrap ? ". Only the oldest events are gone; what remains is whole." : ".");
  if (stat == VV_STAT_traced_buf_chunks_overwritten ||
      stat == VV_STAT_traced_buf_chunks_discarded) {
    vv_say(&analyzer->text, " A larger size_kb for the buffer keeps more.");
  }
  analyzer->result.has_loss |= issue.in_window;
  vv_health_add(self, issue, level == NOTE ? (vv_remedy){0} : remedy_for(stat));
}

void vv_health_check_loss(vv_health *self) {
  const vv_stats *stats = &self->analyzer->trace->stats;
  for (gravity level = CUT_OFF; level > HARMLESS; level--) {
    for (vv_stat stat = 0; stat < VV_STAT_COUNT; stat++) {
      if (stats->totals[stat] > 0 && gravity_of(stats, stat) == level) report(self, stat, level);
    }
  }
}
