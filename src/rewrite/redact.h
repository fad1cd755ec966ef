// Writes a trace that holds one app's events and anonymous scheduling, and nothing that names any
// other process. Whatever is not known to be safe is left out.
#pragma once

#include "rewrite/original.h"

// Each of `keep` is a pid, or a name that also covers NAME:remote and the like. It fails, before
// writing anything, if one matches no process.
bool vv_redact(const vv_rewrite_io *io, const char *const *keep, size_t keep_count,
               vv_error *error);
// The same, for a caller that tells the app's processes by more than their names.
bool vv_redact_to(const vv_rewrite_io *io, vv_process_choice app, vv_error *error);
