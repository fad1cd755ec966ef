// The dominant cause: the kind of time that filled most of the stretch, and where it was spent.
#include "analysis/breakdown.h"
#include "analysis/wording.h"
#include "server/judge/judging.h"
#include "server/judge/signature.h"

// A thread that sleeps until another of the app's wakes it passes the blame on, this many times.
enum { MOST_HOPS = 3 };

// The causes that share a signature, over all windows.
typedef struct {
  vv_string signature;
  int64_t dur_ns;
  const vv_cause *largest;
} tally;

typedef struct {
  vv_judging *judging;
  vv_incident_blame *blame;
  vv_map rows;  // by signature
  VV_VEC(tally) tallies;
} search;

static vv_string signature_of(vv_analyzer *analyzer, const vv_cause *cause) {
  vv_append_signature(&analyzer->text, cause);
  return vv_trace_find(analyzer->trace, vv_take_text(analyzer));
}

static void add_cause(search *self, const vv_cause *cause) {
  vv_string signature = signature_of(self->judging->analyzer, cause);
  uint32_t *row = vv_map_at(&self->rows, signature);
  if (*row == VV_NONE) {
    *row = (uint32_t)self->tallies.count;
    vv_vec_push(&self->tallies, (tally){signature, 0, cause});
  }
  tally *sum = &self->tallies.items[*row];
  vv_add_time(&sum->dur_ns, cause->dur_ns);
  if (cause->dur_ns > sum->largest->dur_ns) sum->largest = cause;
}

// Time outside any slice, asleep or unseen, says nothing of why work was slow.
static bool explains(const vv_cause *cause) {
  return cause->slice || (cause->part != VV_PART_IDLE && cause->part != VV_PART_UNKNOWN);
}

// The largest tally of the largest part; NULL if nothing explains any time.
static const tally *examine(search *self, uint32_t utid) {
  int64_t explained[VV_PART_COUNT] = {0};
  *self->blame = (vv_incident_blame){.utid = utid};
  self->tallies.count = 0;
  vv_map_free(&self->rows);
  VV_EACH (window, &self->judging->stretch.windows) {
    const vv_breakdown breakdown = vv_break_down(self->judging->analyzer, utid, *window, false);
    VV_EACH (cause, &breakdown.causes) {
      vv_add_time(&self->blame->parts_ns[cause->part], cause->dur_ns);
      if (!explains(cause)) continue;
      vv_add_time(&explained[cause->part], cause->dur_ns);
      add_cause(self, cause);
    }
  }
  const tally *best = NULL;
  VV_EACH (sum, &self->tallies) {
    int order =
        !best ? 1 : VV_COMPARE(explained[sum->largest->part], explained[best->largest->part]);
    if (order > 0 || (!order && sum->dur_ns > best->dur_ns)) best = sum;
  }
  return best;
}

// The app's thread that ended the sleep, if it was at work for most of it; or VV_NONE.
static uint32_t busy_waker(const vv_judging *judging, const vv_cause *cause) {
  const vv_trace *trace = judging->trace;
  if (cause->part != VV_PART_SLEEPING || !cause->other_slice) return VV_NONE;
  for (uint32_t utid = 0; utid < trace->threads.count; utid++) {
    if (trace->threads.items[utid].tid == cause->other.tid &&
        vv_is_selected(judging->analyzer, vv_thread_upid(trace, utid))) {
      return utid;
    }
  }
  return VV_NONE;
}

// When work is spread over many slices, which is the largest is chance. The one around them is not.
static vv_cause widened(const search *self, const tally *sum) {
  vv_analyzer *analyzer = self->judging->analyzer;
  vv_cause cause = *sum->largest;
  bool is_work = cause.part == VV_PART_RUNNING || cause.part == VV_PART_UNKNOWN;
  cause.dur_ns = sum->dur_ns;
  if (!is_work || sum->dur_ns > self->blame->parts_ns[cause.part] / 2) return cause;
  const vv_window longest = *self->judging->stretch.windows.items;
  const char *around = vv_activity_name(analyzer, self->blame->utid, longest) ?: cause.root;
  if (!around || around == cause.slice) return cause;
  return (vv_cause){cause.part, self->blame->parts_ns[cause.part], .slice = around};
}

static void conclude(search *self, const tally *sum) {
  vv_analyzer *analyzer = self->judging->analyzer;
  const vv_cause cause = widened(self, sum);
  const vv_actor thread = vv_thread_actor(analyzer->trace, self->blame->utid);
  int64_t total = 0;
  for (vv_part part = 0; part < VV_PART_COUNT; part++) {
    vv_add_time(&total, self->blame->parts_ns[part]);
  }
  self->blame->signature = signature_of(analyzer, &cause);
  self->blame->cause_ns = cause.dur_ns;
  vv_say(&analyzer->text, "{text}: {time} of {time} on ", vv_cause_heading(cause.part),
         cause.dur_ns, total);
  vv_say(&analyzer->text, thread.is_main ? "the main thread" : "{thread}", &thread);
  if (!cause.text) vv_say(&analyzer->text, ", spread over {slice}", cause.slice);
  if (cause.text && *cause.text) vv_say(&analyzer->text, ", {text}", cause.text);
  vv_say(&analyzer->text, ".");
  self->blame->text = vv_trace_find(analyzer->trace, vv_take_text(analyzer));
}

static void find(void *scratch) {
  search *self = scratch;
  uint32_t utid = self->judging->stretch.utid;
  for (int hop = 0; utid != VV_NONE && hop <= MOST_HOPS; hop++) {
    const tally *best = examine(self, utid);
    if (!best) return;
    conclude(self, best);
    utid = busy_waker(self->judging, best->largest);
  }
}

static void release(void *scratch) {
  search *self = scratch;
  vv_map_free(&self->rows);
  vv_vec_free(&self->tallies);
}

void vv_find_cause(vv_judging *self) {
  vv_with_scratch(&(search){.judging = self, .blame = &self->blame}, find, release);
  if (!self->blame.signature) self->blame.utid = VV_NONE;
}
