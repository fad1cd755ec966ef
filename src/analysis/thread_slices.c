#include "analysis/thread_slices.h"

#include "analysis/analyzer.h"

static void find_open_slices(vv_trace *trace, void *derived) {
  vv_open_slices *list = derived;
  const vv_slices *slices = &trace->slices;
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    uint32_t parent = slices->parent[slice];
    bool finished = slices->dur[slice] != VV_UNFINISHED;
    if (finished && !list->count) continue;
    vv_open_slice *open_parent = parent != VV_NONE && slices->dur[parent] == VV_UNFINISHED
                                     ? (vv_open_slice *)VV_FIND_BY_SLICE(list, parent)
                                     : NULL;
    if (finished) {
      if (open_parent) vv_add_time(&open_parent->finished_ns, slices->dur[slice]);
      continue;
    }
    int64_t limit = open_parent ? open_parent->limit : INT64_MAX;
    if (parent != VV_NONE && !open_parent) limit = slices->ts[parent] + slices->dur[parent];
    if (open_parent) open_parent->open_child = slice;
    vv_vec_push(list, (vv_open_slice){.slice = slice, .open_child = VV_NONE, .limit = limit});
  }
}

static void release_open_slices(void *derived) { vv_vec_free((vv_open_slices *)derived); }

const vv_open_slices *vv_trace_open_slices(vv_trace *trace) {
  static const vv_derivation OPEN = {sizeof(vv_open_slices), find_open_slices, release_open_slices};
  return vv_trace_derive(trace, &OPEN);
}

int64_t vv_slice_end_ts(vv_trace *trace, uint32_t slice) {
  int64_t dur = trace->slices.dur[slice];
  if (dur != VV_UNFINISHED) return trace->slices.ts[slice] + dur;
  const vv_open_slices *list = vv_trace_open_slices(trace);
  return ((const vv_open_slice *)VV_FIND_BY_SLICE(list, slice))->limit;
}

static void find_main_threads(vv_trace *trace, void *derived) {
  for (uint32_t utid = 0; utid < trace->threads.count; utid++) {
    if (vv_is_main_thread(trace, utid)) vv_map_put(derived, vv_thread_upid(trace, utid), utid);
  }
}

static void release_main_threads(void *derived) { vv_map_free(derived); }

uint32_t vv_main_thread_of(vv_trace *trace, uint32_t upid) {
  static const vv_derivation MAIN_THREADS = {sizeof(vv_map), find_main_threads,
                                             release_main_threads};
  return vv_map_get(vv_trace_derive(trace, &MAIN_THREADS), upid);
}

typedef struct {
  vv_groups groups;
  uint32_t *utids;  // by track
} thread_tracks;

static void group_tracks(vv_trace *trace, void *derived) {
  thread_tracks *self = derived;
  self->utids = vv_alloc(trace->tracks.count, sizeof *self->utids);
  for (size_t id = 0; id < trace->tracks.count; id++) {
    self->utids[id] = trace->tracks.items[id].is_counter ? VV_NONE : trace->tracks.items[id].utid;
  }
  vv_groups_build(&self->groups, self->utids, trace->tracks.count, trace->threads.count);
}

static void release_tracks(void *derived) {
  thread_tracks *self = derived;
  vv_groups_free(&self->groups);
  free(self->utids);
}

vv_rows vv_tracks_of_thread(vv_trace *trace, uint32_t utid) {
  static const vv_derivation TRACKS = {sizeof(thread_tracks), group_tracks, release_tracks};
  return vv_group(&((const thread_tracks *)vv_trace_derive(trace, &TRACKS))->groups, utid);
}

vv_rows vv_slices_in_window(vv_trace *trace, uint32_t track, vv_window window, uint32_t *open) {
  vv_rows rows = vv_group(vv_slices_by_track(trace), track);
  uint32_t earlier = vv_rows_before(rows, trace->slices.ts, window.from);
  *open = earlier ? rows.items[earlier - 1] : VV_NONE;
  rows = vv_rows_skip(rows, earlier);
  rows.count = vv_rows_before(rows, trace->slices.ts, window.to);
  return rows;
}

static bool dominates(vv_trace *trace, uint32_t slice, vv_window window) {
  const vv_slices *slices = &trace->slices;
  int64_t ts = slices->ts[slice], end = ts + slices->dur[slice];
  int64_t covered = VV_MIN(end, window.to) - VV_MAX(ts, window.from);
  if (covered <= 0 || covered < (window.to - window.from) / 2) return false;
  const vv_markers *markers = vv_trace_markers(trace);
  vv_mark mark = vv_slice_mark(trace, markers, slice);
  uint32_t parent = slices->parent[slice];
  if (mark == VV_MARK_LOCK_CONTENTION && parent != VV_NONE) {
    return vv_slice_mark(trace, markers, parent) != VV_MARK_MONITOR_CONTENTION;
  }
  return mark != VV_MARK_BINDER_REPLY && mark != VV_MARK_BINDER_SERVER;
}

static uint32_t dominant_on_track(vv_trace *trace, uint32_t track, vv_window window) {
  uint32_t open;
  vv_rows inside = vv_slices_in_window(trace, track, window, &open);
  while (inside.count--) {
    if (dominates(trace, inside.items[inside.count], window)) return inside.items[inside.count];
  }
  while (open != VV_NONE && !dominates(trace, open, window)) open = trace->slices.parent[open];
  return open;
}

uint32_t vv_dominant_slice(vv_trace *trace, uint32_t utid, vv_window window) {
  vv_rows tracks = vv_tracks_of_thread(trace, utid);
  uint32_t latest = VV_NONE;
  for (uint32_t i = 0; i < tracks.count; i++) {
    uint32_t slice = dominant_on_track(trace, tracks.items[i], window);
    if (latest == VV_NONE || (slice != VV_NONE && slice > latest)) latest = slice;
  }
  return latest;
}
