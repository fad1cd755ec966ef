#include "analysis/followed_threads.h"

static void forget_states(vv_followed_threads *self) {
  vv_thread_states_free(&self->states);
  vv_groups_free(&self->by_thread);
}

void vv_follow_thread(vv_followed_threads *self, const vv_trace *trace, uint32_t utid) {
  if (!self->is_followed) self->is_followed = vv_alloc(trace->threads.count, sizeof(bool));
  self->is_followed[utid] = true;
  forget_states(self);
}

vv_thread_history vv_history_of(vv_followed_threads *self, vv_trace *trace, uint32_t utid) {
  if (!self->is_followed || !self->is_followed[utid]) {
    return (vv_thread_history){vv_trace_thread_states(trace),
                               vv_group(vv_states_by_thread(trace), utid)};
  }
  if (!self->by_thread.starts) {
    vv_thread_states_build(&self->states, trace, self->is_followed);
    vv_groups_build(&self->by_thread, self->states.utid, self->states.count, trace->threads.count);
  }
  return (vv_thread_history){&self->states, vv_group(&self->by_thread, utid)};
}

void vv_followed_threads_free(vv_followed_threads *self) {
  forget_states(self);
  free(self->is_followed);
}
