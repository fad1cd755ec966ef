// Which processes an analysis covers.
#include "analysis/analyzer.h"
#include "analysis/packages.h"
#include "analysis/process_names.h"
#include "analysis/startups.h"
#include "analysis/wording.h"

static bool select_by_name(vv_analyzer *self, vv_string name) {
  const vv_trace *trace = self->trace;
  bool found = false;
  for (uint32_t upid = 0; name && upid < trace->processes.count; upid++) {
    const vv_process *process = &trace->processes.items[upid];
    found |= self->selected[upid] = process->name == name || process->cmdline == name;
  }
  return found;
}

static bool select_by_program(vv_analyzer *self, vv_text wanted) {
  bool found = false;
  for (uint32_t upid = 0; upid < self->trace->processes.count; upid++) {
    found |= self->selected[upid] = vv_runs_program(self->trace, upid, wanted);
  }
  return found;
}

static bool select_by_pid(vv_analyzer *self, vv_text wanted) {
  int64_t pid;
  if (!vv_text_to_int(wanted, &pid)) return false;
  bool found = false;
  for (uint32_t upid = 0; upid < self->trace->processes.count; upid++) {
    found |= self->selected[upid] = self->trace->processes.items[upid].pid == pid;
  }
  return found;
}

// The processes that handled the package's startups.
static bool select_started(vv_analyzer *self, const vv_startup_list *startups, vv_string package) {
  bool found = false;
  VV_EACH (startup, startups) {
    if (startup->package != package) continue;
    found = true;
    if (startup->main_utid != VV_NONE) {
      self->selected[vv_thread_upid(self->trace, startup->main_utid)] = true;
    }
  }
  return found;
}

static bool select_by_package(vv_analyzer *self, vv_string package) {
  vv_trace *trace = self->trace;
  bool found = false;
  for (uint32_t upid = 0; package && trace->packages.count && upid < trace->processes.count;
       upid++) {
    found |= self->selected[upid] = vv_process_runs_package(trace, upid, package);
  }
  return found;
}

static bool select_process(vv_analyzer *self, vv_text wanted) {
  vv_trace *trace = self->trace;
  const vv_startups *startups = vv_trace_startups(trace);
  vv_string name = self->package = vv_strings_intern(&trace->strings, wanted);
  self->selected = vv_alloc(trace->processes.count, sizeof *self->selected);
  self->result.process = vv_name(self, name);
  bool found = select_by_name(self, name) || select_by_pid(self, wanted) ||
               select_by_package(self, name) || select_by_program(self, wanted);
  found |= select_started(self, &startups->rows, name);
  return select_started(self, &startups->others, name) || found;
}

// The package of every startup, if they agree and the trace shows its main thread; or 0.
static vv_string only_started_package(const vv_startups *startups) {
  vv_string package = 0;
  bool shown = false;
  const vv_startup_list *lists[] = {&startups->rows, &startups->others};
  for (size_t i = 0; i < VV_LENGTH(lists); i++) {
    VV_EACH (startup, lists[i]) {
      if (package && package != startup->package) return 0;
      package = startup->package;
      shown |= startup->main_utid != VV_NONE;
    }
  }
  return shown ? package : 0;
}

// The name that all processes with slices share, if the trace also holds what ran beside them.
static vv_string only_traced_program(const vv_trace *trace) {
  vv_string only = 0;
  VV_EACH (track, &trace->tracks) {
    if (track->is_counter) continue;
    uint32_t upid = vv_track_upid(trace, (uint32_t)(track - trace->tracks.items));
    vv_string name = upid == VV_NONE ? 0 : trace->processes.items[upid].name;
    if (!name || (only && name != only)) return 0;
    only = name;
  }
  return trace->sched.count ? only : 0;
}

bool vv_select_processes(vv_analyzer *self, vv_error *error) {
  if (self->options.process) {
    vv_text wanted = vv_text_of(self->options.process);
    return select_process(self, wanted) || vv_fail_for_unknown_process(self->trace, wanted, error);
  }
  if (!self->options.focus) return true;
  const vv_startups *startups = vv_trace_startups(self->trace);
  vv_string app = startups->rows.count || startups->others.count ? only_started_package(startups)
                                                                 : only_traced_program(self->trace);
  if (app) select_process(self, vv_trace_text(self->trace, app));
  return true;
}
