#include "analysis/groups.h"

void vv_groups_build(vv_groups *groups, const uint32_t *keys, size_t row_count,
                     size_t group_count) {
  // Counts stand two places late, so that filling moves each start into its place.
  uint32_t *starts = groups->starts = vv_alloc(group_count + 2, sizeof *starts);
  groups->rows = vv_pages_alloc(row_count, sizeof *groups->rows);
  for (size_t row = 0; row < row_count; row++) {
    if (keys[row] != VV_NONE) starts[keys[row] + 2]++;
  }
  for (size_t key = 2; key < group_count + 2; key++) starts[key] += starts[key - 1];
  for (size_t row = 0; row < row_count; row++) {
    if (keys[row] != VV_NONE) groups->rows[starts[keys[row] + 1]++] = (uint32_t)row;
  }
}

void vv_groups_free(vv_groups *groups) {
  free(groups->starts);
  vv_pages_free(groups->rows);
  *groups = (vv_groups){0};
}

uint32_t vv_times_before(const int64_t *times, uint32_t count, int64_t ts) {
  uint32_t before = 0;
  while (count) {
    uint32_t half = count / 2;
    bool is_before = times[before + half] < ts;
    before += is_before ? half + 1 : 0;
    count = is_before ? count - half - 1 : half;
  }
  return before;
}

int vv_compare_rows(const void *a, const void *b) {
  return VV_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

const void *vv_find_by_slice(const void *items, size_t count, size_t item_size, uint32_t slice) {
  return count ? bsearch(&slice, items, count, item_size, vv_compare_rows) : NULL;
}

static void release(void *derived) { vv_groups_free(derived); }

static void group_slices(vv_trace *trace, void *derived) {
  vv_groups_build(derived, trace->slices.track, trace->slices.count, trace->tracks.count);
}

static void group_states(vv_trace *trace, void *derived) {
  const vv_thread_states *states = vv_trace_thread_states(trace);
  vv_groups_build(derived, states->utid, states->count, trace->threads.count);
}

const vv_groups *vv_slices_by_track(vv_trace *trace) {
  static const vv_derivation SLICES = {sizeof(vv_groups), group_slices, release};
  return vv_trace_derive(trace, &SLICES);
}

const vv_groups *vv_states_by_thread(vv_trace *trace) {
  static const vv_derivation STATES = {sizeof(vv_groups), group_states, release};
  return vv_trace_derive(trace, &STATES);
}
