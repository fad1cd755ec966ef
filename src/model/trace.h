// A loaded trace. Only the importer changes it; the first use of a derived table builds that, so
// one thread at a time may use a trace.
#pragma once

#include <time.h>

#include "model/tables.h"
#include "vivace/trace.h"

// Something worked out from the tables and kept for as long as the trace. Its address is its name.
typedef struct {
  size_t size;
  void (*build)(vv_trace *trace, void *derived);  // gets zeroed memory
  void (*release)(void *derived);                 // must cope with a half-built one
} vv_derivation;

// The way back to the input; see import/kept_input.h. All zeros is none.
typedef struct {
  bool is_open, is_copy;
  int fd;
  int failure;  // an errno that says why it is not open
  char *path;   // of a file for which there was no descriptor to spare
  int64_t start, size;
  struct timespec modified;
  vv_text borrowed;  // the caller's own bytes, in place of all the above
} vv_kept_input;

void vv_kept_input_close(vv_kept_input *kept);

struct vv_trace {
  vv_strings strings;
  vv_args args;
  VV_VEC(vv_process) processes;
  VV_VEC(vv_thread) threads;
  VV_VEC(vv_track) tracks;
  vv_slices slices;
  vv_sched sched;
  vv_task_events task_events;
  vv_counters counters;
  VV_VEC(vv_flow) flows;
  VV_VEC(vv_log) logs;
  VV_VEC(vv_custom_packet) custom_packets;
  VV_VEC(vv_metadata) metadata;
  VV_VEC(vv_package) packages;
  VV_VEC(vv_setting) settings;
  VV_VEC(vv_clock_sample) clock_samples;
  VV_VEC(vv_cpu) cpus;
  VV_VEC(vv_cpu_frequency) cpu_frequencies;
  vv_raw_events raw_events;  // empty while they are unread; see import/raw_events.h
  vv_raw_detail raw_detail;
  vv_kernel_version kernel;  // which says how to read the states in those
  vv_kept_input input;
  vv_stats stats;
  int64_t start_ts, end_ts;  // both 0 if there are no events
  struct vv_derived *derived;
};

// An empty trace, with only the idle task.
vv_trace *vv_trace_new(void);

// Builds it on first use. A builder may use other derivations and intern strings.
const void *vv_trace_derive(vv_trace *trace, const vv_derivation *derivation);

const vv_thread_states *vv_trace_thread_states(vv_trace *trace);
// Fills a table of zeros with the states of some threads, or with NULL of all. Only those have a
// `waker_id`.
void vv_thread_states_build(vv_thread_states *table, vv_trace *trace, const bool *is_followed);
void vv_thread_states_free(vv_thread_states *table);

// The last row with this name, or NULL.
const vv_metadata *vv_trace_metadata(const vv_trace *trace, const char *name);

VV_INLINE vv_text vv_trace_text(const vv_trace *trace, vv_string string) {
  return vv_strings_text(&trace->strings, string);
}

// 0 if the trace has no such string.
VV_INLINE vv_string vv_trace_find(const vv_trace *trace, const char *string) {
  return vv_strings_find(&trace->strings, vv_text_of(string));
}

VV_INLINE vv_string vv_trace_intern(vv_trace *trace, const char *string) {
  return vv_strings_intern(&trace->strings, vv_text_of(string));
}

// Each makes room for `extra` more rows.
void vv_slices_reserve(vv_slices *table, size_t extra);
void vv_sched_reserve(vv_sched *table, size_t extra);
void vv_task_events_reserve(vv_task_events *table, size_t extra);
void vv_counters_reserve(vv_counters *table, size_t extra);
void vv_raw_events_reserve(vv_raw_events *table, size_t extra);
