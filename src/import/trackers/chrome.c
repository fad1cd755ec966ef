// Events in Chrome's terms, where a letter gives the phase: all of JSON, and Track Event's legacy.
#include "import/chrome_phase.h"
#include "import/trackers/described_tracks.h"
#include "import/trackers/flows.h"
#include "import/trackers/handlers.h"

// Above any id of the kernel's.
static const int64_t FIRST_STRING_ID = 1 << 30;

// Overflow tracks that a slice tries before it gets one more, so that the search stays short.
enum { OVERFLOW_TRIES = 64 };

typedef struct {
  uint32_t utid, upid;  // either may be VV_NONE
} owner;

static int64_t id_of_string(vv_trackers *trackers, int64_t string) {
  vv_map *ids = &trackers->chrome.string_ids;
  uint32_t *number = vv_map_at(ids, (uint64_t)string);
  if (*number == VV_NONE) *number = (uint32_t)ids->count;
  return FIRST_STRING_ID + *number;
}

// JSON may give a name where an id belongs.
static uint32_t thread_named_by_strings(vv_trackers *trackers, const vv_chrome_event *event) {
  bool named_pid = event->flags & VV_CHROME_PID_IS_STRING,
       named_tid = event->flags & VV_CHROME_TID_IS_STRING;
  int64_t pid = named_pid ? id_of_string(trackers, event->pid) : event->pid;
  int64_t tid = named_tid ? id_of_string(trackers, event->tid) : event->tid;
  uint32_t utid = vv_thread_in_process(trackers, tid, pid);
  vv_thread *thread = &trackers->trace->threads.items[utid];
  vv_process *process = &trackers->trace->processes.items[thread->upid];
  if (named_tid && !thread->name) thread->name = (vv_string)event->tid;
  if (named_pid && !process->name) process->name = (vv_string)event->pid;
  return utid;
}

VV_INLINE owner owner_of(vv_trackers *trackers, const vv_chrome_event *event) {
  uint32_t utid;
  if (event->event.subject != VV_NONE) {
    const vv_tracked_descriptor *described = vv_descriptor_owner(trackers, event->event.subject);
    if (described->utid == VV_NONE) return (owner){VV_NONE, described->upid};
    utid = described->utid;
  } else if (VV_UNLIKELY(event->flags & (VV_CHROME_PID_IS_STRING | VV_CHROME_TID_IS_STRING))) {
    utid = thread_named_by_strings(trackers, event);
  } else {
    utid = vv_thread_in_process(trackers, event->tid, event->pid);
  }
  return (owner){utid, trackers->trace->threads.items[utid].upid};
}

VV_INLINE uint32_t track_of(vv_trackers *trackers, const vv_chrome_event *event, owner who) {
  return event->event.subject == VV_NONE ? vv_thread_track(trackers, who.utid)
                                         : vv_descriptor_track(trackers, event->event.subject);
}

// A slice that would break the nesting of its thread is kept on another track of that thread.
static uint32_t spill(vv_trackers *trackers, const vv_chrome_event *event, owner who,
                      vv_slice_label label) {
  vv_track model = vv_track_model(VV_WORD(trackers, overflow_track), 0);
  model.utid = who.utid;
  uint32_t *count = vv_map_at(&trackers->chrome.overflow_counts, who.utid);
  if (*count == VV_NONE) *count = 0;
  uint32_t slice = VV_NONE;
  for (uint32_t attempt = 0; slice == VV_NONE; attempt++) {
    uint32_t variant = attempt < VV_MIN(*count, OVERFLOW_TRIES) ? attempt : (*count)++;
    slice = vv_slice_complete(trackers, vv_track_shared(trackers, model, variant), event->event.ts,
                              event->dur, label);
  }
  vv_stats_count_at_time(&trackers->trace->stats, VV_STAT_slice_spill_overlapping_complete_event,
                         event->event.ts, slice);
  return slice;
}

static uint32_t instant_track(vv_trackers *trackers, const vv_chrome_event *event, owner who) {
  if (event->flags & VV_CHROME_GLOBAL_SCOPE) {
    return vv_track_shared(trackers, vv_track_model(VV_WORD(trackers, global_instants), 0), 0);
  }
  if (event->flags & VV_CHROME_PROCESS_SCOPE && who.upid != VV_NONE) {
    return vv_track_shared(
        trackers, vv_process_track_model(VV_WORD(trackers, process_instants), 0, who.upid), 0);
  }
  return track_of(trackers, event, who);
}

// The events with one id nest. They share lanes with other ids that began with the same name.
static uint32_t async_group(vv_trackers *trackers, const vv_full_chrome_event *event, owner who) {
  vv_chrome_tracker *self = &trackers->chrome;
  uint32_t upid = event->chrome.flags & VV_CHROME_PROCESS_SCOPE ? who.upid : VV_NONE;
  uint32_t index = vv_keyset_add(&self->async_ids, (vv_key){upid, event->id, 0});
  if (index == self->first_names.count) vv_vec_push(&self->first_names, event->chrome.name);
  vv_string type = upid == VV_NONE ? VV_WORD(trackers, global_async_track)
                                   : VV_WORD(trackers, process_async_track);
  return vv_lane_group_of(trackers, vv_process_track_model(type, event->chrome.name, upid),
                          vv_pack(event->id_scope, self->first_names.items[index]));
}

static void replay_counter(vv_trackers *trackers, const vv_chrome_event *event, owner who) {
  vv_track model = vv_process_track_model(VV_WORD(trackers, json_counter), event->name, who.upid);
  model.is_counter = true;
  vv_counter_add(trackers, vv_track_shared(trackers, model, 0), event->event.ts, event->value);
}

// Returns the slice that the event begins or ends, or VV_NONE.
VV_INLINE uint32_t replay_phase(vv_trackers *trackers, const vv_chrome_event *event, owner who) {
  // The decoders give the phases that have an id a full record.
  const vv_full_chrome_event *full = (const vv_full_chrome_event *)event;
  int64_t ts = event->event.ts;
  vv_slice_label given = {event->name, event->category, event->args}, label = given;
  if (!label.name && event->flags & VV_CHROME_FROM_JSON) label.name = VV_WORD(trackers, no_name);
  switch (event->event.detail) {
    case 'B':
      return vv_slice_begin(trackers, track_of(trackers, event, who), ts, label);
    case 'E':
      return vv_slice_end(trackers, track_of(trackers, event, who), ts, given);
    case 'X': {
      uint32_t slice =
          vv_slice_complete(trackers, track_of(trackers, event, who), ts, event->dur, label);
      return slice != VV_NONE ? slice : spill(trackers, event, who, label);
    }
    case 'i':
      return vv_slice_instant(trackers, instant_track(trackers, event, who), ts, label);
    case 'b':
      return vv_async_begin(trackers, async_group(trackers, full, who), full->id, ts, label);
    case 'e':
      return vv_async_end(trackers, async_group(trackers, full, who), full->id, ts, given);
    case 'n':
      return vv_async_instant(trackers, async_group(trackers, full, who), full->id, ts, label);
    case 's':
    case 't':
    case 'f':
      vv_flow_replay_named(trackers, full, track_of(trackers, event, who));
      break;
    case 'C':
      replay_counter(trackers, event, who);
      break;
    case VV_NAME_THREAD:
      if (who.utid != VV_NONE) vv_name_thread(trackers, who.utid, event->name, event->name_rank);
      break;
    case VV_NAME_PROCESS:
      if (who.upid != VV_NONE) vv_name_process(trackers, who.upid, event->name, event->name_rank);
      break;
  }
  return VV_NONE;
}

void vv_replay_chrome(vv_trackers *trackers, const vv_chrome_event *event) {
  if (event->event.subject != VV_NONE &&
      vv_descriptor_owner(trackers, event->event.subject)->is_counter) {
    vv_count_at(trackers, VV_STAT_track_event_parser_errors, event->event.ts);
    trackers->last_slice = VV_NONE;
    return;
  }
  owner who = owner_of(trackers, event);
  uint32_t slice = trackers->last_slice = replay_phase(trackers, event, who);
  char phase = (char)event->event.detail;
  bool is_async = vv_chrome_phase_is_async(phase);
  trackers->last_utid = is_async ? VV_NONE : who.utid;
  trackers->last_was_end = phase == 'E';
  if (event->event.kind != VV_KIND_FULL_CHROME || slice == VV_NONE) return;

  const vv_full_chrome_event *full = (const vv_full_chrome_event *)event;
  if (full->thread_ts != VV_NO_TIME || full->thread_dur != VV_NO_TIME) {
    vv_thread_clocks clocks = {full->thread_ts, full->thread_dur, VV_NO_TIME, VV_NO_TIME};
    if (!is_async) vv_slice_add_clocks(trackers, slice, clocks, phase == 'E');
  }
  if (event->flags & (VV_CHROME_FLOW_IN | VV_CHROME_FLOW_OUT)) {
    vv_flow_bind(trackers, full->bind_id, slice, event->flags);
  }
}
