// The forms of a comparison, for the commands that make one.
#pragma once

#include "cli/cli.h"
#include "vivace/compare.h"

typedef struct {
  const char *name;       // for --format, and as an option that takes a file
  const char *file_name;  // in a pipeline's output
  char *(*render)(const vv_comparison *comparison, vv_error *error);
  size_t top;  // unless the user says otherwise
} vv_comparison_format;

// The first is text, and the last has no name.
extern const vv_comparison_format VV_COMPARISON_FORMATS[];

// Prints why if it returns NULL.
const vv_comparison_format *vv_cli_comparison_format(const char *name);

// Writes to the file, or for NULL to standard output; prints why if it cannot. A negative `top` is
// the format's own.
bool vv_cli_write_comparison(vv_comparison *comparison, const vv_comparison_format *format,
                             int64_t top, const char *path);

// Compares, with progress on a terminal; prints why if it returns NULL.
vv_comparison *vv_cli_compare(vv_compare_options options);

vv_exit_code vv_cli_verdict_code(vv_verdict verdict);
