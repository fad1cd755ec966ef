// What was recorded but did not survive, and whether it fell inside the startups.
#include "analysis/health.h"
#include "analysis/loss.h"
#include "analysis/wording.h"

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

static void report(vv_health *self, vv_stat stat, vv_gravity level) {
  static const char *const KINDS[] = {
      [VV_NOTE] = "note", [VV_LOST] = "lost", [VV_CUT_OFF] = "cut_off"};
  vv_analyzer *analyzer = self->analyzer;
  vv_health_issue issue = {.kind = KINDS[level],
                           .name = VV_STAT_INFO[stat].name,
                           .count = analyzer->trace->stats.totals[stat],
                           .in_window = level != VV_NOTE};
  vv_loss_place found =
      vv_place_loss(&analyzer->trace->stats, stat, analyzer->startup_windows.items,
                    analyzer->startup_windows.count);
  vv_say(&analyzer->text, "{text} ({text}: {count})", VV_STAT_INFO[stat].description, issue.name,
         issue.count);
  if (found.first) say_place(analyzer, found.first);
  if (issue.in_window && analyzer->startup_windows.count && found.where != VV_LOSS_UNPLACED) {
    issue.in_window = found.where == VV_LOSS_INSIDE;
    vv_say(&analyzer->text,
           issue.in_window ? "; it affects the startup" : "; not during the startup");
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
  vv_health_add(self, issue, level == VV_NOTE ? (vv_remedy){0} : remedy_for(stat));
}

void vv_health_check_loss(vv_health *self) {
  const vv_stats *stats = &self->analyzer->trace->stats;
  for (vv_gravity level = VV_CUT_OFF; level > VV_HARMLESS; level--) {
    for (vv_stat stat = 0; stat < VV_STAT_COUNT; stat++) {
      if (stats->totals[stat] > 0 && vv_gravity_of(stats, stat) == level) report(self, stat, level);
    }
  }
}
