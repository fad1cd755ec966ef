// One run of vv_check: its result, and its steps in the order in which they run.
#pragma once

#include "analysis/check/dictionary.h"
#include "analysis/thread_slices.h"
#include "base/buffer.h"
#include "base/keyset.h"

typedef enum {
  VV_COMPLETE,
  VV_PARTIAL,
  VV_PARTIAL_OR_DUPLICATE,
  VV_MISSING_IDENTITY,
  VV_GRADE_COUNT
} vv_grade;

extern const char *const VV_GRADES[VV_GRADE_COUNT];

typedef struct {
  vv_stat stat;
  int64_t index;  // or -1
  int64_t value;
  const char *index_meaning, *affected_evidence, *decision;
  bool degrades;
} vv_judged_stat;

typedef struct {
  uint32_t slice, phase;
  uint32_t next;     // in its unit, or VV_NONE
  uint32_t earlier;  // of its phase, or VV_NONE
} vv_phase_event;

// One frame or request; or one event that has no identity.
typedef struct {
  uint32_t scope, first_event, last_event;
  vv_grade grade;
  vv_string reason, missing_marker;  // 0 if there is none
  int64_t start, end;                // of all its events; only a complete one's end can be trusted
  uint32_t frame;                    // of vv_trace_frames, or VV_NONE
  bool matches_by_token;
} vv_unit;

// The values mean nothing if the count is 0.
typedef struct {
  size_t count;
  double values[VV_STATISTIC_COUNT];
} vv_summary;

typedef struct {
  size_t grades[VV_GRADE_COUNT];
  vv_summary end_to_end_ns;  // of the complete ones
  size_t token_matches, overlap_matches, janky;
} vv_scope_totals;

typedef struct {
  vv_string from, to;
  vv_summary wait_ns;
} vv_queue;

typedef struct {
  uint32_t track;
  double peak, mean, last, slope_per_second;
  int64_t peak_ns;  // how long it was at its peak
} vv_counter_summary;

typedef struct {
  const char *kind;
  vv_string text;
} vv_check_warning;

typedef struct {
  int64_t key;
  double value;
} vv_sample;

struct vv_check_result {
  vv_trace *trace;
  vv_check_options options;
  vv_window window;  // within the trace

  const char *quality, *trust;
  bool has_events, has_loss;
  VV_VEC(vv_judged_stat) stats;

  bool has_phase_events;          // in the window
  VV_VEC(vv_phase_event) events;  // of the whole trace, in order of time
  VV_VEC(uint32_t) last_events;   // by phase; VV_NONE if it has none
  VV_VEC(vv_unit) units;          // in order of their first events
  VV_VEC(vv_scope_totals) scopes;
  size_t grades[VV_GRADE_COUNT];
  VV_VEC(vv_summary) metrics;  // by the dictionary's
  VV_VEC(vv_queue) queues;
  VV_VEC(vv_counter_summary) counters;
  VV_VEC(vv_check_warning) warnings;

  // Working space
  VV_VEC(vv_string) argument_keys;  // two for each of the dictionary's: Track Event's and JSON's
  vv_map phases_by_name;
  vv_keyset keys;
  VV_VEC(uint32_t) indexes;
  VV_VEC(vv_sample) samples;
  VV_VEC(vv_string) names;  // of the app's events in the window, in order of their first
  VV_VEC(struct vv_name_load) name_loads;
  VV_VEC(struct vv_counter_sums) counter_sums;
  vv_buffer text;
};

// `event` takes each event of a phase, the latest first.
#define VV_EACH_EVENT_OF(event, self, phase)                                                \
  for (const vv_phase_event *(event) = vv_event_at(self, (self)->last_events.items[phase]); \
       (event); (event) = vv_event_at(self, (event)->earlier))

static inline const vv_phase_event *vv_event_at(const vv_check_result *self, uint32_t index) {
  return index == VV_NONE ? NULL : &self->events.items[index];
}

// Only the first step, which is cheap.
vv_check_result *vv_check_trust(vv_trace *trace, const vv_check_options *options, vv_error *error);

void vv_judge_trust(vv_check_result *self);
void vv_grade_units(vv_check_result *self);
void vv_match_frames(vv_check_result *self);
void vv_measure_phases(vv_check_result *self);
void vv_measure_queues(vv_check_result *self);
void vv_measure_counters(vv_check_result *self);
void vv_find_warnings(vv_check_result *self);

// Whether any of the slice lies in the window.
bool vv_is_in_window(const vv_check_result *self, uint32_t slice);
// As opposed to the kernel's or the platform's.
bool vv_is_app_event(vv_trace *trace, uint32_t slice, vv_string binder);
// NULL if the slice lacks it, or its value is null.
const vv_arg *vv_phase_argument_of(const vv_check_result *self, uint32_t slice,
                                   const vv_phase_argument *argument);
// Appends one part of the unit's identity, as it was written; or nothing if it has none.
void vv_append_id(const vv_check_result *self, const vv_unit *unit, const char *name,
                  vv_buffer *out);

// Sorts `samples` by key and then value, and calls `take` for each key. It leaves them empty.
void vv_summarize_samples(vv_check_result *self,
                          void (*take)(vv_check_result *self, int64_t key, vv_summary summary));
// Moves the sentence in `text` into the string pool.
vv_string vv_take_check_text(vv_check_result *self);
