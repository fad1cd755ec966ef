// Counts of what the recorder lost and the reader skipped, and where the first of each happened.
// All zeros is an empty table.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"
#include "base/vec.h"

// No timestamp.
#define VV_NO_TIME INT64_MIN

typedef enum {
#define STAT(name, ...) VV_STAT_##name,
#include "model/stats.def"
#undef STAT
  VV_STAT_COUNT
} vv_stat;

typedef enum {
  VV_SEVERITY_INFO,
  VV_SEVERITY_NOTICE,
  VV_SEVERITY_DATA_LOSS,
  VV_SEVERITY_ERROR,
} vv_severity;

typedef struct {
  const char *name, *description;
  vv_severity severity;
  bool indexed;     // has a value for each buffer or CPU
  bool from_trace;  // as opposed to worked out by the reader
} vv_stat_info;

extern const vv_stat_info VV_STAT_INFO[VV_STAT_COUNT];

typedef struct {
  vv_stat stat;
  uint32_t index;
  int64_t value;
} vv_indexed_stat;

// One occurrence of a stat. When a stat has VV_MAX_INCIDENTS, its nearest are joined into gaps, and
// only the first of those with no time stays.
typedef struct {
  vv_stat stat;
  uint32_t slice;  // or VV_NONE
  int64_t ts;      // or VV_NO_TIME
  int64_t offset;  // in the uncompressed file, or -1
  int64_t until;   // when a gap ended, and for anything else `ts`
} vv_incident;

enum { VV_MAX_INCIDENTS = 1000 };

typedef struct {
  int64_t totals[VV_STAT_COUNT];  // for an indexed stat, the sum over its indexes
  VV_VEC(vv_indexed_stat) indexed;
  VV_VEC(vv_incident) incidents;
  uint32_t incident_counts[VV_STAT_COUNT];
  vv_map indexed_rows;
} vv_stats;

void vv_stats_set_indexed(vv_stats *stats, vv_stat stat, uint32_t index, int64_t value);
void vv_stats_add_indexed(vv_stats *stats, vv_stat stat, uint32_t index, int64_t amount);
// Keeps the incident without counting it.
void vv_stats_place(vv_stats *stats, vv_incident incident);
// Count one occurrence, and keep its place.
void vv_stats_count_at_time(vv_stats *stats, vv_stat stat, int64_t ts, uint32_t slice);
void vv_stats_count_at_offset(vv_stats *stats, vv_stat stat, int64_t offset);
// Adds the totals and incidents of `part`, which has no indexed values, and empties it.
void vv_stats_absorb(vv_stats *stats, vv_stats *part);
void vv_stats_free(vv_stats *stats);
