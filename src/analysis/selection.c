// Which processes an analysis covers.
#include <ctype.h>

#include "analysis/analyzer.h"
#include "analysis/packages.h"
#include "analysis/startups.h"
#include "analysis/wording.h"

enum { SUGGESTIONS = 5, COMPARED_BYTES = 100 };

typedef struct {
  const char *name;
  size_t distance;
} suggestion;

// The fewest edits that turn `wanted` into some part of `name`, whatever the case.
static size_t distance_within(vv_text wanted, vv_text name) {
  size_t edits[COMPARED_BYTES + 1], size = VV_MIN(wanted.size, COMPARED_BYTES), best = size;
  for (size_t i = 0; i <= size; i++) edits[i] = i;
  for (size_t at = 0; at < VV_MIN(name.size, COMPARED_BYTES); at++) {
    size_t diagonal = 0;
    for (size_t i = 1; i <= size; i++) {
      bool differs = tolower((uint8_t)wanted.data[i - 1]) != tolower((uint8_t)name.data[at]);
      size_t least = VV_MIN(VV_MIN(edits[i], edits[i - 1]) + 1, diagonal + differs);
      diagonal = edits[i];
      edits[i] = least;
    }
    best = VV_MIN(best, edits[size]);
  }
  return best;
}

static bool is_nearer(suggestion a, suggestion b) {
  if (!b.name || a.distance != b.distance) return !b.name || a.distance < b.distance;
  size_t a_size = strlen(a.name), b_size = strlen(b.name);
  return a_size != b_size ? a_size < b_size : vv_compare_names(a.name, b.name) < 0;
}

static void suggest(suggestion *nearest, vv_text wanted, vv_text name) {
  if (!name.size) return;
  suggestion next = {name.data, distance_within(wanted, name)};
  for (size_t i = 0; i < SUGGESTIONS && next.name && next.name != nearest[i].name; i++) {
    if (!is_nearer(next, nearest[i])) continue;
    suggestion displaced = nearest[i];
    nearest[i] = next;
    next = displaced;
  }
}

static bool fail_with_nearest(vv_analyzer *self, vv_text wanted, vv_error *error) {
  const vv_trace *trace = self->trace;
  suggestion nearest[SUGGESTIONS] = {0};
  for (uint32_t upid = 1; upid < trace->processes.count; upid++) {
    suggest(nearest, wanted, vv_trace_text(trace, vv_process_full_name(trace, upid)));
  }
  vv_say(&self->text, "no process '");
  vv_append_shortened(&self->text, wanted, VV_NAME_WIDTH);
  vv_say(&self->text, nearest->name ? "' in the trace; the nearest are "
                                    : "' in the trace, which names none; give a pid");
  for (size_t i = 0; i < SUGGESTIONS && nearest[i].name; i++) {
    vv_say(&self->text, i ? ", {name}" : "{name}", nearest[i].name);
  }
  return vv_fail(error, "%s", vv_buffer_string(&self->text));
}

static bool select_by_name(vv_analyzer *self, vv_string name) {
  const vv_trace *trace = self->trace;
  bool found = false;
  for (uint32_t upid = 0; name && upid < trace->processes.count; upid++) {
    const vv_process *process = &trace->processes.items[upid];
    found |= self->selected[upid] = process->name == name || process->cmdline == name;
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
  bool found =
      select_by_name(self, name) || select_by_pid(self, wanted) || select_by_package(self, name);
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

bool vv_select_processes(vv_analyzer *self, vv_error *error) {
  if (self->options.process) {
    vv_text wanted = vv_text_of(self->options.process);
    return select_process(self, wanted) || fail_with_nearest(self, wanted, error);
  }
  vv_string package =
      self->options.focus ? only_started_package(vv_trace_startups(self->trace)) : 0;
  if (package) select_process(self, vv_trace_text(self->trace, package));
  return true;
}
