// The rows of ftrace_event, which only the second load makes; see import/raw_events.h.
#include "import/trackers/handlers.h"
#include "import/trackers/threads.h"

static void add_row(vv_trackers *trackers, vv_raw_event row) {
  vv_raw_events *events = &trackers->importer->raw->events;
  vv_raw_events_reserve(events, 1);
  events->rows[events->count++] = row;
}

void vv_replay_unabridged(vv_trackers *trackers, const vv_unabridged_event *unabridged) {
  const vv_event *event = &unabridged->event;
  vv_raw_event row = {event->ts, unabridged->name, unabridged->args, .cpu = event->cpu};
  if (event->detail == VV_BY_RUNNING_THREAD) {
    row.utid = vv_tracked_cpu_of(trackers, event->cpu)->utid;
    row.common_flags = (uint16_t)event->subject;
  } else {
    row.utid = vv_thread_of(trackers, event->subject);
  }
  if (row.utid != VV_NONE) add_row(trackers, row);
}

void vv_expand_compact_switch(vv_trackers *trackers, const vv_compact_switch *compact,
                              uint32_t prev_utid) {
  const vv_event *event = &compact->event;
  vv_raw_collection *raw = trackers->importer->raw;
  int16_t *priority = vv_vec_ensure(&raw->priorities, event->cpu), prev_priority = *priority;
  *priority = compact->next_priority;
  if (prev_utid == VV_NONE) return;
  const vv_thread *prev = &trackers->trace->threads.items[prev_utid];
  vv_arg args[] = {
      vv_arg_of(VV_WORD(trackers, prev_comm), VV_ARG_STRING, prev->name),
      vv_arg_of(VV_WORD(trackers, prev_pid), VV_ARG_INT, prev->tid),
      vv_arg_of(VV_WORD(trackers, prev_prio), VV_ARG_INT, prev_priority),
      vv_arg_of(VV_WORD(trackers, prev_state), VV_ARG_INT, compact->raw_prev_state),
      vv_arg_of(VV_WORD(trackers, next_comm), VV_ARG_STRING, compact->next_comm),
      vv_arg_of(VV_WORD(trackers, next_pid), VV_ARG_INT, event->subject),
      vv_arg_of(VV_WORD(trackers, next_prio), VV_ARG_INT, compact->next_priority),
  };
  vv_arg_set set = raw->wants_args ? vv_args_intern(&raw->args, args, VV_LENGTH(args)) : 0;
  add_row(trackers, (vv_raw_event){event->ts, VV_WORD(trackers, sched_switch), set, prev_utid,
                                   event->cpu, 0});
}
