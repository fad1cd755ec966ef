// Puts into words what was wrong with the file itself. What the recorder lost is for the analysis.
#include <inttypes.h>

#include "model/trace.h"

static const struct {
  vv_stat stat;
  const char *text;
  bool is_counted;
} WARNINGS[] = {
    {VV_STAT_trace_truncated, "the trace is truncated; what comes before the cut was loaded",
     false},
    {VV_STAT_trace_compression_damaged,
     "the compressed data is damaged, so events may be missing or wrong", false},
    {VV_STAT_trace_damaged_bytes, "damaged bytes skipped", true},
    {VV_STAT_packets_malformed, "damaged packets skipped", true},
    {VV_STAT_ftrace_bundle_tokenizer_errors, "damaged kernel events skipped", true},
    {VV_STAT_json_tokenizer_failure, "damaged events skipped", true},
    {VV_STAT_json_parser_failure, "events or values skipped for a missing or bad field", true},
    {VV_STAT_systrace_unreadable_lines, "lines skipped that are not trace events", true},
    {VV_STAT_timestamp_out_of_range, "events skipped for an impossible time", true},
    {VV_STAT_clock_sync_failure,
     "events skipped because no snapshot relates their clock to the trace's", true},
    {VV_STAT_args_nested_too_deep, "arguments dropped for nesting too deeply", true},
};

static void append_first_offset(const vv_stats *stats, vv_stat stat, vv_error *warning) {
  VV_EACH (incident, &stats->incidents) {
    if (incident->stat != stat || incident->offset < 0) continue;
    vv_fail(warning, "%s, the first at byte %" PRId64, warning->message, incident->offset);
    return;
  }
}

bool vv_trace_warning(const vv_trace *trace, size_t index, vv_error *warning) {
  for (size_t i = 0; i < VV_LENGTH(WARNINGS); i++) {
    int64_t total = trace->stats.totals[WARNINGS[i].stat];
    if (!total || index--) continue;
    vv_fail(warning, "%s", WARNINGS[i].text);
    if (WARNINGS[i].is_counted) {
      vv_fail(warning, "%s: %" PRId64, warning->message, total);
      append_first_offset(&trace->stats, WARNINGS[i].stat, warning);
    }
    return true;
  }
  return false;
}
