// Tells what a stream holds from its first bytes. Names play no part.
#pragma once

#include "import/pipeline.h"

enum { VV_DETECT_SIZE = 64 << 10 };

// Either a format, or a wrapping that begins `skip` bytes in.
typedef struct {
  const vv_format *format;
  vv_source *(*unwrap)(vv_source *input);
  size_t skip;
  bool is_empty, is_archive;
  bool has_terminal_crs;
} vv_contents;

// Fails, naming the kind of file where it can, if that is none that holds a trace.
bool vv_detect(vv_text start, vv_contents *contents, vv_error *error);
