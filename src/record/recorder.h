// What the parts of a recording share.
#pragma once

#include "base/buffer.h"
#include "daemon/consumer.h"
#include "probes/kernel/probes.h"
#include "record/output.h"
#include "record/record.h"
#include "record/tally.h"
#include "record/watch.h"

enum { VV_ANDROID_9 = 28, VV_ANDROID_10 = 29, VV_ANDROID_12 = 31 };  // API levels

typedef struct {
  const vv_record_options *options;
  vv_watch watch;
  vv_output output;
  unsigned traces_kept;
  bool had_empty_trace;
  uint64_t started_at, next_progress_at;

  // What is known of the sources, for the summary.
  const vv_consumer_status *session;  // NULL on a phone
  const vv_probes_status *probes;     // NULL unless the service is our own
  int android_level;

  vv_tally tally;
  vv_buffer line;
} vv_recorder;

bool vv_record_locally(vv_recorder *recorder, vv_error *error);
bool vv_record_on_phone(vv_recorder *recorder, vv_error *error);

void vv_recorder_tell(vv_recorder *recorder, const char *format, ...) VV_PRINTF(2);
void vv_recorder_warn(vv_recorder *recorder, const char *format, ...) VV_PRINTF(2);

// Whether it is time for the next line of progress, which may have `bytes` of 0 for unknown.
bool vv_recorder_wants_progress(vv_recorder *recorder);
void vv_recorder_show_progress(vv_recorder *recorder, uint64_t bytes);

// Starts the command, if there is one. `variables` are NAME=VALUE, with NULL at the end.
bool vv_recorder_run_command(vv_recorder *recorder, const char *const *variables, vv_error *error);

// A session with snapshots gives several traces. This opens the output for one after the first.
bool vv_recorder_open_output(vv_recorder *recorder, vv_error *error);

// Sums up what is in the output, and keeps it unless that is nothing.
bool vv_recorder_close_output(vv_recorder *recorder, vv_error *error);

// From summary.c: whether the tally shows anything that was asked for, and the lines about it.
bool vv_summary_has_evidence(const vv_recorder *recorder);
void vv_summary_tell(vv_recorder *recorder, bool has_evidence);
// From causes.c: appends why a source yielded nothing, and warns of filters and apps that did.
void vv_explain_empty_source(const vv_recorder *recorder, vv_text name, vv_buffer *cause);
void vv_warn_of_idle_filters(vv_recorder *recorder);
void vv_warn_of_silent_apps(vv_recorder *recorder);

// Appends an item to a list that began at `start`.
void vv_list_append(vv_buffer *list, size_t start, vv_text item);
