// Where a trace goes. It is always gathered in a regular file first, which a service can write
// into and the summary can read, and it appears under its name only if it is kept.
#pragma once

#include "service/trace_file.h"

typedef struct {
  vv_trace_file gathered;  // write to its sink, or to its descriptor
  vv_trace_file stream;    // the pipe or device that it is for, if `is_for_stream`
  bool is_for_stream, is_open;
} vv_output;

// "-" is standard output.
bool vv_output_open(vv_output *output, const char *path, vv_error *error);

uint64_t vv_output_size(const vv_output *output);

bool vv_output_keep(vv_output *output, vv_error *error);

// These do nothing to one that is closed. The second is for a recording that broke off: it leaves
// what there is, and adds to the error where.
void vv_output_discard(vv_output *output);
void vv_output_abandon(vv_output *output, vv_error *error);

// The folder for temporary files.
const char *vv_temporary_folder(void);
