// Where a thread's time went in a window: by part, by cause, by phase and by slice.
#include "analysis/breakdown.h"

#include "analysis/causes.h"

// An outermost slice shorter than this share of a startup is no phase of its own.
enum { PHASES_PER_STARTUP = 50 };

typedef struct {
  uint32_t root;  // or VV_NONE
  int64_t ts, dur, cpu;
  bool seen;
  int64_t parts[VV_PART_COUNT];
} phase_tally;

typedef struct {
  vv_string name;
  uint32_t latest;  // slice
  int64_t calls, self, cpu;
  bool seen, unfinished;
} slice_tally;

typedef struct {
  vv_analyzer *analyzer;
  vv_thread_stretch stretch;
  bool seen;
  vv_breakdown result;
  vv_causes causes;
  VV_VEC(phase_tally) phases;
  vv_map slice_rows;  // by method name
  VV_VEC(slice_tally) slices;
} builder;

const char *vv_part_name(vv_part part) {
  static const char *const NAMES[VV_PART_COUNT] = {
      "before_main", "running",      "runnable",    "io",   "uninterruptible", "lock", "binder",
      "object_wait", "thread_sleep", "thread_join", "park", "sleeping",        "idle", "unknown"};
  return NAMES[part];
}

static uint32_t phase_root(const builder *self, uint32_t root) {
  if (root == VV_NONE) return VV_NONE;
  vv_trace *trace = self->analyzer->trace;
  int64_t from = VV_MAX(trace->slices.ts[root], self->stretch.window.from);
  int64_t to = VV_MIN(vv_slice_end_ts(trace, root), self->stretch.window.to);
  return to - from >= self->result.dur_ns / PHASES_PER_STARTUP ? root : VV_NONE;
}

static void add_to_phase(builder *self, const vv_segment *segment, int64_t dur) {
  uint32_t root = phase_root(self, segment->root);
  phase_tally *phase = self->phases.count ? vv_vec_last(&self->phases) : NULL;
  if (!phase || phase->root != root ||
      (phase->parts[VV_PART_BEFORE_MAIN] && segment->part != VV_PART_BEFORE_MAIN)) {
    vv_vec_push(&self->phases, (phase_tally){.root = root, .ts = segment->window.from});
    phase = vv_vec_last(&self->phases);
  }
  phase->dur += dur;
  phase->parts[segment->part] += dur;
  phase->cpu += segment->running ? dur : 0;
  phase->seen |= segment->state != VV_NONE;
}

static void add_to_slice(builder *self, const vv_segment *segment, int64_t dur) {
  uint32_t slice = segment->wait != VV_NONE ? segment->wait : segment->innermost;
  if (slice == VV_NONE) return;
  vv_string name = vv_method_of(self->analyzer, slice);
  uint32_t *row = vv_map_at(&self->slice_rows, name);
  if (*row == VV_NONE) {
    *row = (uint32_t)self->slices.count;
    vv_vec_push(&self->slices, (slice_tally){.name = name, .latest = slice, .calls = 1});
  }
  slice_tally *sum = &self->slices.items[*row];
  sum->calls += slice > sum->latest;
  sum->latest = VV_MAX(sum->latest, slice);
  sum->self += dur;
  sum->cpu += segment->running ? dur : 0;
  sum->seen |= segment->state != VV_NONE;
  sum->unfinished |= self->analyzer->trace->slices.dur[slice] == VV_UNFINISHED;
}

static void add_segment(void *context, const vv_segment *segment) {
  builder *self = context;
  int64_t dur = segment->window.to - segment->window.from;
  self->result.parts_ns[segment->part] += dur;
  self->result.cpu_ns += segment->running ? dur : 0;
  self->seen |= segment->state != VV_NONE;
  vv_causes_add(&self->causes, segment);
  add_to_slice(self, segment, dur);
  if (self->stretch.is_startup) add_to_phase(self, segment, dur);
}

// Where the trace shows no sign of recording a part, none of it is not the same as zero.
static bool is_recorded(const builder *self, vv_part part) {
  const uint32_t *marks = self->analyzer->markers->counts;
  switch (part) {
    case VV_PART_BEFORE_MAIN:
      return self->stretch.is_startup;
    case VV_PART_IO:
      return self->seen && self->analyzer->has_blocked_reasons;
    case VV_PART_RUNNABLE:
      return self->seen && self->analyzer->has_wakeups;
    case VV_PART_LOCK:
      return marks[VV_MARK_MONITOR_CONTENTION] || marks[VV_MARK_LOCK_CONTENTION];
    case VV_PART_BINDER:
      return marks[VV_MARK_BINDER_CALL];
    case VV_PART_OBJECT_WAIT:
    case VV_PART_THREAD_SLEEP:
    case VV_PART_THREAD_JOIN:
    case VV_PART_PARK:
      return marks[VV_MARK_WAIT] || marks[VV_MARK_SLEEP] || marks[VV_MARK_JOIN] ||
             marks[VV_MARK_PARK];
    case VV_PART_UNKNOWN:
      return true;
    default:
      return self->seen;
  }
}

static void publish_phases(builder *self) {
  vv_analyzer *analyzer = self->analyzer;
  vv_phase *next =
      VV_LIST_ALLOCATE(analyzer, &self->result.phases, self->phases.count, self->phases.count);
  VV_EACH (phase, &self->phases) {
    vv_part largest = 0;
    for (vv_part part = 0; part < VV_PART_COUNT; part++) {
      if (phase->parts[part] > phase->parts[largest]) largest = part;
    }
    *next++ = (vv_phase){
        .name = vv_method_name(analyzer, phase->root),
        .ts = phase->ts,
        .dur_ns = phase->dur,
        .cpu_ns = phase->seen ? phase->cpu : VV_NOT_KNOWN,
        .largest_part = largest,
        .unfinished =
            phase->root != VV_NONE && analyzer->trace->slices.dur[phase->root] == VV_UNFINISHED,
    };
  }
}

static int compare_slices(const void *left, const void *right,
                          __attribute__((unused)) void *context) {
  const slice_tally *a = left, *b = right;
  return a->self != b->self ? VV_COMPARE(b->self, a->self) : VV_COMPARE(a->latest, b->latest);
}

static void publish_slices(builder *self) {
  vv_analyzer *analyzer = self->analyzer;
  size_t kept = VV_RANK(analyzer, &self->slices, compare_slices);
  vv_self_time *rows = VV_LIST_ALLOCATE(analyzer, &self->result.slices, kept, self->slices.count);
  for (size_t i = 0; i < kept; i++) {
    const slice_tally *sum = &self->slices.items[i];
    rows[i] = (vv_self_time){vv_name(analyzer, sum->name), sum->calls, sum->self,
                             sum->seen ? sum->cpu : VV_NOT_KNOWN, sum->unfinished};
  }
}

static void build(void *scratch) {
  builder *self = scratch;
  vv_visit_segments(self->analyzer->trace, &self->stretch, add_segment, self);
  for (vv_part part = 0; part < VV_PART_COUNT; part++) {
    if (!self->result.parts_ns[part] && !is_recorded(self, part))
      self->result.parts_ns[part] = VV_NOT_KNOWN;
  }
  if (!self->seen) self->result.cpu_ns = VV_NOT_KNOWN;
  vv_causes_publish(&self->causes, &self->result);
  publish_phases(self);
  publish_slices(self);
}

static void release(void *scratch) {
  builder *self = scratch;
  vv_causes_free(&self->causes);
  vv_vec_free(&self->phases);
  vv_map_free(&self->slice_rows);
  vv_vec_free(&self->slices);
}

vv_breakdown vv_break_down(vv_analyzer *analyzer, uint32_t utid, vv_window window,
                           bool is_startup) {
  const vv_thread_history history = vv_history_of(&analyzer->followed, analyzer->trace, utid);
  builder self = {.analyzer = analyzer,
                  .stretch = {utid, history, window, is_startup},
                  .result = {.where = vv_thread_actor(analyzer->trace, utid),
                             .ts = window.from,
                             .dur_ns = window.to - window.from,
                             .has_wakeups = analyzer->has_wakeups},
                  .causes = {.analyzer = analyzer, .history = history}};
  vv_with_scratch(&self, build, release);
  return self.result;
}
