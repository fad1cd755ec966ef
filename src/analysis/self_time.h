#pragma once

#include "model/trace.h"

// By slice: its duration less the part of it that finished children cover; or VV_UNFINISHED.
const int64_t *vv_slice_self_times(vv_trace *trace);
