// The whole system's events, from an ftrace instance of our own.
#pragma once

#include "probes/ftrace/tracefs.h"
#include "probes/kernel/feed.h"

// `config` is an FtraceConfig.
vv_kernel_feed *vv_ftrace_open(vv_tracefs *tracefs, vv_text config, vv_error *error);

// The path at which programs can write atrace markers into it, or NULL if it takes none.
const char *vv_ftrace_marker(const vv_kernel_feed *feed);
