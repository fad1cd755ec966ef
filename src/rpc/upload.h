// A trace that is loaded while its pieces arrive: a thread reads them from a pipe.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "vivace/trace.h"

typedef struct vv_upload vv_upload;

// SIGPIPE must be ignored.
vv_upload *vv_upload_start(vv_error *error);

// Waits while the reader is behind.
void vv_upload_append(vv_upload *upload, vv_text bytes);

// Call it at the end of each piece. It fails once the bytes are known to hold no trace.
bool vv_upload_check(vv_upload *upload, vv_error *error);

// Ends the input and frees the upload. Returns the trace, or NULL.
vv_trace *vv_upload_finish(vv_upload *upload, vv_error *error);
