// The data sources that are built into the recorder and the daemon: linux.ftrace and
// linux.process_stats.
#pragma once

#include <limits.h>

#include "service/service.h"

#define VV_FTRACE_SOURCE "linux.ftrace"
#define VV_PROCESS_STATS_SOURCE "linux.process_stats"

// Their producer. A filter that names Perfetto's admits it too.
#define VV_PROBES_NAME "vivace.probes"
#define VV_PROBES_ALIAS "perfetto.traced_probes"

typedef struct vv_probes vv_probes;

// How the latest session's linux.ftrace was set up. Read it under the host's lock.
typedef struct {
  vv_error ftrace_problem;  // empty if it has ftrace
  bool follows_children;    // with perf events in its place
  vv_error perf_problem;    // empty unless that failed too
  char marker[PATH_MAX];    // where atrace markers can be written, or empty
} vv_probes_status;

// It forks, so call it before the host has threads. With `may_follow_children`, a session that
// cannot have ftrace gets the context switches of the programs that the main thread starts.
vv_probes *vv_probes_connect(vv_service *service, bool may_follow_children);

const vv_probes_status *vv_probes_status_of(const vv_probes *probes);

// Call it after the service has gone. Accepts NULL.
void vv_probes_free(vv_probes *probes);
