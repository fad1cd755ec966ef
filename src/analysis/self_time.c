#include "analysis/self_time.h"

static void build(vv_trace *trace, void *derived) {
  const vv_slices *slices = &trace->slices;
  int64_t *self = *(int64_t **)derived = vv_pages_alloc(slices->count, sizeof *self);
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    int64_t dur = self[slice] = slices->dur[slice];
    uint32_t parent = slices->parent[slice];
    if (parent == VV_NONE || dur <= 0 || self[parent] <= 0) continue;
    int64_t room = slices->ts[parent] + slices->dur[parent] - slices->ts[slice];
    int64_t covered = VV_MIN(dur, room);
    if (covered > 0) self[parent] -= VV_MIN(covered, self[parent]);
  }
}

static void release(void *derived) { vv_pages_free(*(int64_t **)derived); }

const int64_t *vv_slice_self_times(vv_trace *trace) {
  static const vv_derivation SELF_TIMES = {sizeof(int64_t *), build, release};
  return *(int64_t *const *)vv_trace_derive(trace, &SELF_TIMES);
}
