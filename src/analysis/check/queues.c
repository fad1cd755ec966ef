// How long work waits between the end of one slice and the start of the next on its flow.
#include "analysis/analyzer.h"
#include "analysis/check/result.h"

static void take_queue(vv_check_result *self, int64_t key, vv_summary summary) {
  vv_vec_push(&self->queues, (vv_queue){(vv_string)((uint64_t)key >> 32), (vv_string)key, summary});
}

static int by_total_wait(const void *left, const void *right, void *trace) {
  const vv_queue *a = left, *b = right;
  int order = VV_COMPARE(b->wait_ns.values[VV_SUM], a->wait_ns.values[VV_SUM]);
  if (!order)
    order =
        vv_compare_names(vv_trace_text(trace, a->from).data, vv_trace_text(trace, b->from).data);
  return order
             ? order
             : vv_compare_names(vv_trace_text(trace, a->to).data, vv_trace_text(trace, b->to).data);
}

void vv_measure_queues(vv_check_result *self) {
  const vv_slices *slices = &self->trace->slices;
  vv_string binder = vv_trace_find(self->trace, "binder");
  VV_EACH (flow, &self->trace->flows) {
    uint32_t from = flow->slice_out, to = flow->slice_in;
    if (!vv_is_app_event(self->trace, from, binder) || slices->dur[from] == VV_UNFINISHED ||
        !vv_is_in_window(self, to))
      continue;
    double wait =
        (double)(slices->ts[to] - VV_MIN(slices->ts[to], slices->ts[from] + slices->dur[from]));
    vv_vec_push(&self->samples,
                (vv_sample){(int64_t)vv_pack(slices->name[from], slices->name[to]), wait});
  }
  vv_summarize_samples(self, take_queue);
  if (self->queues.count)
    qsort_r(self->queues.items, self->queues.count, sizeof(vv_queue), by_total_wait, self->trace);
}
