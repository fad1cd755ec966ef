#include "analysis/analyzer.h"

#include "analysis/contention.h"
#include "analysis/packages.h"

const char *vv_method_name(const vv_analyzer *self, uint32_t slice) {
  if (slice == VV_NONE) return NULL;
  vv_string name = vv_method_of(self, slice);
  return vv_name(self, name ? name : vv_trace_intern(self->trace, ""));
}

const char *vv_activity_name(vv_analyzer *self, uint32_t utid, vv_window window) {
  uint32_t slice = utid == VV_NONE ? VV_NONE : vv_dominant_slice(self->trace, utid, window);
  const vv_contention *wait = vv_contention_of(vv_trace_contentions(self->trace), slice);
  if (!wait || !wait->blocking_thread_name) return vv_method_name(self, slice);
  // ART's own name for it runs to several lines.
  vv_buffer_printf(&self->text, "monitor contention with %s",
                   vv_name(self, wait->blocking_thread_name));
  return vv_take_text(self);
}

const char *vv_take_text(vv_analyzer *self) {
  vv_string string = vv_strings_intern(&self->trace->strings, vv_buffer_text(&self->text));
  self->text.count = 0;
  return vv_name(self, string);
}

vv_actor vv_process_actor(vv_trace *trace, uint32_t upid) {
  vv_actor actor = {.pid = VV_NOT_KNOWN, .tid = VV_NOT_KNOWN};
  if (upid == VV_NONE) return actor;
  actor.process = vv_trace_text(trace, vv_process_full_name(trace, upid)).data;
  actor.pid = trace->processes.items[upid].pid;
  uint32_t main = actor.process ? VV_NONE : vv_main_thread_of(trace, upid);
  actor.process_label =
      main == VV_NONE ? actor.process : vv_trace_text(trace, trace->threads.items[main].name).data;
  return actor;
}

vv_actor vv_thread_actor(vv_trace *trace, uint32_t utid) {
  vv_actor actor = vv_process_actor(trace, vv_thread_upid(trace, utid));
  if (utid == VV_NONE) return actor;
  actor.thread = vv_trace_text(trace, trace->threads.items[utid].name).data;
  actor.tid = trace->threads.items[utid].tid;
  actor.is_main = vv_is_main_thread(trace, utid);
  return actor;
}

vv_actor vv_track_actor(vv_trace *trace, uint32_t track) {
  const vv_track *row = &trace->tracks.items[track];
  return row->utid == VV_NONE ? vv_process_actor(trace, row->upid)
                              : vv_thread_actor(trace, row->utid);
}

int vv_compare_names(const char *a, const char *b) {
  if (a == b || !a || !b) return VV_COMPARE(!!a, !!b);
  vv_text left = vv_pooled_text(a), right = vv_pooled_text(b);
  int order = memcmp(a, b, VV_MIN(left.size, right.size));
  return order ? order : VV_COMPARE(left.size, right.size);
}

int vv_compare_actors(const vv_actor *a, const vv_actor *b) {
  if (a->pid != b->pid) return VV_COMPARE(a->pid, b->pid);
  return a->tid != b->tid ? VV_COMPARE(a->tid, b->tid) : vv_compare_names(a->thread, b->thread);
}

typedef struct {
  void *scratch;
  void (*work)(void *scratch);
} scratch_job;

static bool run_job(void *context, __attribute__((unused)) vv_error *error) {
  const scratch_job *job = context;
  job->work(job->scratch);
  return true;
}

void vv_with_scratch(void *scratch, void (*work)(void *scratch), void (*release)(void *scratch)) {
  vv_error error;
  bool finished = vv_guard(run_job, &(scratch_job){scratch, work}, &error);
  release(scratch);
  if (!finished) vv_out_of_memory();
}

void vv_sort_top(void *items, size_t count, size_t item_size, size_t kept,
                 int (*compare)(const void *a, const void *b, void *context), void *context) {
  if (!kept) return;
  // Only what beats the last of those kept so far has to be sorted, a batch at a time.
  char *bytes = items, *last_kept = bytes + (kept - 1) * item_size;
  size_t batch = VV_MIN(count, 2 * kept + 64), held = batch;
  qsort_r(items, held, item_size, compare, context);
  for (size_t next = batch; next < count;) {
    for (held = kept; next < count && held < batch; next++) {
      const char *item = bytes + next * item_size;
      if (compare(item, last_kept, context) < 0)
        memcpy(bytes + held++ * item_size, item, item_size);
    }
    qsort_r(items, held, item_size, compare, context);
  }
}
