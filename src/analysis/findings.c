// Picks the few things in a finished result that matter most, and says them in plain words.
#include "analysis/findings.h"

#include <ctype.h>

#include "analysis/process_names.h"
#include "analysis/waits.h"

enum { MOST_FINDINGS = 6, HANG_SHARE = 4 };

void vv_propose(vv_finder *self, vv_tier level, int64_t weight, vv_finding finding) {
  vv_say(self->out, ".");
  finding.text = vv_take_text(self->analyzer);
  vv_vec_push(&self->candidates, (vv_candidate){finding, level, weight, self->candidates.count});
}

void vv_say_whose_thread(vv_finder *self, const vv_actor *actor) {
  bool starts_sentence = !self->out->count;
  if (actor->is_main) {
    vv_say(self->out, "the main thread");
  } else {
    vv_say(self->out, actor->thread && *actor->thread ? "thread {thread}" : "{thread}", actor);
  }
  if (starts_sentence) *self->out->items = (char)toupper(*self->out->items);
  if (vv_has_namesakes(self->analyzer->trace, actor->process)) {
    vv_say(self->out, " of {process} ({count})", actor, actor->pid);
  } else if (actor->pid != VV_NOT_KNOWN && !self->result->process) {
    vv_say(self->out, " of {process}", actor);
  }
}

static bool is_same_thread(const vv_actor *a, const vv_actor *b) {
  return a->pid == b->pid && a->tid == b->tid;
}

// Beside a main thread, another is only the background; and so is one with a single slice.
static bool speaks_for_itself(const vv_analysis *result, const vv_breakdown *breakdown) {
  const vv_breakdown *first = result->busiest_threads.items;
  if (breakdown == first || breakdown->where.is_main) return true;
  return !first->where.is_main &&
         (breakdown->slices.total > 1 || breakdown->slices.items->calls > 1);
}

// Whether the moment lies in a breakdown, which has had its say about it.
static bool is_explained(const vv_finder *self, const vv_actor *where, int64_t ts) {
  const vv_analysis *result = self->result;
  VV_EACH (launch, &result->startups) {
    if (launch->main_thread && is_same_thread(&launch->main_thread->where, where) &&
        ts >= launch->ts && ts < launch->ts + launch->dur_ns) {
      return true;
    }
  }
  VV_EACH (breakdown, &result->busiest_threads) {
    if (is_same_thread(&breakdown->where, where)) return speaks_for_itself(result, breakdown);
  }
  return false;
}

static void explain_jank(vv_finder *self) {
  const vv_frame_summary *worst = self->result->frames.items;
  if (!worst || !worst->janky) return;
  vv_say(self->out, "{count} of {count} frame{s} of {process} ", worst->janky, worst->frames,
         &worst->where);
  vv_say(self->out, worst->janky == 1 ? "was janky" : "were janky");
  if (worst->janky_by_app < worst->janky) {
    vv_say(self->out, ", {count} through the app's own fault", worst->janky_by_app);
  }
  VV_EACH (frame, &self->result->janky_frames) {
    if (frame->where.pid != worst->where.pid) continue;
    vv_say(self->out, "; the worst, at {time}, took {time}", frame->ts - self->result->start_ts,
           frame->dur_ns);
    if (frame->budget_ns != VV_NOT_KNOWN)
      vv_say(self->out, " of a {time} budget", frame->budget_ns);
    if (frame->slice) {
      vv_say(
          self->out,
          frame->slice_thread.is_main ? ", mostly in {slice}" : ", mostly in {slice} on {thread}",
          frame->slice, &frame->slice_thread);
    } else if (frame->jank_type) {
      vv_say(self->out, " ({name})", frame->jank_type);
    }
    break;
  }
  vv_propose(self, worst->janky_by_app ? VV_TIER_JANK : VV_TIER_OTHER, worst->overrun_ns,
             (vv_finding){.kind = "jank", .where = worst->where, .dur_ns = worst->overrun_ns});
}

static void explain_contention(vv_finder *self) {
  VV_EACH (wait, &self->result->contention) {
    if (wait->dur_ns < self->result->threshold_ns) return;
    if (is_explained(self, &wait->where, wait->ts)) continue;
    vv_say_whose_thread(self, &wait->where);
    vv_say(self->out, " waited {time} for a lock", wait->dur_ns);
    if (wait->method) vv_say(self->out, " in {name}", wait->method);
    vv_say(self->out, ", held by {thread}", &wait->owner);
    if (wait->owner_method) vv_say(self->out, " in {name}", wait->owner_method);
    vv_propose(self, VV_TIER_OTHER, wait->dur_ns,
               (vv_finding){"lock", NULL, wait->where, wait->dur_ns});
    return;
  }
}

static void explain_binder(vv_finder *self) {
  VV_EACH (call, &self->result->binder) {
    if (call->dur_ns < self->result->threshold_ns) return;
    if (!call->where.is_main || is_explained(self, &call->where, call->ts)) continue;
    vv_say_whose_thread(self, &call->where);
    vv_say(self->out, " waited {time} for a binder call to {process}", call->dur_ns, &call->server);
    if (call->name) vv_say(self->out, " for {name}", call->name);
    if (call->server_slice) vv_say(self->out, " (busy with {slice})", call->server_slice);
    if (call->caller) vv_say(self->out, ", in {slice}", call->caller);
    vv_propose(self, VV_TIER_OTHER, call->dur_ns,
               (vv_finding){"binder", NULL, call->where, call->dur_ns});
    return;
  }
}

// A main thread that was still waiting at the end may be deadlocked. Returns whether one was.
static bool explain_stuck(vv_finder *self) {
  vv_trace *trace = self->analyzer->trace;
  const vv_contentions *contentions = vv_trace_contentions(trace);
  VV_EACH (wait, &contentions->others) {
    vv_actor where = vv_thread_actor(trace, wait->blocked_utid),
             owner = vv_lock_owner(self->analyzer, wait);
    int64_t open = trace->end_ts - trace->slices.ts[wait->slice];
    if (vv_slice_end_ts(trace, wait->slice) != INT64_MAX || !where.is_main ||
        open < self->result->threshold_ns ||
        !vv_is_selected(self->analyzer, vv_thread_upid(trace, wait->blocked_utid))) {
      continue;
    }
    vv_say_whose_thread(self, &where);
    vv_say(
        self->out,
        " was still waiting for a lock when the trace ended {time} later; it was held by {thread}",
        open, &owner);
    if (wait->short_blocking_method)
      vv_say(self->out, " in {name}", vv_name(self->analyzer, wait->short_blocking_method));
    vv_propose(self, VV_TIER_OTHER, open, (vv_finding){"unfinished", NULL, where, open});
    return true;
  }
  return false;
}

// Any trace may end inside a slice, so only one that shows nothing for a good part of it counts.
static void explain_hang(vv_finder *self) {
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  int64_t least = VV_MAX(self->result->threshold_ns, self->result->dur_ns / HANG_SHARE + 1);
  const vv_open_slices *open_slices = vv_trace_open_slices(trace);
  VV_EACH (open, open_slices) {
    uint32_t utid = vv_slice_utid(trace, open->slice);
    int64_t start = trace->slices.ts[open->slice];
    bool is_silent = open->limit == INT64_MAX && open->open_child == VV_NONE && !open->finished_ns;
    if (!is_silent || !vv_is_main_thread(trace, utid) ||
        !vv_is_selected(analyzer, vv_thread_upid(trace, utid))) {
      continue;
    }
    int64_t time = vv_watched_until(analyzer, utid) - start;
    if (time < least || trace->threads.items[utid].end_ts != VV_NO_TIME) continue;
    const vv_actor where = vv_thread_actor(trace, utid);
    vv_say_whose_thread(self, &where);
    vv_say(self->out, " was still in {slice} when the trace ended, at least {time} later",
           vv_method_name(analyzer, open->slice), time);
    vv_propose(self, VV_TIER_OTHER, time, (vv_finding){"unfinished", NULL, where, time});
    return;
  }
}

static void explain_background_thread(vv_finder *self) {
  const vv_analysis *result = self->result;
  int64_t startup_time = 0;
  VV_EACH (window, &self->analyzer->startup_windows) startup_time += window->to - window->from;
  VV_EACH (load, &result->threads) {
    bool has_cpu = load->cpu_ns != VV_NOT_KNOWN;
    bool in_startup = load->startup_cpu_ns >= VV_MAX(startup_time / 4, 1);
    int64_t time = in_startup ? load->startup_cpu_ns : has_cpu ? load->cpu_ns : load->slices_ns;
    int64_t whole = in_startup ? startup_time : result->dur_ns;
    if ((time < whole / 10 && self->candidates.count) ||
        is_explained(self, &load->where, VV_NO_TIME))
      continue;
    vv_say(self->out, "In the background, ");
    vv_say_whose_thread(self, &load->where);
    vv_say(self->out, has_cpu ? " used {time} of CPU" : " spent {time} in slices", time);
    vv_say(
        self->out,
        in_startup ? " during startup ({share} of its length)" : " ({share} of the trace's length)",
        time, whole);
    if (load->top_slice) vv_say(self->out, ", most of all in {slice}", load->top_slice);
    vv_propose(self, in_startup ? VV_TIER_STARTUP : VV_TIER_OTHER, time / 4,
               (vv_finding){"thread", NULL, load->where, time});
    return;
  }
}

// For a trace whose work is all on tracks of its own.
static void explain_async_slice(vv_finder *self) {
  const vv_method *top = self->result->async_slices.items;
  if (!top || self->candidates.count) return;
  vv_say(self->out, "{slice} took {time} in {count} slice{s}, the longest {time}", top->name,
         top->wall_ns, top->calls, top->longest_ns);
  vv_propose(self, VV_TIER_OTHER, top->wall_ns,
             (vv_finding){"method", NULL, top->where, top->wall_ns});
}

static int compare_candidates(const void *left, const void *right) {
  const vv_candidate *a = left, *b = right;
  if (a->tier != b->tier) return VV_COMPARE(a->tier, b->tier);
  return a->weight != b->weight ? VV_COMPARE(b->weight, a->weight) : VV_COMPARE(a->order, b->order);
}

// The candidates are ranked. What is tiny beside the first of its tier only distracts from it.
static void drop_trifles(vv_finder *self) {
  size_t kept = 0;
  vv_candidate leader = {0};
  VV_EACH (next, &self->candidates) {
    if (!kept || next->tier != leader.tier) leader = *next;
    bool matters =
        next->weight >= leader.weight / 10 || next->finding.dur_ns >= self->result->threshold_ns;
    if (matters || next->tier != VV_TIER_OTHER) self->candidates.items[kept++] = *next;
  }
  self->candidates.count = kept;
}

// Loss casts doubt on all the rest, so it is never crowded out.
static void warn_of_loss(vv_finder *self) {
  VV_EACH (issue, &self->result->health) {
    if (!issue->in_window || !vv_is_loss(issue)) continue;
    self->candidates.count = VV_MIN(self->candidates.count, MOST_FINDINGS - 1);
    vv_say(self->out,
           "The trace is incomplete ({text}), so these figures may be too; see its health below",
           issue->name);
    vv_propose(self, VV_TIER_OTHER, 0,
               (vv_finding){"health", NULL, vv_thread_actor(self->analyzer->trace, VV_NONE),
                            VV_NOT_KNOWN});
    return;
  }
}

static void find(void *scratch) {
  vv_finder *self = scratch;
  vv_explain_startups(self);
  VV_EACH (breakdown, &self->result->busiest_threads) {
    if (speaks_for_itself(self->result, breakdown)) vv_explain_breakdown(self, breakdown, NULL);
  }
  explain_jank(self);
  explain_contention(self);
  explain_binder(self);
  if (!explain_stuck(self)) explain_hang(self);
  explain_background_thread(self);
  explain_async_slice(self);
  vv_vec_sort(&self->candidates, compare_candidates);
  drop_trifles(self);
  warn_of_loss(self);
  size_t kept = VV_MIN(self->candidates.count, MOST_FINDINGS);
  vv_finding *rows = VV_LIST_ALLOCATE(self->analyzer, &self->analyzer->result.findings, kept, kept);
  for (size_t i = 0; i < kept; i++) rows[i] = self->candidates.items[i].finding;
}

static void release(void *scratch) { vv_vec_free(&((vv_finder *)scratch)->candidates); }

void vv_analyze_findings(vv_analyzer *self) {
  vv_with_scratch(&(vv_finder){.analyzer = self, .result = &self->result, .out = &self->text}, find,
                  release);
}
