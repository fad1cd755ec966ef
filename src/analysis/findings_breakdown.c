// Findings from where a thread's time went.
#include "analysis/findings.h"

enum { STARTUPS_EXPLAINED = 3 };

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

static void say_context(vv_finder *self, const vv_cause *cause) {
  if (!cause->parent) return;
  vv_say(self->out, ". That is inside {slice}", cause->parent);
  if (cause->root != cause->parent) vv_say(self->out, ", in {slice}", cause->root);
}

static void say_share(vv_finder *self, int64_t dur, const vv_breakdown *breakdown,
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

static void explain_part(vv_finder *self, const vv_breakdown *breakdown, const vv_launch *launch,
                         vv_part part) {
  const vv_cause *cause = top_cause(breakdown, part);
  int64_t dur = breakdown->parts_ns[part];
  vv_say_whose_thread(self, &breakdown->where);
  vv_say(self->out, " {text} for ", PART_VERBS[part]);
  say_share(self, dur, breakdown, launch);
  if (cause->dur_ns >= dur - dur / 100) {
    vv_say(self->out, ", {text}", cause->text);
  } else if (cause->dur_ns >= dur / 5) {
    vv_say(self->out, ", {time} of it {text}", cause->dur_ns, cause->text);
  } else {
    vv_say(self->out, ", in many small pieces; the most, {time}, was {text}", cause->dur_ns,
           cause->text);
  }
  if (cause->dur_ns >= dur / 5) say_context(self, cause);
  vv_propose(self, launch ? VV_TIER_STARTUP : VV_TIER_OTHER,
             breakdown->where.is_main ? dur : dur / 4,
             (vv_finding){.kind = vv_part_name(part), .where = breakdown->where, .dur_ns = dur});
}

static void explain_work(vv_finder *self, const vv_breakdown *breakdown, const vv_launch *launch,
                         const vv_cause *cause) {
  vv_say(self->out,
         cause->part == VV_PART_RUNNING ? "{slice} itself ran on " : "{slice} itself occupied ",
         cause->slice);
  vv_say_whose_thread(self, &breakdown->where);
  vv_say(self->out, " for ");
  say_share(self, cause->dur_ns, breakdown, launch);
  if (cause->slice_unfinished) vv_say(self->out, ", and never ended");
  say_context(self, cause);
  vv_propose(self, launch ? VV_TIER_STARTUP : VV_TIER_OTHER,
             breakdown->where.is_main ? cause->dur_ns : cause->dur_ns / 2,
             (vv_finding){.kind = "method", .where = breakdown->where, .dur_ns = cause->dur_ns});
}

// The time of a thread that is not in a startup is measured against the part of it in slices.
static int64_t busy_time(const vv_breakdown *breakdown) {
  int64_t busy = breakdown->dur_ns;
  VV_EACH (cause, &breakdown->causes) {
    bool is_vague = cause->part == VV_PART_UNKNOWN && (!cause->slice || cause->slice_unfinished);
    if (is_vague || cause->part == VV_PART_IDLE) busy -= cause->dur_ns;
  }
  return busy;
}

// Names the slices that stand out in a part that is work, and returns the time they account for.
static int64_t explain_slices(vv_finder *self, const vv_breakdown *breakdown,
                              const vv_launch *launch, vv_part part, int64_t least) {
  enum { MOST_NAMED = 2 };
  int64_t explained = 0, named = 0;
  VV_EACH (cause, &breakdown->causes) {
    if (cause->part != part || !cause->slice || named == MOST_NAMED) continue;
    // Nothing shows that the thread did anything in such a slice, or even that it was still open.
    if (cause->slice_unfinished && part == VV_PART_UNKNOWN) continue;
    // With no startup to explain, the hottest slice is worth naming however flat the profile.
    if (cause->dur_ns < least && (launch || named)) break;
    explain_work(self, breakdown, launch, cause);
    explained += cause->dur_ns;
    named++;
  }
  return explained;
}

void vv_explain_breakdown(vv_finder *self, const vv_breakdown *breakdown, const vv_launch *launch) {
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

static bool is_like_any(const vv_launch *launch, const vv_launch *const *others, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (launch->package == others[i]->package && launch->type == others[i]->type) return true;
  }
  return false;
}

// Of the launches of one app and type, the longest speaks for all.
void vv_explain_startups(vv_finder *self) {
  const vv_launch *explained[STARTUPS_EXPLAINED];
  for (size_t i = 0; i < STARTUPS_EXPLAINED; i++) {
    const vv_launch *next = NULL;
    VV_EACH (launch, &self->result->startups) {
      if (!is_like_any(launch, explained, i) && (!next || launch->dur_ns > next->dur_ns))
        next = launch;
    }
    if (!next) return;
    explained[i] = next;
    if (next->main_thread) {
      vv_explain_breakdown(self, next->main_thread, next);
      continue;
    }
    vv_say(self->out, "{name} took {time} to start, but the trace does not show its main thread",
           next->package, next->dur_ns);
    vv_actor nobody = vv_thread_actor(self->analyzer->trace, VV_NONE);
    vv_propose(self, VV_TIER_STARTUP, 0, (vv_finding){"startup", NULL, nobody, next->dur_ns});
  }
}
