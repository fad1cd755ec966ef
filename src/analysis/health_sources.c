// What the analyses could have used, but the trace was not set up to record.
#include "analysis/frames.h"
#include "analysis/health.h"
#include "analysis/startups.h"
#include "analysis/wording.h"

enum { FIRST_SDK_WITH_TIMELINE = 31, LAUNCHES_NAMED = 5 };

#define WAKING "ftrace_events: \"sched/sched_waking\""
#define SCHEDULING "ftrace_events: \"sched/sched_switch\"\n" WAKING
#define CATEGORY(name) "atrace_categories: \"" name "\""
#define LAUNCH_MARKERS CATEGORY("am") "\n" CATEGORY("wm")

static void add(vv_health *self, const char *name, vv_remedy remedy) {
  vv_health_add(self,
                (vv_health_issue){
                    .kind = "not_recorded", .name = name, .count = VV_NOT_KNOWN, .in_window = true},
                remedy);
}

static void missing(vv_health *self, const char *name, const char *text, vv_remedy remedy) {
  vv_say(&self->analyzer->text, text);
  add(self, name, remedy);
}

// A TraceConfig is no help with a trace that some other tool wrote.
static bool is_json(const vv_trace *trace) {
  const vv_metadata *type = vv_trace_metadata(trace, "trace_type");
  return type && vv_text_is(vv_trace_text(trace, type->text), "json");
}

static bool is_android(const vv_analyzer *analyzer) {
  static const char *const SIGNS[] = {"system_server", "surfaceflinger", "zygote", "zygote64",
                                      "adbd"};
  static const vv_mark MARKS[] = {VV_MARK_LAUNCHING,        VV_MARK_LAUNCHING_ACTIVITY,
                                  VV_MARK_BIND_APPLICATION, VV_MARK_ACTIVITY_START,
                                  VV_MARK_ACTIVITY_RESUME,  VV_MARK_DO_FRAME,
                                  VV_MARK_BINDER_CALL};
  const vv_trace *trace = analyzer->trace;
  bool found = vv_trace_metadata(trace, "android_build_fingerprint") ||
               vv_trace_metadata(trace, "android_sdk_version") || trace->packages.count;
  for (size_t i = 0; i < VV_LENGTH(SIGNS); i++) found |= vv_trace_find(trace, SIGNS[i]) != 0;
  for (size_t i = 0; i < VV_LENGTH(MARKS); i++) found |= analyzer->markers->counts[MARKS[i]] > 0;
  return found && !is_json(trace);
}

static void check_scheduling(vv_health *self) {
  vv_analyzer *analyzer = self->analyzer;
  const vv_trace *trace = analyzer->trace;
  if (!trace->sched.count) {
    missing(self, "scheduling", "No scheduling data, so running cannot be told from waiting.",
            (vv_remedy){.ftrace = is_json(trace) ? NULL : SCHEDULING});
    return;
  }
  if (!analyzer->has_wakeups) {
    missing(self, "wakeups",
            "No sched_waking events, so waiting for a CPU counts as sleep, and wakers are unknown.",
            (vv_remedy){.ftrace = WAKING});
  }
  int64_t covered = trace->sched.ts[trace->sched.count - 1] - trace->sched.ts[0];
  int64_t active = trace->slices.count ? analyzer->last_activity - trace->slices.ts[0] : 0;
  if (covered < active / 2) {
    vv_say(&analyzer->text,
           "Scheduling data covers only {time} from {time}; outside that, CPU time is unknown.",
           covered, trace->sched.ts[0] - trace->start_ts);
    add(self, "scheduling_coverage", (vv_remedy){0});
  }
}

static void check_process_names(vv_health *self) {
  const vv_trace *trace = self->analyzer->trace;
  size_t named = 0, nameless = 0;
  for (uint32_t utid = 1; utid < trace->threads.count; utid++) {
    uint32_t upid = vv_thread_upid(trace, utid);
    ++*(upid != VV_NONE && trace->processes.items[upid].name ? &named : &nameless);
  }
  // A few short-lived processes escape any scan.
  if (is_json(trace) || nameless <= named) return;
  missing(
      self, "process_names", "Most processes have no name.",
      (vv_remedy){.top_level = "data_sources { config { name: \"linux.process_stats\" "
                               "process_stats_config { scan_all_processes_on_start: true } } }"});
}

static void check_launches(vv_health *self) {
  vv_analyzer *analyzer = self->analyzer;
  const vv_startups *startups = vv_trace_startups(analyzer->trace);
  size_t named = 0;
  VV_EACH (launch, &startups->incomplete) {
    if (analyzer->options.process && launch->package && launch->package != analyzer->package)
      continue;
    if (named++ == LAUNCHES_NAMED) break;
    vv_say(&analyzer->text, "A launch at {time}", launch->ts - analyzer->trace->start_ts);
    if (launch->package) vv_say(&analyzer->text, " of {name}", vv_name(analyzer, launch->package));
    vv_say(&analyzer->text, " is not counted as a startup, as it lacks {text}.", launch->missing);
    add(self, "incomplete_launch", (vv_remedy){0});
  }
  if (!startups->rows.count && !startups->others.count && !startups->incomplete.count) {
    const uint32_t *marks = analyzer->markers->counts;
    bool app_started = marks[VV_MARK_BIND_APPLICATION] || marks[VV_MARK_ACTIVITY_START];
    vv_say(&analyzer->text, "{text} launchingActivity or 'launching:' marker from system_server.",
           app_started ? "An app started, but its startup cannot be timed: there is no"
                       : "No startup: there is no");
    add(self, "startup_markers", (vv_remedy){.ftrace = LAUNCH_MARKERS});
  }
  VV_EACH (launch, &analyzer->result.startups) {
    if (launch->main_thread && launch->main_thread->slices.count) continue;
    vv_say(&analyzer->text, "{name} wrote no slices on its main thread as it started.",
           launch->package);
    add(self, "app_slices",
        (vv_remedy){.ftrace = "atrace_apps: \"*\"\n" CATEGORY("am") "\n" CATEGORY("view")});
    break;
  }
}

static void check_android_categories(vv_health *self) {
  vv_analyzer *analyzer = self->analyzer;
  vv_trace *trace = analyzer->trace;
  const uint32_t *marks = analyzer->markers->counts;
  if (trace->sched.count && !analyzer->has_blocked_reasons) {
    missing(self, "blocked_reasons",
            "No blocked reasons, so I/O cannot be told from other waits in the kernel.",
            (vv_remedy){.ftrace = "ftrace_events: \"sched/sched_blocked_reason\""});
  }
  if (!marks[VV_MARK_MONITOR_CONTENTION] && !marks[VV_MARK_LOCK_CONTENTION]) {
    missing(self, "locks", "No lock contention slices: there was none, or it counts as sleep.",
            (vv_remedy){.ftrace = CATEGORY("dalvik")});
  }
  if (!marks[VV_MARK_BINDER_CALL]) {
    missing(self, "binder", "No binder calls: there were none, or they count as sleep.",
            (vv_remedy){.ftrace = CATEGORY("binder_driver") "\n" CATEGORY("aidl")});
  } else if (!marks[VV_MARK_BINDER_SERVER]) {
    missing(self, "binder_names", "Binder calls have no method names.",
            (vv_remedy){.ftrace = CATEGORY("aidl")});
  }
}

static void check_frames(vv_health *self) {
  vv_trace *trace = self->analyzer->trace;
  const vv_metadata *sdk = vv_trace_metadata(trace, "android_sdk_version");
  const vv_frames *frames = vv_trace_frames(trace);
  bool has_timeline = false;
  VV_EACH (frame, frames) has_timeline |= frame->from_timeline;
  if (has_timeline) return;
  vv_remedy remedy = {.ftrace = frames->count ? NULL : CATEGORY("gfx") "\n" CATEGORY("view")};
  if (!sdk || sdk->integer >= FIRST_SDK_WITH_TIMELINE) {
    remedy.top_level = "data_sources { config { name: \"android.surfaceflinger.frametimeline\" } }";
  }
  missing(self, "frames",
          frames->count ? "No FrameTimeline (Android 12 and later), so jank is judged by "
                          "Choreographer#doFrame alone, against 60 frames a second."
                        : "No frames: there is neither FrameTimeline nor Choreographer#doFrame.",
          remedy);
}

void vv_health_check_sources(vv_health *self) {
  const vv_trace *trace = self->analyzer->trace;
  bool android = is_android(self->analyzer);
  if (!trace->slices.count) {
    vv_remedy remedy = {0};
    if (android) {
      remedy.ftrace = "atrace_apps: \"*\"";
    } else if (!is_json(trace)) {
      remedy.top_level = "data_sources { config { name: \"track_event\" } }";
    }
    missing(self, "slices", "No slices, so nothing tells what the threads were doing.", remedy);
  }
  check_scheduling(self);
  check_process_names(self);
  if (!android) return;
  check_launches(self);
  check_android_categories(self);
  check_frames(self);
}
