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

static bool is_timed(const vv_incident *incident) { return incident->until != VV_NO_TIME; }

// Puts those of one stat last, and among them the timed ones.
static int by_place(const void *left, const void *right, void *stat) {
  const vv_incident *a = left, *b = right;
  int order = VV_COMPARE(a->stat == *(vv_stat *)stat, b->stat == *(vv_stat *)stat);
  if (!order) order = VV_COMPARE(is_timed(a), is_timed(b));
  if (!order) order = VV_COMPARE(a->ts, b->ts);
  return order ? order : VV_COMPARE(a->offset, b->offset);
}

static uint64_t time_between(const vv_incident *earlier, const vv_incident *later) {
  return later->ts > earlier->until ? (uint64_t)later->ts - (uint64_t)earlier->until : 0;
}

static int by_length(const void *a, const void *b) {
  return VV_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Halves a stat's incidents by joining the nearest, so that the long quiet stretches stay known.
static void join_nearest(vv_stats *stats, vv_stat stat) {
  qsort_r(stats->incidents.items, stats->incidents.count, sizeof(vv_incident), by_place, &stat);
  vv_incident *list = stats->incidents.items + stats->incidents.count - VV_MAX_INCIDENTS;
  uint64_t pauses[VV_MAX_INCIDENTS - 1];
  for (size_t i = 0; i < VV_LENGTH(pauses); i++) {
    pauses[i] = is_timed(&list[i]) ? time_between(&list[i], &list[i + 1]) : 0;
  }
  qsort(pauses, VV_LENGTH(pauses), sizeof *pauses, by_length);
  uint64_t reach = pauses[VV_LENGTH(pauses) / 2];
  vv_incident *last = list;
  for (const vv_incident *next = list + 1; next < list + VV_MAX_INCIDENTS; next++) {
    if (is_timed(next) && (!is_timed(last) || time_between(last, next) > reach)) *++last = *next;
    last->until = VV_MAX(last->until, next->until);
  }
  stats->incident_counts[stat] = (uint32_t)(last + 1 - list);
  stats->incidents.count = (size_t)(last + 1 - stats->incidents.items);
}

void vv_stats_place(vv_stats *stats, vv_incident incident) {
  vv_vec_push(&stats->incidents, incident);
  if (++stats->incident_counts[incident.stat] == VV_MAX_INCIDENTS)
    join_nearest(stats, incident.stat);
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
