// Judges each count of loss by whether it fell in the window, and by whose evidence it harms.
#include "analysis/check/result.h"
#include "analysis/loss.h"

typedef struct {
  const char *prefix, *evidence, *decision;
  bool harms_app_events;
} stat_family;

// The first that fits. What happens to a buffer, a clock or the file can harm anything.
static const stat_family *family_of(vv_stat stat) {
  static const char KERNEL[] = "degrade_system_metrics", APP[] = "degrade_app_marker_metrics";
  static const stat_family FAMILIES[] = {
      {"ftrace_", "kernel", KERNEL, false},
      {"compact_sched_", "kernel", KERNEL, false},
      {"mismatched_sched_", "kernel", KERNEL, false},
      {"task_state_", "kernel", KERNEL, false},
      {"systrace_", "kernel", KERNEL, false},
      {"frame_timeline_", "frame_timeline", KERNEL, false},
      {"flow_", "flows", APP, false},
      {"track_", "track_event", APP, true},
      {"interned_", "track_event", APP, true},
      {"packet_skipped_", "track_event", APP, true},
      {"custom_", "track_event", APP, true},
      {"", "all", "degrade_all_metrics", true},
  };
  const stat_family *family = FAMILIES;
  while (strncmp(VV_STAT_INFO[stat].name, family->prefix, strlen(family->prefix)) != 0) family++;
  return family;
}

// Returns whether it harms the app's events.
static bool judge(vv_check_result *self, vv_stat stat) {
  const vv_stats *stats = &self->trace->stats;
  // Events on such a track are all there, but not whose they are.
  vv_gravity gravity =
      stat == VV_STAT_track_hierarchy_missing_uuid ? VV_LOST : vv_gravity_of(stats, stat);
  if (stats->totals[stat] <= 0 ||
      (gravity == VV_HARMLESS && VV_STAT_INFO[stat].severity < VV_SEVERITY_DATA_LOSS))
    return false;
  const stat_family *family = family_of(stat);
  vv_window asked = {self->options.from_ts, self->options.to_ts};
  bool degrades =
      stat == VV_STAT_traced_buf_chunks_overwritten
          ? asked.to < vv_whole_from(self->trace)
          : gravity >= VV_LOST && vv_place_loss(stats, stat, &asked, 1).where != VV_LOSS_ELSEWHERE;
  const char *otherwise = gravity >= VV_LOST ? "outside_window" : "none";
  vv_judged_stat row = {.stat = stat,
                        .index = -1,
                        .value = stats->totals[stat],
                        .affected_evidence = family->evidence,
                        .decision = degrades ? family->decision : otherwise,
                        .degrades = degrades};
  self->has_loss |= degrades;
  if (!VV_STAT_INFO[stat].indexed) vv_vec_push(&self->stats, row);
  VV_EACH (indexed, &stats->indexed) {
    if (indexed->stat != stat || !indexed->value) continue;
    row.index = indexed->index;
    row.value = indexed->value;
    row.index_meaning =
        vv_text_starts(vv_text_of(VV_STAT_INFO[stat].name), "ftrace_") ? "cpu" : "buffer";
    vv_vec_push(&self->stats, row);
  }
  return degrades && family->harms_app_events;
}

static bool has_time_in(const int64_t *times, uint32_t count, vv_window window) {
  uint32_t first = vv_times_before(times, count, window.from);
  return first < count && times[first] <= window.to;
}

void vv_judge_trust(vv_check_result *self) {
  const vv_trace *trace = self->trace;
  bool is_weak = false, has_slices = false;
  for (vv_stat stat = 0; stat < VV_STAT_COUNT; stat++) is_weak |= judge(self, stat);
  for (uint32_t slice = 0; !has_slices && slice < trace->slices.count; slice++)
    has_slices = vv_is_in_window(self, slice);
  self->has_events = has_slices || has_time_in(trace->sched.ts, trace->sched.count, self->window) ||
                     has_time_in(trace->counters.ts, trace->counters.count, self->window);
  self->quality = !self->has_events ? "empty" : self->has_loss ? "partial" : "complete";
  self->trust = !has_slices ? "none" : is_weak ? "weak" : "strong";
}
