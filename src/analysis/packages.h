#pragma once

#include "model/trace.h"

// By process: the row of its Android package in trace->packages, or VV_NONE.
const uint32_t *vv_process_packages(vv_trace *trace);

// The process's name, from its command line where the kernel has cut the name short.
vv_string vv_process_full_name(const vv_trace *trace, uint32_t upid);

// Whether a process runs the package's code, by the package list or else by its name.
bool vv_process_runs_package(vv_trace *trace, uint32_t upid, vv_string package);
