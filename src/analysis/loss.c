#include "analysis/loss.h"

// A wrapped ring has dropped only its oldest data, and with it what depended on that.
vv_gravity vv_gravity_of(const vv_stats *stats, vv_stat stat) {
  bool wrapped = stats->totals[VV_STAT_traced_buf_chunks_overwritten] > 0;
  switch (stat) {
    case VV_STAT_trace_truncated:
    case VV_STAT_traced_buf_chunks_discarded:
    case VV_STAT_traced_final_flush_failed:
      return VV_CUT_OFF;
    case VV_STAT_traced_buf_chunks_overwritten:
    case VV_STAT_ftrace_text_events_overwritten:
    case VV_STAT_slice_spill_overlapping_complete_event:
    case VV_STAT_traced_flushes_failed:
    case VV_STAT_archive_members_skipped:
      return VV_NOTE;
    case VV_STAT_traced_buf_patches_failed:
    case VV_STAT_packet_skipped_seq_needs_incremental_state_invalid:
    case VV_STAT_track_event_skipped_timestamp_delta_without_valid_state:
      return wrapped ? VV_NOTE : VV_LOST;
    case VV_STAT_ftrace_cpu_overrun_delta:
      return stats->totals[VV_STAT_ftrace_cpu_has_data_loss] ? VV_HARMLESS : VV_LOST;
    case VV_STAT_track_event_parser_errors:
    case VV_STAT_interned_data_tokenizer_errors:
      return VV_LOST;
    default:
      if (VV_STAT_INFO[stat].severity < VV_SEVERITY_DATA_LOSS) return VV_HARMLESS;
      // No figure here rests on a flow that the app itself drew.
      return vv_text_starts(vv_text_of(VV_STAT_INFO[stat].name), "flow_") ? VV_NOTE : VV_LOST;
  }
}

vv_loss_place vv_place_loss(const vv_stats *stats, vv_stat stat, const vv_window *windows,
                            size_t window_count) {
  const vv_incident *first = NULL;
  bool all_timed = true, is_inside = false;
  VV_EACH (incident, &stats->incidents) {
    if (incident->stat != stat) continue;
    if (!first || incident->ts < first->ts ||
        (incident->ts == first->ts && incident->offset < first->offset))
      first = incident;
    all_timed &= incident->until != VV_NO_TIME;
    for (size_t i = 0; i < window_count && incident->until != VV_NO_TIME; i++) {
      is_inside |= incident->ts <= windows[i].to && incident->until >= windows[i].from;
    }
  }
  return (vv_loss_place){first, is_inside            ? VV_LOSS_INSIDE
                                : first && all_timed ? VV_LOSS_ELSEWHERE
                                                     : VV_LOSS_UNPLACED};
}

int64_t vv_whole_from(const vv_trace *trace) {
  uint32_t rows = VV_MAX(trace->slices.count, trace->sched.count);
  if (!rows || !trace->stats.totals[VV_STAT_traced_buf_chunks_overwritten]) return trace->start_ts;
  return (rows == trace->slices.count ? trace->slices.ts : trace->sched.ts)[rows / VV_THIN_SHARE];
}
