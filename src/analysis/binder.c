// The importer links each call to its server's slice with a flow; this adds what is around them.
#include "analysis/binder.h"

#include "analysis/counter_intervals.h"
#include "analysis/markers.h"
#include "base/keyset.h"

typedef struct {
  vv_binder_txns table;  // first, as it is what callers see
  vv_trace *trace;
  const vv_markers *markers;
  vv_map aidl_slices;        // by server slice
  VV_VEC(uint32_t) pending;  // by track: one more than an async receipt with no method yet
  uint32_t *oom_tracks;      // by process
} builder;

static bool sorts_before(const vv_trace *trace, uint32_t a, uint32_t b) {
  return strcmp(vv_slice_name(trace, a).data, vv_slice_name(trace, b).data) < 0;
}

// A reply's method is its child. An async receipt is an instant, and its method follows it.
static void find_aidl_slices(builder *self) {
  const vv_trace *trace = self->trace;
  VV_EACH (slice, &self->markers->slices) {
    vv_mark mark = vv_slice_mark(trace, self->markers, *slice);
    if (mark != VV_MARK_BINDER_ASYNC_RECEIVE && mark != VV_MARK_BINDER_SERVER) continue;
    uint32_t *pending = vv_vec_ensure(&self->pending, trace->slices.track[*slice]);
    if (mark == VV_MARK_BINDER_ASYNC_RECEIVE) {
      *pending = *slice + 1;
      continue;
    }
    if (*pending) vv_map_put(&self->aidl_slices, *pending - 1, *slice);
    *pending = 0;
    uint32_t parent = trace->slices.parent[*slice];
    if (parent == VV_NONE) continue;
    uint32_t *chosen = vv_map_at(&self->aidl_slices, parent);
    if (*chosen == VV_NONE || sorts_before(trace, *slice, *chosen)) *chosen = *slice;
  }
}

static void find_oom_scores(builder *self) {
  const vv_trace *trace = self->trace;
  vv_string name = vv_trace_find(trace, "oom_score_adj");
  if (!name) return;
  // Track 0 could be one, so they are stored plus one.
  self->oom_tracks = vv_alloc(trace->processes.count, sizeof *self->oom_tracks);
  for (uint32_t id = 0; id < trace->tracks.count; id++) {
    const vv_track *track = &trace->tracks.items[id];
    if (track->name == name && track->is_counter && track->upid != VV_NONE) {
      self->oom_tracks[track->upid] = id + 1;
    }
  }
}

static int32_t oom_score_at(const builder *self, uint32_t slice) {
  const vv_trace *trace = self->trace;
  uint32_t upid = vv_slice_upid(trace, slice);
  if (!self->oom_tracks || upid == VV_NONE || !self->oom_tracks[upid]) return VV_NO_OOM_SCORE;
  vv_rows rows = vv_group(vv_counters_by_track(self->trace), self->oom_tracks[upid] - 1);
  uint32_t known = vv_rows_before(rows, trace->counters.ts, trace->slices.ts[slice] + 1);
  if (!known) return VV_NO_OOM_SCORE;
  double score = trace->counters.value[rows.items[known - 1]];
  return score > INT32_MIN && score < INT32_MAX ? (int32_t)score : VV_NO_OOM_SCORE;
}

// Part `index` of "AIDL::java::IActivityManager::attachApplication::server".
static vv_string name_part(vv_trace *trace, uint32_t slice, unsigned index) {
  vv_text rest = vv_slice_name(trace, slice);
  for (;; index--) {
    const char *end = vv_text_find(rest, "::");
    if (!index)
      return vv_strings_intern(&trace->strings, end ? vv_text_between(rest.data, end) : rest);
    if (!end) return 0;
    rest = vv_text_between(end + 2, vv_text_end(rest));
  }
}

static void add_flow(builder *self, uint32_t client, uint32_t server) {
  vv_trace *trace = self->trace;
  vv_mark mark = vv_slice_mark(trace, self->markers, client);
  bool is_sync = mark == VV_MARK_BINDER_CALL;
  if (!is_sync && (mark != VV_MARK_BINDER_ASYNC_CALL ||
                   vv_slice_mark(trace, self->markers, server) != VV_MARK_BINDER_ASYNC_RECEIVE)) {
    return;
  }
  if (vv_slice_utid(trace, client) == VV_NONE || vv_slice_utid(trace, server) == VV_NONE) return;
  vv_binder_txn txn = {.client_slice = client,
                       .server_slice = server,
                       .aidl_slice = vv_map_get(&self->aidl_slices, server),
                       .client_oom_score = oom_score_at(self, client),
                       .server_oom_score = oom_score_at(self, server),
                       .is_sync = is_sync};
  if (txn.aidl_slice != VV_NONE) {
    txn.interface = name_part(trace, txn.aidl_slice, 2);
    txn.method_name = name_part(trace, txn.aidl_slice, 3);
  }
  const int64_t *dur = trace->slices.dur;
  bool fits = !is_sync || (dur[server] != VV_UNFINISHED && dur[client] >= dur[server]);
  if (fits && vv_slice_upid(trace, client) != VV_NONE && vv_slice_upid(trace, server) != VV_NONE) {
    vv_vec_push(&self->table.rows, txn);
  } else if (is_sync) {
    vv_vec_push(&self->table.others, txn);
  }
}

static int compare_txns(const void *left, const void *right) {
  const vv_binder_txn *a = left, *b = right;
  return VV_COMPARE(vv_pack(a->client_slice, a->server_slice),
                    vv_pack(b->client_slice, b->server_slice));
}

static void build(vv_trace *trace, void *derived) {
  builder *self = derived;
  self->trace = trace;
  self->markers = vv_trace_markers(trace);
  const uint32_t *counts = self->markers->counts;
  if (!counts[VV_MARK_BINDER_CALL] && !counts[VV_MARK_BINDER_ASYNC_CALL]) return;
  find_aidl_slices(self);
  find_oom_scores(self);
  VV_EACH (flow, &trace->flows) add_flow(self, flow->slice_out, flow->slice_in);
  vv_vec_sort(&self->table.rows, compare_txns);
  vv_vec_sort(&self->table.others, compare_txns);
  vv_map_free(&self->aidl_slices);
}

static void release(void *derived) {
  builder *self = derived;
  vv_vec_free(&self->table.rows);
  vv_vec_free(&self->table.others);
  vv_map_free(&self->aidl_slices);
  vv_vec_free(&self->pending);
  free(self->oom_tracks);
}

const vv_binder_txns *vv_trace_binder_txns(vv_trace *trace) {
  static const vv_derivation BINDER_TXNS = {sizeof(builder), build, release};
  return vv_trace_derive(trace, &BINDER_TXNS);
}

const vv_binder_txn *vv_binder_txn_of(const vv_binder_txns *txns, uint32_t client_slice) {
  const vv_binder_txn *row = VV_FIND_BY_SLICE(&txns->rows, client_slice);
  return row ? row : VV_FIND_BY_SLICE(&txns->others, client_slice);
}
