#include "analysis/process_memory.h"

#include "analysis/counter_intervals.h"

static const char *const NAMES[VV_MEMORY_COUNTERS] = {"mem.rss.anon", "mem.rss.file",
                                                      "mem.rss.shmem", "mem.swap", "oom_score_adj"};

// The samples of one counter that are yet to come, and when the last stops holding.
typedef struct {
  vv_rows samples;
  int64_t end;
} lane;

typedef struct {
  vv_memory_spans spans;              // first, as it is what callers see
  lane (*lanes)[VV_MEMORY_COUNTERS];  // by process
  vv_counter_interval *score_intervals;
  uint32_t *score_samples;
  size_t score_count;
} joiner;

static lane score_lane(joiner *self, const vv_trace *trace, vv_rows samples) {
  size_t count =
      vv_counter_intervals(self->score_intervals, samples, &trace->counters, trace->end_ts);
  uint32_t *kept = self->score_samples + self->score_count;
  for (size_t i = 0; i < count; i++) kept[i] = self->score_intervals[i].sample;
  self->score_count += count;
  return (lane){{kept, (uint32_t)count}, trace->end_ts};
}

// A size holds through the last nanosecond of its process.
static lane size_lane(const vv_trace *trace, vv_rows samples, uint32_t upid) {
  int64_t end = trace->processes.items[upid].end_ts;
  return (lane){samples, (end == VV_NO_TIME ? trace->end_ts : end) + 1};
}

static void find_lanes(joiner *self, vv_trace *trace, vv_memory_counter counter) {
  vv_string name = vv_trace_find(trace, NAMES[counter]);
  for (uint32_t id = 0; name && id < trace->tracks.count; id++) {
    const vv_track *track = &trace->tracks.items[id];
    if (track->name != name || track->upid == VV_NONE || !track->is_counter) continue;
    vv_rows samples = vv_group(vv_counters_by_track(trace), id);
    self->lanes[track->upid][counter] = counter == VV_MEMORY_OOM_SCORE
                                            ? score_lane(self, trace, samples)
                                            : size_lane(trace, samples, track->upid);
  }
}

// Brings the lane up to the span's start, and returns when it next changes.
static int64_t advance(lane *self, const int64_t *times, int64_t ts, uint32_t *sample) {
  for (; self->samples.count && times[*self->samples.items] <= ts;
       self->samples = vv_rows_skip(self->samples, 1)) {
    *sample = *self->samples.items;
  }
  if (self->samples.count) return times[*self->samples.items];
  if (self->end <= ts) *sample = VV_NONE;
  return *sample == VV_NONE ? INT64_MAX : self->end;
}

static void join_process(joiner *self, const vv_trace *trace, uint32_t upid) {
  vv_memory_span span = {.ts = INT64_MIN, .upid = upid};
  memset(span.samples, 0xff, sizeof span.samples);
  for (int64_t next; span.ts != INT64_MAX; span.ts = next) {
    bool has_value = false;
    next = INT64_MAX;
    for (size_t i = 0; i < VV_MEMORY_COUNTERS; i++) {
      int64_t change =
          advance(&self->lanes[upid][i], trace->counters.ts, span.ts, &span.samples[i]);
      next = VV_MIN(next, change);
      has_value |= span.samples[i] != VV_NONE;
    }
    if (!has_value) continue;
    span.dur = next - span.ts;
    vv_vec_push(&self->spans, span);
  }
}

static void join(joiner *self, vv_trace *trace, vv_memory_counter last) {
  self->lanes = vv_alloc(trace->processes.count, sizeof *self->lanes);
  for (vv_memory_counter counter = 0; counter <= last; counter++) find_lanes(self, trace, counter);
  for (uint32_t upid = 0; upid < trace->processes.count; upid++) join_process(self, trace, upid);
}

static void build_sizes(vv_trace *trace, void *derived) { join(derived, trace, VV_MEMORY_SWAP); }

static void build_scored(vv_trace *trace, void *derived) {
  joiner *self = derived;
  self->score_intervals = vv_pages_alloc(trace->counters.count, sizeof *self->score_intervals);
  self->score_samples = vv_pages_alloc(trace->counters.count, sizeof *self->score_samples);
  join(self, trace, VV_MEMORY_OOM_SCORE);
}

static void release(void *derived) {
  joiner *self = derived;
  vv_vec_free(&self->spans);
  free(self->lanes);
  vv_pages_free(self->score_intervals);
  vv_pages_free(self->score_samples);
}

const vv_memory_spans *vv_trace_memory_spans(vv_trace *trace) {
  static const vv_derivation SIZES = {sizeof(joiner), build_sizes, release};
  return vv_trace_derive(trace, &SIZES);
}

const vv_memory_spans *vv_trace_scored_memory_spans(vv_trace *trace) {
  static const vv_derivation SCORED = {sizeof(joiner), build_scored, release};
  return vv_trace_derive(trace, &SCORED);
}
