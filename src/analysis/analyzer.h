// One run of vv_analyze: what its steps share, and the steps in the order in which they run.
#pragma once

#include "analysis/followed_threads.h"
#include "analysis/markers.h"
#include "analysis/thread_slices.h"
#include "base/buffer.h"
#include "vivace/analyze.h"

// Every name in the result is in the trace's string pool, so reports can learn its true size.
typedef struct {
  vv_analysis result;  // first, as it is what callers see
  vv_trace *trace;
  vv_analyze_options options;
  const vv_markers *markers;
  const vv_string *method_names;  // NULL for exact names
  bool *selected;                 // by process; NULL if all are
  vv_string package;              // whose startups count even if none of its processes shows; or 0
  VV_VEC(vv_window) startup_windows;  // of the selected startups, in order and without overlaps
  int64_t rounding_ns;                // how much too short a slice can be
  vv_followed_threads followed;       // those that are broken down
  bool has_wakeups, has_blocked_reasons;
  int64_t last_activity;  // of any thread; counters can go on long after kernel events stop
  vv_arena arena;         // holds the result's lists
  vv_buffer text;         // the sentence being written
} vv_analyzer;

static inline vv_trace *vv_analyzed_trace(const vv_analysis *analysis) {
  return ((const vv_analyzer *)analysis)->trace;
}

bool vv_select_processes(vv_analyzer *self, vv_error *error);
void vv_survey_trace(vv_analyzer *self);
// Until when the trace shows that a slice which the thread left open had not ended.
int64_t vv_watched_until(vv_analyzer *self, uint32_t utid);
void vv_analyze_startups(vv_analyzer *self);
void vv_analyze_methods(vv_analyzer *self);
void vv_analyze_probe_cost(vv_analyzer *self);
void vv_analyze_threads(vv_analyzer *self);
void vv_analyze_contention(vv_analyzer *self);
void vv_analyze_binder(vv_analyzer *self);
void vv_analyze_frames(vv_analyzer *self);
void vv_analyze_unfinished(vv_analyzer *self);
void vv_analyze_health(vv_analyzer *self);
void vv_analyze_findings(vv_analyzer *self);

VV_INLINE bool vv_is_selected(const vv_analyzer *self, uint32_t upid) {
  return !self->selected || (upid != VV_NONE && self->selected[upid]);
}

VV_INLINE const char *vv_name(const vv_analyzer *self, vv_string string) {
  return vv_trace_text(self->trace, string).data;
}

VV_INLINE vv_string vv_method_of(const vv_analyzer *self, uint32_t slice) {
  vv_string name = self->trace->slices.name[slice];
  return self->method_names ? self->method_names[name] : name;
}

// NULL for VV_NONE, and empty for a slice with no name.
const char *vv_method_name(const vv_analyzer *self, uint32_t slice);

// The name of what a thread was mostly doing, or NULL. See vv_dominant_slice.
const char *vv_activity_name(vv_analyzer *self, uint32_t utid, vv_window window);

// Moves the sentence in `text` into the string pool.
const char *vv_take_text(vv_analyzer *self);

// The id may be VV_NONE.
vv_actor vv_process_actor(vv_trace *trace, uint32_t upid);
vv_actor vv_thread_actor(vv_trace *trace, uint32_t utid);
vv_actor vv_track_actor(vv_trace *trace, uint32_t track);

// For ties in sorting. NULL comes first.
int vv_compare_names(const char *a, const char *b);
int vv_compare_actors(const vv_actor *a, const vv_actor *b);

// Whether events are missing for this issue, as opposed to never recorded.
VV_INLINE bool vv_is_loss(const vv_health_issue *issue) {
  return !strcmp(issue->kind, "lost") || !strcmp(issue->kind, "cut_off");
}

// Durations from a damaged trace can be large enough to overflow a sum.
VV_INLINE void vv_add_time(int64_t *sum, int64_t time) {
  if (__builtin_add_overflow(*sum, time, sum)) *sum = INT64_MAX;
}

// Calls `work` and then `release`, even if memory runs out on the way.
void vv_with_scratch(void *scratch, void (*work)(void *scratch), void (*release)(void *scratch));

// How many of `count` rows a list keeps.
VV_INLINE size_t vv_top(const vv_analyzer *self, size_t count) {
  return self->options.top ? VV_MIN(self->options.top, count) : count;
}

// Sorts at least the first `kept` items into place, and may overwrite the rest.
void vv_sort_top(void *items, size_t count, size_t item_size, size_t kept,
                 int (*compare)(const void *a, const void *b, void *context), void *context);

// Sorts the rows that a list would keep, and returns how many they are.
#define VV_RANK(self, vec, compare)                                                          \
  (vv_sort_top((vec)->items, (vec)->count, sizeof *(vec)->items, vv_top(self, (vec)->count), \
               compare, self),                                                               \
   vv_top(self, (vec)->count))

// Gives a list of the result room for `kept` zeroed rows, out of `all`.
#define VV_LIST_ALLOCATE(self, list, kept, all)                                                \
  ((list)->count = (kept), (list)->total = (all),                                              \
   (list)->items = (list)->count                                                               \
                       ? vv_arena_alloc(&(self)->arena, (list)->count * sizeof *(list)->items) \
                       : NULL)

// Copies the first `kept` items of a vector into a list of the result.
#define VV_LIST_COPY(self, list, vec, kept)                                               \
  (VV_LIST_ALLOCATE(self, list, kept, (vec)->count)                                       \
       ? (void)memcpy((list)->items, (vec)->items, (list)->count * sizeof *(list)->items) \
       : (void)0)
