// Keeps a way back to the input, for what is read from it only when a query asks.
#pragma once

#include "import/source/source.h"
#include "model/trace.h"

// Call it before reading `fd`. A file is only held open. Anything else has to be copied as it goes
// by, to a file with no name, and this returns the stream that does so.
vv_source *vv_keep_fd(vv_kept_input *kept, int fd);
void vv_keep_memory(vv_kept_input *kept, vv_text bytes);

// The input from its start again, or NULL.
vv_source *vv_kept_input_read(vv_kept_input *kept, vv_error *error);
