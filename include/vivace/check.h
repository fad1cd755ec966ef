// How far a trace can be trusted, and what an app's own events prove. docs/check.md is the manual.
#ifndef VIVACE_CHECK_H
#define VIVACE_CHECK_H

#include <stdint.h>

#include "vivace/trace.h"

#ifdef __cplusplus
extern "C" {
#endif

// The phases of an app's frames or requests, from a JSON file.
typedef struct vv_dictionary vv_dictionary;

vv_dictionary *vv_dictionary_open(const char *path, vv_error *error);
// Accepts NULL.
void vv_dictionary_free(vv_dictionary *dictionary);

// These and the reports below return text to be released with free(), or NULL with an error.

// A C header with a macro for each event.
char *vv_dictionary_header(const vv_dictionary *dictionary, vv_error *error);
// A line for each change that needed a higher arg_schema_version; empty if there is none.
char *vv_dictionary_breaks(const vv_dictionary *earlier, const vv_dictionary *later,
                           vv_error *error);

typedef struct vv_check_options {
  size_t size;                        // of this struct, so that it can grow
  const vv_dictionary *dictionary;    // NULL grades nothing
  int64_t from_ts, to_ts;             // the window to judge
  const char *trace_name, *scenario;  // for the CSV; either may be NULL
} vv_check_options;

#define VV_CHECK_DEFAULTS {sizeof(vv_check_options), NULL, INT64_MIN, INT64_MAX, NULL, NULL}

typedef struct vv_check_result vv_check_result;

// NULL options are VV_CHECK_DEFAULTS. The trace and what the options point to must outlive the
// result.
vv_check_result *vv_check(vv_trace *trace, const vv_check_options *options, vv_error *error);
// Accepts NULL.
void vv_check_free(vv_check_result *result);

typedef enum vv_check_outcome {
  VV_CHECK_PASSED,
  VV_CHECK_FAILED,       // something in the window was lost, or is not complete
  VV_CHECK_NO_EVIDENCE,  // the window has no events, or none of the dictionary's
} vv_check_outcome;

vv_check_outcome vv_check_outcome_of(const vv_check_result *result);

char *vv_check_text(const vv_check_result *result, vv_error *error);
char *vv_check_json(const vv_check_result *result, vv_error *error);
// Only the part about trust: the contents of trace_stats.json.
char *vv_check_stats_json(const vv_check_result *result, vv_error *error);
// A row for each phase of each frame or request.
char *vv_check_csv(const vv_check_result *result, vv_error *error);

#ifdef __cplusplus
}
#endif

#endif
