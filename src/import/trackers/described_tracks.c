#include "import/trackers/described_tracks.h"

enum { MAX_ANCESTORS = 100 };

static const vv_descriptor *descriptor_at(const vv_trackers *trackers, uint32_t index) {
  return &trackers->importer->descriptors.list.items[index];
}

// A track whose ancestry is broken keeps its events, as a track of the whole trace.
static uint32_t usable_parent(vv_trackers *trackers, uint32_t index) {
  int64_t *totals = trackers->trace->stats.totals;
  uint32_t parent = descriptor_at(trackers, index)->parent;
  if (parent != VV_NONE && !descriptor_at(trackers, parent)->described) {
    totals[VV_STAT_track_hierarchy_missing_uuid]++;
    return VV_NONE;
  }
  unsigned count = 0;
  for (uint32_t at = parent; at != VV_NONE; at = descriptor_at(trackers, at)->parent) {
    if (++count < MAX_ANCESTORS) continue;
    totals[VV_STAT_track_event_track_hierarchy_loop]++;
    return VV_NONE;
  }
  return parent;
}

// A process in a container describes itself by ids that mean something else outside.
static int64_t real_id(const vv_trackers *trackers, const vv_descriptor *descriptor, int64_t id) {
  uint32_t real =
      vv_map_get(&trackers->importer->outer_tids, vv_pack(descriptor->trusted_pid, (uint32_t)id));
  return real == VV_NONE ? id : real;
}

// A second descriptor for one thread or process means that its id has been reused.
static uint32_t claim_thread(vv_trackers *trackers, uint32_t index) {
  const vv_descriptor *descriptor = descriptor_at(trackers, index);
  int64_t tid = real_id(trackers, descriptor, descriptor->tid);
  int64_t pid = real_id(trackers, descriptor, descriptor->pid);
  uint32_t utid = vv_thread_in_process(trackers, tid, pid);
  if (vv_tracked(trackers, utid)->descriptor != VV_NONE) {
    vv_thread_start(trackers, tid, VV_NO_TIME);
    utid = vv_thread_in_process(trackers, tid, pid);
  }
  vv_tracked(trackers, utid)->descriptor = index;
  uint32_t upid = trackers->trace->threads.items[utid].upid;
  if (descriptor->is_main_thread) trackers->threads.processes.items[upid].marked_main_thread = utid;
  return utid;
}

static uint32_t claim_process(vv_trackers *trackers, uint32_t index) {
  const vv_descriptor *descriptor = descriptor_at(trackers, index);
  int64_t pid = real_id(trackers, descriptor, descriptor->pid);
  uint32_t upid = vv_process_of(trackers, pid);
  if (trackers->threads.processes.items[upid].descriptor != VV_NONE) {
    upid = vv_process_start(trackers, pid, VV_NO_TIME);
  }
  trackers->threads.processes.items[upid].descriptor = index;
  vv_process *process = &trackers->trace->processes.items[upid];
  if (descriptor->start_ts > 0 && process->start_ts == VV_NO_TIME)
    process->start_ts = descriptor->start_ts;
  return upid;
}

const vv_tracked_descriptor *vv_descriptor_owner(vv_trackers *trackers, uint32_t index) {
  vv_tracked_descriptor *self = &trackers->descriptors[index];
  if (self->is_resolved) return self;
  *self = (vv_tracked_descriptor){.track = VV_NONE,
                                  .group = VV_NONE,
                                  .utid = VV_NONE,
                                  .upid = VV_NONE,
                                  .parent = usable_parent(trackers, index),
                                  .is_resolved = true,
                                  .is_counter = descriptor_at(trackers, index)->is_counter};
  const vv_tracked_descriptor *parent =
      self->parent == VV_NONE ? NULL : vv_descriptor_owner(trackers, self->parent);
  vv_descriptor_kind kind = descriptor_at(trackers, index)->kind;
  if (kind == VV_THREAD_TRACK) {
    self->utid = claim_thread(trackers, index);
  } else if (kind == VV_PROCESS_TRACK) {
    self->upid = claim_process(trackers, index);
  } else if (parent) {
    self->utid = parent->utid;
    self->upid = parent->upid;
  }
  return self;
}

static vv_string track_type(vv_trackers *trackers, const vv_tracked_descriptor *self,
                            const char *sort) {
  const char *scope = self->utid != VV_NONE   ? "thread"
                      : self->upid != VV_NONE ? "process"
                                              : "global";
  trackers->text.count = 0;
  vv_buffer_printf(&trackers->text, "%s_%strack_event", scope, sort);
  return vv_strings_intern(&trackers->trace->strings, vv_buffer_text(&trackers->text));
}

const vv_tracked_descriptor *vv_descriptor_place_slowly(vv_trackers *trackers, uint32_t index,
                                                        vv_string event_name) {
  const vv_descriptor *descriptor = descriptor_at(trackers, index);
  vv_descriptor_owner(trackers, index);
  vv_tracked_descriptor *self = &trackers->descriptors[index];
  self->is_placed = true;
  bool is_plain = descriptor->kind == VV_PLAIN_TRACK;
  if (descriptor->kind == VV_THREAD_TRACK && !descriptor->apart_from_atrace) {
    self->track = vv_thread_track(trackers, self->utid);
    return self;
  }

  bool has_lanes = is_plain && !descriptor->is_counter && !descriptor->apart_from_siblings;
  vv_string name = descriptor->name;
  if (!name && !descriptor->uuid) name = vv_trace_intern(trackers->trace, "Default Track");
  if (!name && is_plain) name = event_name;
  const char *sort = descriptor->is_counter ? "counter_" : has_lanes ? "merged_" : "";
  vv_track model = vv_process_track_model(track_type(trackers, self, sort), name, self->upid);
  model.utid = self->utid;
  model.unit = descriptor->unit;
  model.source_args = descriptor->source_args;
  model.is_counter = descriptor->is_counter;
  // Belonging to a thread or a process is told by the owner, and not by a parent.
  if (is_plain && self->parent != VV_NONE &&
      descriptor_at(trackers, self->parent)->kind == VV_PLAIN_TRACK) {
    model.parent = vv_descriptor_track(trackers, self->parent);
  }
  if (has_lanes) {
    vv_string key = descriptor->merge_key ? descriptor->merge_key : name;
    self->group = vv_lane_group_of(trackers, model, vv_pack(self->parent, key));
  } else {
    self->track = vv_track_add(trackers, model);
  }
  return self;
}

uint32_t vv_descriptor_track(vv_trackers *trackers, uint32_t index) {
  const vv_tracked_descriptor *self = vv_descriptor_place(trackers, index, 0);
  return self->group == VV_NONE ? self->track : vv_lane_first(trackers, self->group);
}
