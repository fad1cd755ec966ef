// The methods of one run. All runs are kept to the end, so they are packed, to about 20 bytes each.
#pragma once

#include "base/buffer.h"
#include "model/string_pool.h"
#include "vivace/compare.h"

// One method in one run. Strings are those of the comparer's pool.
typedef struct {
  vv_string process, name;
  int64_t values[VV_MEASURE_COUNT];
  int64_t waits;         // the part of its self time in wait slices
  uint8_t longest_wait;  // a vv_mark
  bool on_main_thread, counts_resumes;
} vv_method_sample;

// All zeros is an empty list.
typedef struct {
  vv_buffer bytes;
  size_t count;
  vv_string renamed_process, new_name;  // methods of the first are read as those of the second
} vv_run_methods;

void vv_run_methods_add(vv_run_methods *methods, const vv_method_sample *sample);
void vv_run_methods_free(vv_run_methods *methods);

// Steps through them: `for (vv_method_cursor at = {.methods = &list}; vv_next_method(&at);)`.
typedef struct {
  const vv_run_methods *methods;
  size_t offset;
  vv_method_sample method;
} vv_method_cursor;

bool vv_next_method(vv_method_cursor *cursor);
