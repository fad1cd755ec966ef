// The lists of single slices: lock waits, slow binder calls, and those that never ended.
#include "analysis/waits.h"

#include "analysis/cpu_time.h"
#include "analysis/frames.h"

// A sixteenth of a frame is worth a look on a main thread, whatever the threshold.
static const int64_t SLOW_ON_MAIN_THREAD = 1000000;

typedef struct {
  vv_analyzer *analyzer;
  VV_VEC(uint32_t) slices;
} picker;

static void release(void *scratch) { vv_vec_free(&((picker *)scratch)->slices); }

static int compare_longest_first(const void *left, const void *right, void *analyzer) {
  const int64_t *dur = ((const vv_analyzer *)analyzer)->trace->slices.dur;
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  return dur[a] != dur[b] ? VV_COMPARE(dur[b], dur[a]) : VV_COMPARE(a, b);
}

// Takes the finished slices with a mark that last long enough for the kind of thread they are on.
static size_t pick_longest(picker *self, vv_mark mark, int64_t least_on_main,
                           int64_t least_elsewhere) {
  vv_analyzer *analyzer = self->analyzer;
  const vv_trace *trace = analyzer->trace;
  VV_EACH (slice, &analyzer->markers->slices) {
    if (vv_slice_mark(trace, analyzer->markers, *slice) != mark) continue;
    uint32_t utid = vv_slice_utid(trace, *slice);
    int64_t least = vv_is_main_thread(trace, utid) ? least_on_main : least_elsewhere;
    if (utid != VV_NONE && trace->slices.dur[*slice] >= VV_MAX(least, 0) &&
        vv_is_selected(analyzer, vv_thread_upid(trace, utid))) {
      vv_vec_push(&self->slices, *slice);
    }
  }
  return VV_RANK(analyzer, &self->slices, compare_longest_first);
}

static vv_window window_of(const vv_trace *trace, uint32_t slice) {
  return (vv_window){trace->slices.ts[slice], trace->slices.ts[slice] + trace->slices.dur[slice]};
}

vv_actor vv_lock_owner(const vv_analyzer *self, const vv_contention *wait) {
  vv_trace *trace = self->trace;
  vv_actor owner = wait->owner_utid == VV_NONE
                       ? vv_process_actor(trace, vv_thread_upid(trace, wait->blocked_utid))
                       : vv_thread_actor(trace, wait->owner_utid);
  if (wait->blocking_thread_name) owner.thread = vv_name(self, wait->blocking_thread_name);
  return owner;
}

static vv_lock_wait lock_wait_from(vv_analyzer *self, uint32_t slice) {
  vv_trace *trace = self->trace;
  const vv_contention *wait = vv_contention_of(vv_trace_contentions(trace), slice);
  return (vv_lock_wait){
      .ts = trace->slices.ts[slice],
      .dur_ns = trace->slices.dur[slice],
      .waiters = wait->waiter_count < 0 ? VV_NOT_KNOWN : wait->waiter_count,
      .where = vv_thread_actor(trace, wait->blocked_utid),
      .owner = vv_lock_owner(self, wait),
      .method = vv_name(self, wait->short_blocked_method),
      .source = vv_name(self, wait->blocked_src),
      .owner_method = vv_name(self, wait->short_blocking_method),
      .owner_source = vv_name(self, wait->blocking_src),
      .owner_slice = vv_activity_name(self, wait->owner_utid, window_of(trace, slice)),
  };
}

static void list_contention(void *scratch) {
  picker *self = scratch;
  vv_analyzer *analyzer = self->analyzer;
  size_t kept = pick_longest(self, VV_MARK_MONITOR_CONTENTION, 0, INT64_MAX);
  vv_lock_wait *rows =
      VV_LIST_ALLOCATE(analyzer, &analyzer->result.contention, kept, self->slices.count);
  for (size_t i = 0; i < kept; i++) rows[i] = lock_wait_from(analyzer, self->slices.items[i]);
}

void vv_analyze_contention(vv_analyzer *self) {
  vv_with_scratch(&(picker){.analyzer = self}, list_contention, release);
}

vv_string vv_binder_method(vv_analyzer *self, const vv_binder_txn *txn) {
  if (txn->aidl_slice == VV_NONE) return 0;
  vv_text name = vv_slice_name(self->trace, txn->aidl_slice);
  if (!vv_text_starts(name, "AIDL") || !txn->interface || !txn->method_name) {
    return self->trace->slices.name[txn->aidl_slice];
  }
  vv_buffer_printf(&self->text, "%s.%s", vv_name(self, txn->interface),
                   vv_name(self, txn->method_name));
  return vv_trace_find(self->trace, vv_take_text(self));
}

static vv_binder_call binder_call_from(vv_analyzer *self, uint32_t slice) {
  vv_trace *trace = self->trace;
  vv_binder_call call = {.ts = trace->slices.ts[slice],
                         .dur_ns = trace->slices.dur[slice],
                         .server_dur_ns = VV_NOT_KNOWN,
                         .where = vv_thread_actor(trace, vv_slice_utid(trace, slice)),
                         .server = vv_thread_actor(trace, VV_NONE),
                         .caller = vv_method_name(self, trace->slices.parent[slice])};
  const vv_binder_txn *txn = vv_binder_txn_of(vv_trace_binder_txns(trace), slice);
  if (!txn) return call;
  uint32_t server = vv_slice_utid(trace, txn->server_slice);
  call.server = vv_thread_actor(trace, server);
  call.name = vv_name(self, vv_binder_method(self, txn));
  if (trace->slices.dur[txn->server_slice] == VV_UNFINISHED) return call;
  call.server_dur_ns = trace->slices.dur[txn->server_slice];
  call.server_slice = vv_activity_name(self, server, window_of(trace, txn->server_slice));
  return call;
}

static void list_binder_calls(void *scratch) {
  picker *self = scratch;
  vv_analyzer *analyzer = self->analyzer;
  int64_t threshold = analyzer->options.threshold_ns;
  size_t kept =
      pick_longest(self, VV_MARK_BINDER_CALL, VV_MIN(threshold, SLOW_ON_MAIN_THREAD), threshold);
  vv_binder_call *rows =
      VV_LIST_ALLOCATE(analyzer, &analyzer->result.binder, kept, self->slices.count);
  for (size_t i = 0; i < kept; i++) rows[i] = binder_call_from(analyzer, self->slices.items[i]);
}

void vv_analyze_binder(vv_analyzer *self) {
  vv_with_scratch(&(picker){.analyzer = self}, list_binder_calls, release);
}

static vv_unfinished_slice unfinished_from(vv_analyzer *self, uint32_t slice) {
  vv_trace *trace = self->trace;
  const vv_open_slice *open = VV_FIND_BY_SLICE(vv_trace_open_slices(trace), slice);
  vv_unfinished_slice row = {.name = vv_slice_name(trace, slice).data,
                             .where = vv_track_actor(trace, trace->slices.track[slice]),
                             .ts = trace->slices.ts[slice],
                             .open_ns = VV_NOT_KNOWN,
                             .cpu_ns = VV_NOT_KNOWN,
                             .end_was_lost = open->limit != INT64_MAX};
  if (row.end_was_lost) return row;
  row.open_ns = trace->end_ts - row.ts;
  vv_cpu_cursor cursor = {.utid = vv_slice_utid(trace, slice)};
  if (cursor.utid == VV_NONE) return row;
  row.pairing_uncertain = open->finished_ns > 0;
  vv_cpu_time time =
      vv_cpu_time_between(vv_trace_cpu_index(trace), &cursor, row.ts, self->last_activity);
  if (time.unseen < self->last_activity - row.ts) row.cpu_ns = time.running;
  return row;
}

// Those on threads come first, and of those the ones that surely lost their end; then the oldest.
static int compare_unfinished(const void *left, const void *right, void *analyzer) {
  vv_trace *trace = ((const vv_analyzer *)analyzer)->trace;
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  int order = VV_COMPARE(vv_slice_utid(trace, a) == VV_NONE, vv_slice_utid(trace, b) == VV_NONE);
  if (!order)
    order =
        VV_COMPARE(vv_slice_end_ts(trace, a) == INT64_MAX, vv_slice_end_ts(trace, b) == INT64_MAX);
  return order ? order : VV_COMPARE(a, b);
}

static void list_unfinished(void *scratch) {
  picker *self = scratch;
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  const vv_open_slices *open_slices = vv_trace_open_slices(trace);
  VV_EACH (open, open_slices) {
    if (vv_is_selected(analyzer, vv_slice_upid(trace, open->slice)) &&
        !vv_is_frame_timeline_track(trace, trace->slices.track[open->slice])) {
      vv_vec_push(&self->slices, open->slice);
    }
  }
  size_t kept = VV_RANK(analyzer, &self->slices, compare_unfinished);
  vv_unfinished_slice *rows =
      VV_LIST_ALLOCATE(analyzer, &analyzer->result.unfinished, kept, self->slices.count);
  for (size_t i = 0; i < kept; i++) rows[i] = unfinished_from(analyzer, self->slices.items[i]);
}

void vv_analyze_unfinished(vv_analyzer *self) {
  vv_with_scratch(&(picker){.analyzer = self}, list_unfinished, release);
}
