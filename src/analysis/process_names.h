#pragma once

#include "base/error.h"
#include "model/trace.h"

// Fails with a message that lists the names nearest to the one wanted.
bool vv_fail_for_unknown_process(const vv_trace *trace, vv_text wanted, vv_error *error);
