// The judging of one package: what its steps share, and the steps in the order in which they run.
#pragma once

#include "analysis/analyzer.h"
#include "base/json_writer.h"
#include "server/judge/claims.h"
#include "server/judge/judge.h"

typedef struct {
  int64_t trigger_ts;  // VV_NOT_KNOWN if the trace does not reach it
  int64_t shift_ns;    // from the package's clock to the trace's
  uint32_t marker;     // a slice, or VV_NONE
  int64_t marker_gap_ns;
  const char *matched_by;
} vv_trigger_match;

// The time that the trigger complains of, on the thread that was slow.
typedef struct {
  uint32_t utid;              // or VV_NONE
  VV_VEC(vv_window) windows;  // longest first
  int64_t duration_ns;        // as far as the trace shows it, or VV_NOT_KNOWN
  bool lacks_worst_frame;     // the package claims one of at least twice that
} vv_stretch;

typedef struct {
  uint32_t utid;  // VV_NONE if there is none to blame
  vv_string signature, text;
  int64_t cause_ns, parts_ns[VV_PART_COUNT];
} vv_incident_blame;

typedef struct {
  vv_string name;
  double value;
} vv_incident_metric;

typedef struct {
  vv_unpacked package;
  vv_claims claims;
  vv_dictionary *dictionary;
  vv_trace *trace;
  char pid_text[24];
  vv_analyzer *analyzer;  // has the app's processes selected, or none if the trace lacks them

  vv_trigger_match match;
  vv_window window;  // what the package was meant to cover, as far as the trace does
  vv_stretch stretch;
  vv_incident_blame blame;
  vv_check_result *check;
  VV_VEC(const char *) weak_reasons;
  VV_VEC(vv_incident_metric) metrics;
  vv_buffer summary;  // JSON
} vv_judging;

void vv_match_trigger(vv_judging *self);
void vv_find_stretch(vv_judging *self);
void vv_find_cause(vv_judging *self);
void vv_run_summary(vv_judging *self, vv_text sql);
void vv_write_verdict(vv_judging *self, vv_buffer *out);

// Whether the SQL runs. It needs only the trace.
bool vv_try_summary(vv_judging *self, vv_text sql, vv_error *error);

// Passes over a name that is taken or unfit, a value that is not finite, and one too many.
void vv_add_metric(vv_judging *self, const char *name, double value);

static inline bool vv_is_apps_slice(const vv_judging *self, uint32_t slice) {
  return vv_is_selected(self->analyzer, vv_slice_upid(self->trace, slice));
}

// An unfinished slice lasts as long as the trace, or the slice around it.
static inline vv_window vv_slice_window(vv_trace *trace, uint32_t slice) {
  return (vv_window){trace->slices.ts[slice], VV_MIN(vv_slice_end_ts(trace, slice), trace->end_ts)};
}
