// Android gives each package a uid, but packages can share one, and sandboxes get their own.
#include "analysis/packages.h"

enum { UIDS_PER_USER = 100000, FIRST_ISOLATED_ID = 90000, KERNEL_NAME_LIMIT = 15 };

typedef struct {
  uint32_t *by_process;
  vv_map sole_owners;  // by uid: its package, or VV_NONE if several share it
  vv_map by_name;
} matcher;

// SDK sandboxes and private compute processes have the app's id plus 10000 and 20000.
static uint32_t base_app_id(uint32_t uid) {
  uint32_t id = uid % UIDS_PER_USER;
  return id >= 20000 && id < 40000 ? id % 10000 + 10000 : id;
}

// The package with the longest name that the process's begins with.
static uint32_t package_by_name(const matcher *self, const vv_trace *trace, vv_text name,
                                uint32_t app_id) {
  enum { LONGEST_PACKAGE_NAME = 255 };
  for (name.size = VV_MIN(name.size, LONGEST_PACKAGE_NAME); name.size; name.size--) {
    vv_string prefix = vv_strings_find(&trace->strings, name);
    uint32_t row = prefix ? vv_map_get(&self->by_name, prefix) : VV_NONE;
    if (row == VV_NONE) continue;
    if (app_id >= FIRST_ISOLATED_ID || trace->packages.items[row].uid == app_id) return row;
  }
  return VV_NONE;
}

static void build(vv_trace *trace, void *derived) {
  matcher *self = derived;
  for (uint32_t row = 0; row < trace->packages.count; row++) {
    const vv_package *package = &trace->packages.items[row];
    size_t known = self->sole_owners.count;
    uint32_t *owner = vv_map_at(&self->sole_owners, (uint64_t)package->uid);
    *owner = self->sole_owners.count > known ? row : VV_NONE;
    vv_map_put(&self->by_name, package->name, row);
  }
  self->by_process = vv_alloc(trace->processes.count, sizeof *self->by_process);
  for (size_t upid = 0; upid < trace->processes.count; upid++) {
    const vv_process *process = &trace->processes.items[upid];
    uint32_t row = VV_NONE;
    if (process->uid != VV_NONE && trace->packages.count) {
      uint32_t app_id = base_app_id(process->uid);
      row = vv_map_get(&self->sole_owners, app_id);
      if (row == VV_NONE) {
        row = package_by_name(self, trace, vv_trace_text(trace, process->name), app_id);
      }
    }
    self->by_process[upid] = row;
  }
}

static void release(void *derived) {
  matcher *self = derived;
  free(self->by_process);
  vv_map_free(&self->sole_owners);
  vv_map_free(&self->by_name);
}

const uint32_t *vv_process_packages(vv_trace *trace) {
  static const vv_derivation PACKAGES = {sizeof(matcher), build, release};
  return ((const matcher *)vv_trace_derive(trace, &PACKAGES))->by_process;
}

vv_string vv_process_full_name(const vv_trace *trace, uint32_t upid) {
  const vv_process *process = &trace->processes.items[upid];
  vv_text name = vv_trace_text(trace, process->name);
  bool cut_short = name.size == KERNEL_NAME_LIMIT &&
                   vv_text_ends(vv_trace_text(trace, process->cmdline), name.data);
  return cut_short ? process->cmdline : process->name;
}

bool vv_process_runs_package(vv_trace *trace, uint32_t upid, vv_string package) {
  if (!trace->packages.count) {
    vv_text name = vv_trace_text(trace, vv_process_full_name(trace, upid));
    return name.data && vv_text_starts(name, vv_trace_text(trace, package).data);
  }
  uint32_t row = vv_process_packages(trace)[upid];
  return row != VV_NONE && trace->packages.items[row].name == package;
}
