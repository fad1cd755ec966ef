#include "model/stats.h"

#include "base/keyset.h"

enum { SINGLE, INDEXED };
enum { ANALYSIS, TRACE };

const vv_stat_info VV_STAT_INFO[VV_STAT_COUNT] = {
#define STAT(name, shape, severity, source, description) \
  {#name, description, VV_SEVERITY_##severity, shape, source},
#include "model/stats.def"
#undef STAT
};

static int64_t *indexed_value(vv_stats *stats, vv_stat stat, uint32_t index) {
  uint32_t *row = vv_map_at(&stats->indexed_rows, vv_pack(stat, index));
  if (*row == VV_NONE) {
    vv_vec_push(&stats->indexed, (vv_indexed_stat){stat, index, 0});
    *row = (uint32_t)stats->indexed.count - 1;
  }
  return &stats->indexed.items[*row].value;
}

// The values come from the file, so their sums may wrap.
static void add_wrapping(int64_t *sum, uint64_t amount) {
  *sum = (int64_t)((uint64_t)*sum + amount);
}

void vv_stats_add_indexed(vv_stats *stats, vv_stat stat, uint32_t index, int64_t amount) {
  add_wrapping(indexed_value(stats, stat, index), (uint64_t)amount);
  add_wrapping(&stats->totals[stat], (uint64_t)amount);
}

void vv_stats_set_indexed(vv_stats *stats, vv_stat stat, uint32_t index, int64_t value) {
  uint64_t change = (uint64_t)value - (uint64_t)*indexed_value(stats, stat, index);
  vv_stats_add_indexed(stats, stat, index, (int64_t)change);
}

void vv_stats_place(vv_stats *stats, vv_incident incident) {
  if (stats->incident_counts[incident.stat] == VV_MAX_INCIDENTS) return;
  stats->incident_counts[incident.stat]++;
  vv_vec_push(&stats->incidents, incident);
}

void vv_stats_count_at_time(vv_stats *stats, vv_stat stat, int64_t ts, uint32_t slice) {
  stats->totals[stat]++;
  vv_stats_place(stats, (vv_incident){stat, slice, ts, -1, ts});
}

void vv_stats_count_at_offset(vv_stats *stats, vv_stat stat, int64_t offset) {
  stats->totals[stat]++;
  vv_stats_place(stats, (vv_incident){stat, VV_NONE, VV_NO_TIME, offset, VV_NO_TIME});
}

void vv_stats_absorb(vv_stats *stats, vv_stats *part) {
  for (size_t stat = 0; stat < VV_STAT_COUNT; stat++) stats->totals[stat] += part->totals[stat];
  VV_EACH (incident, &part->incidents) vv_stats_place(stats, *incident);
  vv_stats_free(part);
}

void vv_stats_free(vv_stats *stats) {
  vv_vec_free(&stats->indexed);
  vv_vec_free(&stats->incidents);
  vv_map_free(&stats->indexed_rows);
  *stats = (vv_stats){0};
}
