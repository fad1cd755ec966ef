// The context switches of the programs that this process starts, which need no privilege.
#pragma once

#include "probes/kernel/feed.h"

// Follows what the main thread starts from now on, from its exec, with all threads and children.
vv_kernel_feed *vv_perf_switches_open(vv_error *error);
