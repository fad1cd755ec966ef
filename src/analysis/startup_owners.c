#include "analysis/startup_owners.h"

#include "analysis/markers.h"
#include "analysis/packages.h"
#include "analysis/thread_slices.h"

// `marks` has a bit for each vv_mark.
static vv_string type_from_marks(vv_trace *trace, uint32_t marks) {
  if (marks >> VV_MARK_BIND_APPLICATION & 1) return vv_trace_intern(trace, "cold");
  return vv_trace_intern(trace, marks >> VV_MARK_ACTIVITY_START & 1 ? "warm" : "hot");
}

// Perfetto's tables call any start without activityStart hot, even that of a new process.
static vv_string type_in_tables(vv_trace *trace, uint32_t marks) {
  return type_from_marks(trace, marks >> VV_MARK_ACTIVITY_START & 1 ? marks : 0);
}

// Where processes disagree, Perfetto takes the word that sorts last.
static vv_string later_word(const vv_trace *trace, vv_string a, vv_string b) {
  return a && strcmp(vv_trace_text(trace, a).data, vv_trace_text(trace, b).data) > 0 ? a : b;
}

void vv_find_startup_processes(vv_trace *trace, const vv_startup_list *list, vv_startup *startup,
                               vv_rows steps, vv_map *scratch, vv_startup_processes *processes) {
  const vv_markers *markers = vv_trace_markers(trace);
  for (uint32_t i = 0; i < steps.count; i++) {
    uint32_t *marks = vv_map_at(scratch, vv_slice_upid(trace, steps.items[i]));
    *marks = (*marks == VV_NONE ? 0 : *marks) | 1u << vv_slice_mark(trace, markers, steps.items[i]);
  }
  vv_string reported = startup->type;
  startup->first_process = (uint32_t)processes->count;
  for (uint32_t i = 0; i < steps.count; i++) {
    uint32_t upid = vv_slice_upid(trace, steps.items[i]), marks = vv_map_take(scratch, upid);
    if (marks == VV_NONE || !(marks >> VV_MARK_ACTIVITY_RESUME & 1)) continue;
    if (!vv_process_runs_package(trace, upid, startup->package)) continue;
    vv_string type = reported ? reported : type_in_tables(trace, marks);
    vv_vec_push(processes, (vv_startup_process){(uint32_t)(startup - list->items), upid, type});
    startup->process_count++;
    startup->type = later_word(trace, startup->type, type);
  }
}

// Without a process list, the name is the main thread's: the last 15 characters of the package.
static bool is_the_app(vv_trace *trace, uint32_t utid, vv_string package) {
  const vv_thread *thread = &trace->threads.items[utid];
  vv_string process_name = trace->processes.items[thread->upid].name;
  vv_text name = vv_trace_text(trace, process_name ? process_name : thread->name);
  vv_text wanted = vv_trace_text(trace, package);
  return vv_process_runs_package(trace, thread->upid, package) || vv_text_equal(name, wanted) ||
         (name.size == 15 && vv_text_ends(wanted, name.data));
}

static bool lacks_app_name(const vv_trace *trace, uint32_t utid) {
  vv_text name = vv_trace_text(trace, trace->processes.items[vv_thread_upid(trace, utid)].name);
  return !name.size || vv_text_starts(name, "zygote") || vv_text_starts(name, "usap") ||
         vv_text_is(name, "<pre-initialized>");
}

// For an app that wrote no slices: its latest process that was alive at the end of the launch.
static uint32_t thread_by_name(vv_trace *trace, const vv_startup *startup) {
  int64_t end = startup->ts + startup->dur;
  for (uint32_t upid = (uint32_t)trace->processes.count - 1; upid; upid--) {
    const vv_process *process = &trace->processes.items[upid];
    bool alive =
        process->start_ts < end && (process->end_ts == VV_NO_TIME || process->end_ts >= end);
    if (process->name == startup->package && alive) return vv_main_thread_of(trace, upid);
  }
  return VV_NONE;
}

// Of the app's processes, the last to resume an activity. One whose name the trace lacks, or has
// from before it was renamed, will do if no other is in question.
uint32_t vv_find_startup_thread(vv_trace *trace, const vv_startup *startup, vv_rows steps) {
  const vv_markers *markers = vv_trace_markers(trace);
  uint32_t named = VV_NONE, nameless = VV_NONE;
  bool resumed = false, ambiguous = false;
  for (uint32_t i = 0; i < steps.count; i++) {
    uint32_t utid = vv_slice_utid(trace, steps.items[i]);
    bool resumes = vv_slice_mark(trace, markers, steps.items[i]) == VV_MARK_ACTIVITY_RESUME;
    if (is_the_app(trace, utid, startup->package)) {
      if (resumes || !resumed) named = utid;
      resumed |= resumes;
    } else if (resumes && lacks_app_name(trace, utid)) {
      ambiguous |= nameless != VV_NONE && nameless != utid;
      nameless = utid;
    }
  }
  if (named != VV_NONE) return named;
  return nameless == VV_NONE || ambiguous ? thread_by_name(trace, startup) : nameless;
}

vv_string vv_infer_startup_type(vv_trace *trace, const vv_startup *startup, vv_rows steps) {
  uint32_t marks = 0;
  for (uint32_t i = 0; i < steps.count; i++) {
    if (vv_slice_utid(trace, steps.items[i]) != startup->main_utid) continue;
    marks |= 1u << vv_slice_mark(trace, vv_trace_markers(trace), steps.items[i]);
  }
  return marks >> VV_MARK_ACTIVITY_RESUME & 1 ? type_from_marks(trace, marks) : startup->type;
}
