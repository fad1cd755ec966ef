// Who handled a launch. `steps` are the bindApplication, activityStart and activityResume slices
// that began on any main thread during it.
#pragma once

#include "analysis/groups.h"
#include "analysis/startups.h"

// Adds the startup's processes, and infers its type if the system gave none. `scratch` is an empty
// map, and is left so.
void vv_find_startup_processes(vv_trace *trace, const vv_startup_list *list, vv_startup *startup,
                               vv_rows steps, vv_map *scratch, vv_startup_processes *processes);

// The main thread that did its work, or VV_NONE.
uint32_t vv_find_startup_thread(vv_trace *trace, const vv_startup *startup, vv_rows steps);

// From the steps of its main thread, once that has been found.
vv_string vv_infer_startup_type(vv_trace *trace, const vv_startup *startup, vv_rows steps);
