// Picks the few things in a finished result that matter most, and says them in plain words.
#include "analysis/analyzer.h"
#include "analysis/waits.h"
#include "analysis/wording.h"

enum { MOST_FINDINGS = 6, STARTUPS_EXPLAINED = 3 };

// What users feel comes before what merely took long.
typedef enum { TIER_STARTUP, TIER_JANK, TIER_OTHER } tier;

typedef struct {
  vv_finding finding;
  tier tier;
  int64_t weight;
  size_t order;
} candidate;

typedef struct {
  vv_analyzer *analyzer;
  const vv_analysis *result;
  vv_buffer *out;
  VV_VEC(candidate) candidates;
} finder;

// Ends the sentence in `out`.
static void propose(finder *self, tier level, int64_t weight, vv_finding finding) {
  vv_say(self->out, ".");
  finding.text = vv_take_text(self->analyzer);
  vv_vec_push(&self->candidates, (candidate){finding, level, weight, self->candidates.count});
}

static void say_thread(finder *self, const vv_actor *actor) {
  if (actor->is_main) {
    vv_say(self->out, "the main thread");
  } else {
    vv_say(self->out, actor->thread && *actor->thread ? "thread {thread}" : "{thread}", actor);
  }
  if (actor->pid != VV_NOT_KNOWN && !self->result->process)
    vv_say(self->out, " of {process}", actor);
}

static void capitalize(finder *self) { *self->out->items &= ~0x20; }

static const char *const PART_VERBS[VV_PART_COUNT] = {
    [VV_PART_BEFORE_MAIN] = "had nothing to do yet",
    [VV_PART_RUNNING] = "ran",
    [VV_PART_RUNNABLE] = "waited for a CPU",
    [VV_PART_IO] = "waited for I/O",
    [VV_PART_UNINTERRUPTIBLE] = "was blocked in the kernel",
    [VV_PART_LOCK] = "waited for locks",
    [VV_PART_BINDER] = "waited for binder calls",
    [VV_PART_OBJECT_WAIT] = "was in Object.wait",
    [VV_PART_THREAD_SLEEP] = "was in Thread.sleep",
    [VV_PART_THREAD_JOIN] = "was in Thread.join",
    [VV_PART_PARK] = "was parked",
    [VV_PART_SLEEPING] = "slept",
    [VV_PART_IDLE] = "was idle between slices",
    [VV_PART_UNKNOWN] = "ran or waited",
};

static const vv_cause *top_cause(const vv_breakdown *breakdown, vv_part part) {
  VV_EACH (cause, &breakdown->causes) {
    if (cause->part == part) return cause;
  }
  return NULL;
}

static void say_context(finder *self, const vv_cause *cause) {
  if (!cause->parent) return;
  vv_say(self->out, ". That is inside {slice}", cause->parent);
  if (cause->root != cause->parent) vv_say(self->out, ", in {slice}", cause->root);
}

// `launch` is NULL outside a startup.
static void say_share(finder *self, int64_t dur, const vv_breakdown *breakdown,
                      const vv_launch *launch) {
  vv_say(self->out, "{time} ({share} of ", dur, dur, breakdown->dur_ns);
  if (!launch) {
    vv_say(self->out, "{time})", breakdown->dur_ns);
  } else if (self->result->startups.count == 1) {
    vv_say(self->out, "the startup)");
  } else if (launch->type) {
    vv_say(self->out, "the {time} {name} start)", launch->dur_ns, launch->type);
  } else {
    vv_say(self->out, "the {time} startup)", launch->dur_ns);
  }
}

static void explain_part(finder *self, const vv_breakdown *breakdown, const vv_launch *launch,
                         vv_part part) {
  const vv_cause *cause = top_cause(breakdown, part);
  int64_t dur = breakdown->parts_ns[part];
  say_thread(self, &breakdown->where);
  capitalize(self);
  vv_say(self->out, " {text} for ", PART_VERBS[part]);
  say_share(self, dur, breakdown, launch);
  if (cause->dur_ns >= dur - dur / 100) {
    vv_say(self->out, ", {text}", cause->text);
  } else {
    vv_say(self->out, ", {time} of it {text}", cause->dur_ns, cause->text);
  }
  say_context(self, cause);
  propose(self, launch ? TIER_STARTUP : TIER_OTHER, breakdown->where.is_main ? dur : dur / 4,
          (vv_finding){.kind = vv_part_name(part), .where = breakdown->where, .dur_ns = dur});
}

static void explain_work(finder *self, const vv_breakdown *breakdown, const vv_launch *launch,
                         const vv_cause *cause) {
  vv_say(self->out,
         cause->part == VV_PART_RUNNING ? "{slice} itself ran on " : "{slice} itself occupied ",
         cause->slice);
  say_thread(self, &breakdown->where);
  vv_say(self->out, " for ");
  say_share(self, cause->dur_ns, breakdown, launch);
  if (cause->slice_unfinished) vv_say(self->out, ", and never ended");
  say_context(self, cause);
  propose(self, launch ? TIER_STARTUP : TIER_OTHER,
          breakdown->where.is_main ? cause->dur_ns : cause->dur_ns / 2,
          (vv_finding){.kind = "method", .where = breakdown->where, .dur_ns = cause->dur_ns});
}

// The time of a thread that is not in a startup is measured against the part of it in slices.
static int64_t busy_time(const vv_breakdown *breakdown) {
  int64_t busy = breakdown->dur_ns;
  VV_EACH (cause, &breakdown->causes) {
    if (!cause->slice && (cause->part == VV_PART_IDLE || cause->part == VV_PART_UNKNOWN))
      busy -= cause->dur_ns;
  }
  return busy;
}

// Names the slices that stand out in a part that is work, and returns the time they account for.
static int64_t explain_slices(finder *self, const vv_breakdown *breakdown, const vv_launch *launch,
                              vv_part part, int64_t least) {
  enum { MOST_NAMED = 2 };
  int64_t explained = 0, named = 0;
  VV_EACH (cause, &breakdown->causes) {
    if (cause->part != part || !cause->slice || named == MOST_NAMED) continue;
    // With no startup to explain, the hottest slice is worth naming however flat the profile.
    if (cause->dur_ns < least && (launch || named)) break;
    explain_work(self, breakdown, launch, cause);
    explained += cause->dur_ns;
    named++;
  }
  return explained;
}

static void explain_breakdown(finder *self, const vv_breakdown *breakdown,
                              const vv_launch *launch) {
  int64_t least = VV_MAX((launch ? breakdown->dur_ns : busy_time(breakdown)) / 20, 1);
  for (vv_part part = 0; part < VV_PART_COUNT; part++) {
    int64_t dur = breakdown->parts_ns[part];
    bool is_blocked = part >= VV_PART_IO && part <= VV_PART_PARK;
    if (dur < least &&
        !(is_blocked && dur >= VV_MAX(self->result->threshold_ns, least / 10) && dur > 0))
      continue;
    if (part == VV_PART_RUNNING || part == VV_PART_UNKNOWN) {
      int64_t explained = explain_slices(self, breakdown, launch, part, least);
      if (!launch || explained >= dur / 3) continue;
    }
    if (launch || part != VV_PART_IDLE) explain_part(self, breakdown, launch, part);
  }
}

static bool is_longer(const vv_launch *a, const vv_launch *b) {
  return a->dur_ns != b->dur_ns ? a->dur_ns > b->dur_ns : a < b;
}

static void explain_startups(finder *self) {
  const vv_launch *previous = NULL;
  for (size_t i = 0; i < STARTUPS_EXPLAINED; i++) {
    const vv_launch *next = NULL;
    VV_EACH (launch, &self->result->startups) {
      if ((!previous || is_longer(previous, launch)) && (!next || is_longer(launch, next)))
        next = launch;
    }
    if (!next) return;
    if (next->main_thread) {
      explain_breakdown(self, next->main_thread, next);
    } else {
      vv_say(self->out, "{name} took {time} to start, but the trace does not show its main thread",
             next->package, next->dur_ns);
      propose(self, TIER_STARTUP, 0,
              (vv_finding){"startup", NULL, vv_thread_actor(self->analyzer->trace, VV_NONE),
                           next->dur_ns});
    }
    previous = next;
  }
}

static bool is_same_thread(const vv_actor *a, const vv_actor *b) {
  return a->pid == b->pid && a->tid == b->tid;
}

// Whether the moment lies in a breakdown, which has had its say about it.
static bool is_explained(const finder *self, const vv_actor *where, int64_t ts) {
  const vv_analysis *result = self->result;
  VV_EACH (launch, &result->startups) {
    if (launch->main_thread && is_same_thread(&launch->main_thread->where, where) &&
        ts >= launch->ts && ts < launch->ts + launch->dur_ns) {
      return true;
    }
  }
  return result->busiest_threads.count &&
         is_same_thread(&result->busiest_threads.items->where, where);
}

static void explain_jank(finder *self) {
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
  propose(self, worst->janky_by_app ? TIER_JANK : TIER_OTHER, worst->overrun_ns,
          (vv_finding){.kind = "jank", .where = worst->where, .dur_ns = worst->overrun_ns});
}

static void explain_contention(finder *self) {
  VV_EACH (wait, &self->result->contention) {
    if (wait->dur_ns < self->result->threshold_ns) return;
    if (is_explained(self, &wait->where, wait->ts)) continue;
    say_thread(self, &wait->where);
    capitalize(self);
    vv_say(self->out, " waited {time} for a lock", wait->dur_ns);
    if (wait->method) vv_say(self->out, " in {name}", wait->method);
    vv_say(self->out, ", held by {thread}", &wait->owner);
    if (wait->owner_method) vv_say(self->out, " in {name}", wait->owner_method);
    propose(self, TIER_OTHER, wait->dur_ns, (vv_finding){"lock", NULL, wait->where, wait->dur_ns});
    return;
  }
}

static void explain_binder(finder *self) {
  VV_EACH (call, &self->result->binder) {
    if (call->dur_ns < self->result->threshold_ns) return;
    if (!call->where.is_main || is_explained(self, &call->where, call->ts)) continue;
    say_thread(self, &call->where);
    capitalize(self);
    vv_say(self->out, " waited {time} for a binder call to {process}", call->dur_ns, &call->server);
    if (call->name) vv_say(self->out, " for {name}", call->name);
    if (call->server_slice) vv_say(self->out, " (busy with {slice})", call->server_slice);
    if (call->caller) vv_say(self->out, ", in {slice}", call->caller);
    propose(self, TIER_OTHER, call->dur_ns,
            (vv_finding){"binder", NULL, call->where, call->dur_ns});
    return;
  }
}

// A main thread that was still waiting at the end may be deadlocked.
static void explain_stuck(finder *self) {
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
    say_thread(self, &where);
    capitalize(self);
    vv_say(
        self->out,
        " was still waiting for a lock when the trace ended {time} later; it was held by {thread}",
        open, &owner);
    if (wait->short_blocking_method)
      vv_say(self->out, " in {name}", vv_name(self->analyzer, wait->short_blocking_method));
    propose(self, TIER_OTHER, open, (vv_finding){"unfinished", NULL, where, open});
    return;
  }
}

static void explain_background_thread(finder *self) {
  const vv_analysis *result = self->result;
  int64_t startup_time = 0;
  VV_EACH (window, &self->analyzer->startup_windows) startup_time += window->to - window->from;
  VV_EACH (load, &result->threads) {
    bool has_cpu = load->cpu_ns != VV_NOT_KNOWN;
    bool in_startup = load->startup_cpu_ns >= VV_MAX(startup_time / 4, 1);
    int64_t time = in_startup ? load->startup_cpu_ns : has_cpu ? load->cpu_ns : load->slices_ns;
    int64_t whole = in_startup ? startup_time : result->dur_ns;
    if (time < whole / 10 || (!has_cpu && is_explained(self, &load->where, VV_NO_TIME))) continue;
    vv_say(self->out, "In the background, ");
    say_thread(self, &load->where);
    vv_say(self->out, has_cpu ? " used {time} of CPU" : " spent {time} in slices", time);
    vv_say(
        self->out,
        in_startup ? " during startup ({share} of its length)" : " ({share} of the trace's length)",
        time, whole);
    if (load->top_slice) vv_say(self->out, ", most of all in {slice}", load->top_slice);
    propose(self, in_startup ? TIER_STARTUP : TIER_OTHER, time / 4,
            (vv_finding){"thread", NULL, load->where, time});
    return;
  }
}

// For a trace whose work is all on tracks of its own.
static void explain_async_slice(finder *self) {
  const vv_method *top = self->result->async_slices.items;
  if (!top || self->candidates.count) return;
  vv_say(self->out, "{slice} took {time} in {count} slice{s}, the longest {time}", top->name,
         top->wall_ns, top->calls, top->longest_ns);
  propose(self, TIER_OTHER, top->wall_ns, (vv_finding){"method", NULL, top->where, top->wall_ns});
}

static int compare_candidates(const void *left, const void *right) {
  const candidate *a = left, *b = right;
  if (a->tier != b->tier) return VV_COMPARE(a->tier, b->tier);
  return a->weight != b->weight ? VV_COMPARE(b->weight, a->weight) : VV_COMPARE(a->order, b->order);
}

// Loss casts doubt on all the rest, so it is never crowded out.
static void warn_of_loss(finder *self) {
  VV_EACH (issue, &self->result->health) {
    if (!issue->in_window ||
        (strcmp(issue->kind, "lost") != 0 && strcmp(issue->kind, "cut_off") != 0))
      continue;
    self->candidates.count = VV_MIN(self->candidates.count, MOST_FINDINGS - 1);
    vv_say(self->out,
           "The trace is incomplete ({text}), so these figures may be too; see its health below",
           issue->name);
    propose(self, TIER_OTHER, 0,
            (vv_finding){"health", NULL, vv_thread_actor(self->analyzer->trace, VV_NONE),
                         VV_NOT_KNOWN});
    return;
  }
}

static void find(void *scratch) {
  finder *self = scratch;
  explain_startups(self);
  if (self->result->busiest_threads.count)
    explain_breakdown(self, self->result->busiest_threads.items, NULL);
  explain_jank(self);
  explain_contention(self);
  explain_binder(self);
  explain_stuck(self);
  explain_background_thread(self);
  explain_async_slice(self);
  vv_vec_sort(&self->candidates, compare_candidates);
  warn_of_loss(self);
  size_t kept = VV_MIN(self->candidates.count, MOST_FINDINGS);
  vv_finding *rows = VV_LIST_ALLOCATE(self->analyzer, &self->analyzer->result.findings, kept, kept);
  for (size_t i = 0; i < kept; i++) rows[i] = self->candidates.items[i].finding;
}

static void release(void *scratch) { vv_vec_free(&((finder *)scratch)->candidates); }

void vv_analyze_findings(vv_analyzer *self) {
  vv_with_scratch(&(finder){.analyzer = self, .result = &self->result, .out = &self->text}, find,
                  release);
}
