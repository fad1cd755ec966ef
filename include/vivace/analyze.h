// libvivace-trace: what is slow in a trace, and why. This is `vivace analyze`.
//
// Times are nanoseconds. A number that the trace does not tell is VV_NOT_KNOWN, and such a name is
// NULL. Names are the trace's own bytes and belong to it; only the `text` fields are safe to print.
#ifndef VIVACE_ANALYZE_H
#define VIVACE_ANALYZE_H

#include <stdint.h>
#include <stdio.h>

#include "vivace/check.h"

#ifdef __cplusplus
extern "C" {
#endif

#define VV_NOT_KNOWN INT64_MIN

// `total` counts the rows there were before the list was cut to the top few.
#define VV_LIST(type)                                     \
  struct {                                                \
    type *items; /* NOLINT(bugprone-macro-parentheses) */ \
    size_t count, total;                                  \
  }

typedef struct vv_analyze_options {
  size_t size;           // of this struct, so that it can grow
  const char *process;   // a name, package or pid; NULL for all
  int64_t threshold_ns;  // the least wall time of a method that is listed
  size_t top;            // the most rows in a list; 0 for all
  bool focus;            // with no `process`, keep to the app that started, if only one did
  bool exact_names;      // keep "doFrame 1" and "doFrame 2" apart
  const vv_dictionary *dictionary;  // to grade the app's frames by; it must outlive the result
} vv_analyze_options;

#define VV_ANALYZE_DEFAULTS {sizeof(vv_analyze_options), NULL, 10000000, 10, false, false, NULL}

typedef struct vv_actor {
  const char *process, *thread;
  const char *process_label;  // the process's name, or failing that its main thread's
  int64_t pid, tid;
  bool is_main;
} vv_actor;

typedef struct vv_finding {
  const char *kind;  // a vv_part_name, "method", "thread", "jank", "unfinished" or "health"
  const char *text;
  vv_actor where;
  int64_t dur_ns;
} vv_finding;

// Every moment of a thread belongs to exactly one part.
typedef enum vv_part {
  VV_PART_BEFORE_MAIN,  // of a startup: the main thread has had nothing to do yet
  VV_PART_RUNNING,
  VV_PART_RUNNABLE,
  VV_PART_IO,
  VV_PART_UNINTERRUPTIBLE,  // in the kernel, and not known to be I/O
  VV_PART_LOCK,
  VV_PART_BINDER,
  VV_PART_OBJECT_WAIT,
  VV_PART_THREAD_SLEEP,
  VV_PART_THREAD_JOIN,
  VV_PART_PARK,
  VV_PART_SLEEPING,  // inside a slice, for none of the reasons above
  VV_PART_IDLE,      // asleep between slices
  VV_PART_UNKNOWN,   // no scheduling data
  VV_PART_COUNT
} vv_part;

// "running", "object_wait" and so on.
const char *vv_part_name(vv_part part);

// The time of one part that was spent in one slice, because of one other thread or process.
// What differs between its episodes is given for the longest.
typedef struct vv_cause {
  vv_part part;
  int64_t dur_ns, count, longest_ns, longest_ts;
  const char *slice, *parent, *root;  // the innermost, the one around it, and the outermost
  bool slice_unfinished;
  vv_actor other;           // the lock's owner, the server, the waker, or who had the CPU
  bool other_is_kernel;     // a timer or an interrupt woke it, or the CPU was idle
  const char *detail;       // the owner's method, the AIDL method, or the kernel function
  const char *other_slice;  // what the other was mostly doing
  const char *text;
} vv_cause;

// An outermost slice; or with no name, what lies between the long ones.
typedef struct vv_phase {
  const char *name;
  int64_t ts, dur_ns, cpu_ns;
  vv_part largest_part;
  bool unfinished;
} vv_phase;

typedef struct vv_self_time {
  const char *name;
  int64_t calls, self_ns, cpu_ns;
  bool unfinished;
} vv_self_time;

// Where a thread's time went from `ts` for `dur_ns`. Slices are clipped to that window.
typedef struct vv_breakdown {
  vv_actor where;
  int64_t ts, dur_ns;
  int64_t parts_ns[VV_PART_COUNT];  // the known ones sum to dur_ns
  int64_t cpu_ns;                   // also counts running inside locks, binder calls and waits
  bool has_wakeups;                 // without them, sleep includes the wait for a CPU that follows
  VV_LIST(vv_cause) causes;         // by part, then longest first; `top` applies to each part
  VV_LIST(vv_phase) phases;         // of a startup, in order; they sum to dur_ns
  VV_LIST(vv_self_time) slices;
} vv_breakdown;

typedef struct vv_launch {
  const char *package, *type;  // cold, warm or hot
  int64_t ts, dur_ns, dur_without_trampoline_ns;
  const vv_breakdown *main_thread;  // NULL if the trace does not show it
} vv_launch;

// The finished slices of one name in one process. Only the outermost of recursive calls adds to
// wall, CPU and thread clock time.
typedef struct vv_method {
  const char *name;
  vv_actor where;  // the thread on which it took longest
  int64_t thread_count, calls, unfinished_calls;
  int64_t wall_ns, self_ns, longest_ns, main_thread_ns;
  int64_t cpu_ns;           // from scheduling data
  int64_t thread_clock_ns;  // CPU time as the events themselves report it
  int64_t self_cpu_ns;      // outside its children, by the first of those two that is known
  bool cpu_is_partial;      // scheduling data covers only some of it, so it is at least this
  bool counts_resumes;      // a suspend function: each call is a resumption
  // The least of its wall and self time that the probes of automatic instrumentation took.
  int64_t probe_ns, self_probe_ns;
} vv_method;

typedef VV_LIST(vv_method) vv_method_list;

// What automatic instrumentation cost a process.
typedef struct vv_probe_load {
  vv_actor where;
  int64_t call_ns;  // for one traced call, as the process measured it
  int64_t calls, total_ns;
} vv_probe_load;

// A method that is called often and does too little to be worth its probes, in all processes.
typedef struct vv_tiny_method {
  const char *name;  // exact
  int64_t calls;
  int64_t work_ns;    // its wall time without probe cost
  int64_t saving_ns;  // what its own probes cost
} vv_tiny_method;

typedef struct vv_thread_load {
  vv_actor where;
  int64_t cpu_ns, startup_cpu_ns;
  int64_t slices_ns;  // inside finished slices
  bool cpu_is_partial;
  const char *top_slice;  // by its own CPU time, or else by its self time
} vv_thread_load;

typedef struct vv_process_load {
  vv_actor where;
  int64_t cpu_ns, main_thread_cpu_ns;
} vv_process_load;

typedef struct vv_lock_wait {
  int64_t ts, dur_ns, waiters;
  vv_actor where, owner;
  const char *method, *source, *owner_method, *owner_source;
  const char *owner_slice;  // what the owner was mostly doing
} vv_lock_wait;

typedef struct vv_binder_call {
  int64_t ts, dur_ns, server_dur_ns;
  vv_actor where, server;
  const char *name;  // of the AIDL method
  const char *caller, *server_slice;
} vv_binder_call;

typedef struct vv_frame_summary {
  vv_actor where;
  bool from_timeline;  // or else from Choreographer#doFrame, against 60 frames a second
  int64_t frames, janky, janky_by_app, median_ns, longest_ns;
  int64_t overrun_ns;  // by how much the app's own janky frames passed their budgets
} vv_frame_summary;

typedef struct vv_janky_frame {
  vv_actor where;
  int64_t ts, dur_ns, budget_ns, vsync_id, do_frame_ns, draw_frame_ns;
  const char *jank_type;
  bool app_is_at_fault;
  const char *slice;  // what took most of it
  vv_actor slice_thread;
} vv_janky_frame;

typedef struct vv_unfinished_slice {
  const char *name;
  vv_actor where;
  int64_t ts;
  int64_t open_ns, cpu_ns;  // until the trace ended; not known if its end was lost
  bool end_was_lost;        // a slice around it ended
  bool pairing_uncertain;   // slices inside it ended, and one of those ends may be its own
} vv_unfinished_slice;

typedef struct vv_health_issue {
  const char *kind;  // "lost", "cut_off", "not_recorded" or "note"
  const char *name;  // a row of the stats table, or a word for what is missing
  const char *text;
  const char *config;  // TraceConfig text that would help, or NULL
  int64_t count;
  bool in_window;  // it may affect the startups, or with none the trace as a whole
} vv_health_issue;

typedef struct vv_analysis {
  int64_t start_ts, dur_ns;
  const char *process;  // what the lists are limited to, or NULL
  int64_t threshold_ns;
  VV_LIST(vv_finding) findings;           // most important first
  VV_LIST(vv_launch) startups;            // in order of time; never cut
  VV_LIST(vv_breakdown) busiest_threads;  // up to three, main threads first, if nothing started
  vv_method_list methods;                 // slices on threads, by wall time
  vv_method_list async_slices;            // those on other tracks
  VV_LIST(vv_thread_load) threads;        // all but main threads, by CPU time
  VV_LIST(vv_process_load) processes;
  VV_LIST(vv_lock_wait) contention;  // of main threads, longest first
  VV_LIST(vv_binder_call) binder;    // over the threshold, or over 1 ms on a main thread
  VV_LIST(vv_frame_summary) frames;
  VV_LIST(vv_janky_frame) janky_frames;
  VV_LIST(vv_unfinished_slice) unfinished;
  VV_LIST(vv_health_issue) health;
  bool has_loss;       // something inside the window was lost or cut off
  const char *config;  // that of all the health issues together, or NULL
  VV_LIST(vv_probe_load) probes;
  VV_LIST(vv_tiny_method) tiny_methods;  // the greatest saving first
  vv_check_result *evidence;  // without a dictionary, only trust: in the startups, if there are any
} vv_analysis;

// NULL options are VV_ANALYZE_DEFAULTS. Returns NULL, with the cause in `error`, if no process
// matches or memory runs out. The trace must outlive the result.
vv_analysis *vv_analyze(vv_trace *trace, const vv_analyze_options *options, vv_error *error);

// Accepts NULL.
void vv_analysis_free(vv_analysis *analysis);

// The reports, to be released with free(); or NULL if memory runs out.
char *vv_analysis_text(const vv_analysis *analysis, vv_error *error);
char *vv_analysis_json(const vv_analysis *analysis, vv_error *error);
char *vv_analysis_html(const vv_analysis *analysis, const char *title, vv_error *error);

// Lines to add to a rules file, which exclude `tiny_methods`; analyze with a `top` of 0 to get all.
// `rules` is the file's text so far, or NULL. Release the result as a report.
char *vv_analysis_exclusions(const vv_analysis *analysis, const char *rules, vv_error *error);

typedef enum vv_time_kind { VV_WALL_TIME, VV_CPU_TIME } vv_time_kind;

typedef enum vv_folding {
  VV_FOLDING_FAILED,  // memory ran out
  VV_FOLDED_NOTHING,  // no slice has time of that kind
  VV_FOLDED_PART,     // the CPU time of some slices is not known
  VV_FOLDED_ALL,
} vv_folding;

// Writes a line of folded stacks for each call path, with its self time. Check the stream's errors.
vv_folding vv_analysis_write_folded(const vv_analysis *analysis, vv_time_kind kind, FILE *stream,
                                    vv_error *error);

#ifdef __cplusplus
}
#endif

#endif
