#pragma once

#include "base/error.h"
#include "model/trace.h"

// Whether the process is named by a path that ends in this file name, as ./app is.
bool vv_runs_program(const vv_trace *trace, uint32_t upid, vv_text program);

// Whether several processes of this name have tracks, so that only a pid tells them apart.
bool vv_has_namesakes(vv_trace *trace, const char *pooled_name);

// Fails with a message that lists the names nearest to the one wanted.
bool vv_fail_for_unknown_process(const vv_trace *trace, vv_text wanted, vv_error *error);
