#include "analysis/startup_reasons.h"

#include "analysis/startups.h"
#include "analysis/thread_slices.h"

// The first that fits counts. A final star stands for any ending.
static const char *const REASONS[][2] = {
    {"bindApplication", "bind_application"},
    {"clientTransactionExecuted", "client_transaction_executed"},
    {"activityStart", "activity_start"},
    {"activityRestart", "activity_restart"},
    {"activityResume", "activity_resume"},
    {"Choreographer#doFrame*", "choreographer_do_frame"},
    {"inflate", "inflate"},
    {"ResourcesManager#getResources", "resources_manager_get_resources"},
    {"OpenDexFilesFromOat*", "open_dex_files_from_oat"},
    {"VerifyClass*", "verify_class"},
    {"dlopen*", "dlopen"},
    {"binder transaction", "binder"},
    {"binder reply", "binder"},
    {"monitor contention*", "monitor_contention"},
    {"Lock contention on a monitor lock*", "monitor_contention"},
    {"Lock contention*", "art_lock_contention"},
    {"Contending for pthread mutex", "mutex_contention"},
    {"GC: Wait For*", "userspace_memory_reclaim"},
    {"mm_vmscan_direct_reclaim", "kernel_memory_reclaim"},
};

typedef struct {
  uint32_t slice;
  vv_string reason;
  int64_t ts, end;
} known_slice;

// A launch on one main thread.
typedef struct {
  uint32_t utid, startup;
  vv_window window;
} launch;

typedef struct {
  vv_startup_reasons rows;  // first, as it is what callers see
  vv_trace *trace;
  VV_VEC(launch) launches;
  vv_map reasons;  // by a slice's name; 0 for none
  VV_VEC(known_slice) known, open;
  size_t opened;  // how many of the known have begun
} explainer;

static vv_string look_up_reason(vv_trace *trace, vv_text name) {
  for (size_t i = 0; i < VV_LENGTH(REASONS); i++) {
    vv_text pattern = vv_text_of(REASONS[i][0]), start = name;
    if (vv_text_ends(pattern, "*")) pattern.size--, start.size = VV_MIN(name.size, pattern.size);
    if (vv_text_equal(start, pattern)) return vv_trace_intern(trace, REASONS[i][1]);
  }
  return 0;
}

static void consider_slice(explainer *self, uint32_t slice) {
  const vv_slices *slices = &self->trace->slices;
  uint32_t *reason = vv_map_at(&self->reasons, slices->name[slice]);
  if (*reason == VV_NONE) *reason = look_up_reason(self->trace, vv_slice_name(self->trace, slice));
  if (!*reason || slices->dur[slice] <= 0) return;
  vv_vec_push(&self->known, (known_slice){slice, *reason, slices->ts[slice],
                                          slices->ts[slice] + slices->dur[slice]});
}

static int by_slice(const void *a, const void *b) {
  return VV_COMPARE(((const known_slice *)a)->slice, ((const known_slice *)b)->slice);
}

static void find_known_slices(explainer *self, const launch *where) {
  self->known.count = self->open.count = self->opened = 0;
  vv_rows tracks = vv_tracks_of_thread(self->trace, where->utid);
  for (uint32_t i = 0; i < tracks.count; i++) {
    uint32_t earlier;
    vv_rows inside = vv_slices_in_window(self->trace, tracks.items[i], where->window, &earlier);
    for (; earlier != VV_NONE; earlier = self->trace->slices.parent[earlier]) {
      consider_slice(self, earlier);
    }
    for (uint32_t at = 0; at < inside.count; at++) consider_slice(self, inside.items[at]);
  }
  vv_vec_sort(&self->known, by_slice);
}

// The innermost at `ts`, or NULL. It brings `until` forward to when that may change.
static const known_slice *slice_at(explainer *self, int64_t ts, int64_t *until) {
  for (; self->opened < self->known.count && self->known.items[self->opened].ts <= ts;
       self->opened++) {
    vv_vec_push(&self->open, self->known.items[self->opened]);
  }
  if (self->opened < self->known.count) *until = VV_MIN(*until, self->known.items[self->opened].ts);
  while (self->open.count && vv_vec_last(&self->open)->end <= ts) self->open.count--;
  if (!self->open.count) return NULL;
  *until = VV_MIN(*until, vv_vec_last(&self->open)->end);
  return vv_vec_last(&self->open);
}

static vv_string reason_for(vv_trace *trace, const vv_thread_states *states, uint32_t state,
                            const known_slice *slice) {
  if (states->io_wait[state] == VV_YES) return vv_trace_intern(trace, "io");
  if (slice) return slice->reason;
  return states->irq_context[state] == VV_YES ? vv_trace_intern(trace, "irq")
                                              : states->state[state];
}

static void explain(explainer *self, const launch *where) {
  vv_trace *trace = self->trace;
  const vv_thread_states *states = vv_trace_thread_states(trace);
  vv_rows own = vv_group(vv_states_by_thread(trace), where->utid);
  vv_window window = where->window;
  size_t first_row = self->rows.count;
  find_known_slices(self, where);
  uint32_t before = vv_rows_before(own, states->ts, window.from);
  for (uint32_t at = before - (before > 0); at < own.count && states->ts[own.items[at]] < window.to;
       at++) {
    uint32_t state = own.items[at];
    int64_t end = VV_MIN(states->ts[state] + states->dur[state], window.to);
    for (int64_t ts = VV_MAX(states->ts[state], window.from), until; ts < (until = end);
         ts = until) {
      if (self->rows.count == first_row && ts > window.from) {
        vv_vec_push(&self->rows,
                    (vv_startup_reason){window.from, ts - window.from, where->startup, VV_NONE,
                                        VV_NONE, vv_trace_intern(trace, "launch_delay")});
      }
      const known_slice *slice = slice_at(self, ts, &until);
      vv_vec_push(&self->rows, (vv_startup_reason){ts, until - ts, where->startup,
                                                   slice ? slice->slice : VV_NONE, state,
                                                   reason_for(trace, states, state, slice)});
    }
  }
}

static int by_thread_and_time(const void *left, const void *right) {
  const launch *a = left, *b = right;
  return a->utid != b->utid ? VV_COMPARE(a->utid, b->utid)
                            : VV_COMPARE(a->window.from, b->window.from);
}

static void find_launches(explainer *self) {
  const vv_startups *startups = vv_trace_startups(self->trace);
  VV_EACH (process, &startups->processes) {
    const vv_startup *startup = &startups->rows.items[process->startup];
    uint32_t utid = vv_main_thread_of(self->trace, process->upid);
    if (utid == VV_NONE || startup->dur <= 0) continue;
    vv_vec_push(&self->launches,
                (launch){utid, process->startup, {startup->ts, startup->ts + startup->dur}});
  }
  vv_vec_sort(&self->launches, by_thread_and_time);
}

// A launch that begins while its thread is in another is left out.
static void build(vv_trace *trace, void *derived) {
  explainer *self = derived;
  self->trace = trace;
  find_launches(self);
  int64_t busy_until = INT64_MIN;
  VV_EACH (each, &self->launches) {
    if (each > self->launches.items && each[-1].utid != each->utid) busy_until = INT64_MIN;
    bool has_twin = each < vv_vec_last(&self->launches) && !by_thread_and_time(each, each + 1);
    if (each->window.from >= busy_until && !has_twin) explain(self, each);
    busy_until = VV_MAX(busy_until, each->window.to);
  }
}

static void release(void *derived) {
  explainer *self = derived;
  vv_vec_free(&self->rows);
  vv_vec_free(&self->launches);
  vv_map_free(&self->reasons);
  vv_vec_free(&self->known);
  vv_vec_free(&self->open);
}

const vv_startup_reasons *vv_trace_startup_reasons(vv_trace *trace) {
  static const vv_derivation STARTUP_REASONS = {sizeof(explainer), build, release};
  return vv_trace_derive(trace, &STARTUP_REASONS);
}
