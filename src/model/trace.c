#include "model/trace.h"

#include <unistd.h>

// Each applies X to the columns of a table.
#define SLICE_COLUMNS(X, t)                                                                \
  (X((t)->ts), X((t)->dur), X((t)->name), X((t)->category), X((t)->track), X((t)->parent), \
   X((t)->depth), X((t)->args))
#define SCHED_COLUMNS(X, t)                                                                 \
  (X((t)->ts), X((t)->dur), X((t)->utid), X((t)->end_state), X((t)->priority), X((t)->cpu), \
   X((t)->prev_utid), X((t)->prev_state))
#define COUNTER_COLUMNS(X, t) (X((t)->ts), X((t)->value), X((t)->track))

#define RESIZE(column) ((column) = vv_pages_resize(column, capacity, sizeof *(column)))

struct vv_derived {
  struct vv_derived *older;
  const vv_derivation *derivation;
  bool complete;
  _Alignas(max_align_t) char value[];
};

// 0 if there is room already.
static uint32_t needed_capacity(uint32_t count, uint32_t capacity, size_t extra) {
  if (capacity - count >= extra) return 0;
  size_t needed = count + VV_MAX(extra, count / 2);
  if (needed >= VV_NONE) vv_out_of_memory();
  return (uint32_t)needed;
}

void vv_slices_reserve(vv_slices *table, size_t extra) {
  uint32_t capacity = needed_capacity(table->count, table->capacity, extra);
  if (!capacity) return;
  SLICE_COLUMNS(RESIZE, table);
  if (table->clocks) RESIZE(table->clocks);
  table->capacity = capacity;
}

void vv_sched_reserve(vv_sched *table, size_t extra) {
  uint32_t capacity = needed_capacity(table->count, table->capacity, extra);
  if (!capacity) return;
  SCHED_COLUMNS(RESIZE, table);
  table->capacity = capacity;
}

void vv_task_events_reserve(vv_task_events *table, size_t extra) {
  uint32_t capacity = needed_capacity(table->count, table->capacity, extra);
  if (!capacity) return;
  RESIZE(table->rows);
  table->capacity = capacity;
}

void vv_counters_reserve(vv_counters *table, size_t extra) {
  uint32_t capacity = needed_capacity(table->count, table->capacity, extra);
  if (!capacity) return;
  COUNTER_COLUMNS(RESIZE, table);
  table->capacity = capacity;
}

void vv_raw_events_reserve(vv_raw_events *table, size_t extra) {
  uint32_t capacity = needed_capacity(table->count, table->capacity, extra);
  if (!capacity) return;
  RESIZE(table->rows);
  table->capacity = capacity;
}

void vv_kept_input_close(vv_kept_input *kept) {
  if (kept->is_open) close(kept->fd);
  kept->is_open = false;
  free(kept->path);
  kept->path = NULL;
}

vv_trace *vv_trace_new(void) {
  vv_trace *trace = vv_alloc(1, sizeof *trace);
  vv_vec_push(
      &trace->processes,
      (vv_process){
          .start_ts = VV_NO_TIME, .end_ts = VV_NO_TIME, .parent_upid = VV_NONE, .uid = VV_NONE});
  vv_vec_push(&trace->threads,
              (vv_thread){.start_ts = VV_NO_TIME, .end_ts = VV_NO_TIME, .is_main = true});
  return trace;
}

void vv_trace_close(vv_trace *trace) {
  if (!trace) return;
  while (trace->derived) {
    struct vv_derived *derived = trace->derived;
    trace->derived = derived->older;
    derived->derivation->release(derived->value);
    free(derived);
  }
  vv_strings_free(&trace->strings);
  vv_args_free(&trace->args);
  vv_vec_free(&trace->processes);
  vv_vec_free(&trace->threads);
  vv_vec_free(&trace->tracks);
  SLICE_COLUMNS(vv_pages_free, &trace->slices);
  vv_pages_free(trace->slices.clocks);
  SCHED_COLUMNS(vv_pages_free, &trace->sched);
  vv_pages_free(trace->task_events.rows);
  COUNTER_COLUMNS(vv_pages_free, &trace->counters);
  vv_vec_free(&trace->flows);
  vv_vec_free(&trace->logs);
  vv_vec_free(&trace->custom_packets);
  vv_vec_free(&trace->metadata);
  vv_vec_free(&trace->packages);
  vv_vec_free(&trace->clock_samples);
  vv_vec_free(&trace->settings);
  vv_vec_free(&trace->cpus);
  vv_vec_free(&trace->cpu_frequencies);
  vv_pages_free(trace->raw_events.rows);
  vv_kept_input_close(&trace->input);
  vv_stats_free(&trace->stats);
  free(trace);
}

const void *vv_trace_derive(vv_trace *trace, const vv_derivation *derivation) {
  // One that ran out of memory stays in the list, incomplete, until the trace is closed.
  for (struct vv_derived *derived = trace->derived; derived; derived = derived->older) {
    if (derived->derivation == derivation && derived->complete) return derived->value;
  }
  struct vv_derived *derived = vv_alloc(1, sizeof *derived + derivation->size);
  derived->older = trace->derived;
  derived->derivation = derivation;
  trace->derived = derived;
  derivation->build(trace, derived->value);
  derived->complete = true;
  return derived->value;
}

const vv_metadata *vv_trace_metadata(const vv_trace *trace, const char *name) {
  vv_string wanted = vv_trace_find(trace, name);
  for (size_t row = trace->metadata.count; row-- > 0;) {
    if (trace->metadata.items[row].name == wanted) return &trace->metadata.items[row];
  }
  return NULL;
}
