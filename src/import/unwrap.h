// Finds the files in an input, through any layers of compression, encoding and archive.
#pragma once

#include "import/pipeline.h"

enum { VV_MAX_WRAPPINGS = 7 };

// Reads one file. Unless that gives VV_FILE_READ, `error` says why.
typedef vv_file_outcome vv_file_visitor(void *context, const vv_format *format, vv_source *file,
                                        vv_error *error);

// Set the first three, and leave the rest zero.
typedef struct {
  vv_source *input;  // not owned
  vv_file_visitor *visit;
  void *context;

  size_t files_read;
  size_t members_skipped;  // of archives, for holding no trace
  vv_source_state worst_state;

  vv_source *wrappers[VV_MAX_WRAPPINGS];  // each reads from the one before
  size_t wrapper_count;
} vv_unwrapping;

// Succeeds if it has read at least one file, and refused none.
vv_file_outcome vv_unwrap(vv_unwrapping *unwrapping, vv_error *error);

// Needed only if vv_unwrap may have been unwound.
void vv_unwrapping_free(vv_unwrapping *unwrapping);
