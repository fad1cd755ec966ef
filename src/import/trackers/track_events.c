// Track Event's slices and counters, and the recorder's triggers.
#include "import/trackers/described_tracks.h"
#include "import/trackers/handlers.h"

VV_INLINE void replay_slice(vv_trackers *trackers, const vv_event *event, vv_slice_label label) {
  const vv_tracked_descriptor *place = vv_descriptor_place(trackers, event->subject, label.name);
  bool ends = event->kind == VV_KIND_BARE_END || event->kind == VV_KIND_END;
  bool begins = event->kind == VV_KIND_BEGIN;
  if (VV_UNLIKELY(place->is_counter)) {
    vv_count_at(trackers, VV_STAT_track_event_parser_errors, event->ts);
    trackers->last_slice = VV_NONE;
  } else if (VV_LIKELY(place->group == VV_NONE)) {
    trackers->last_slice = ends     ? vv_slice_end(trackers, place->track, event->ts, label)
                           : begins ? vv_slice_begin(trackers, place->track, event->ts, label)
                                    : vv_slice_instant(trackers, place->track, event->ts, label);
  } else {
    trackers->last_slice =
        (ends     ? vv_async_end
         : begins ? vv_async_begin
                  : vv_async_instant)(trackers, place->group, event->subject, event->ts, label);
  }
  trackers->last_utid = place->utid;
  trackers->last_was_end = ends;
}

void vv_replay_track_slice(vv_trackers *trackers, const vv_track_slice *event) {
  replay_slice(trackers, &event->event,
               (vv_slice_label){event->name, event->category, event->args});
}

void vv_replay_bare_end(vv_trackers *trackers, const vv_event *event) {
  replay_slice(trackers, event, (vv_slice_label){0});
}

void vv_replay_track_counter(vv_trackers *trackers, const vv_track_counter *counter) {
  const vv_event *event = &counter->event;
  const vv_descriptor *descriptor = &trackers->importer->descriptors.list.items[event->subject];
  double value = counter->value;
  if (VV_UNLIKELY(event->detail)) {
    if (!descriptor->is_counter || descriptor->is_incremental) {
      vv_count_at(trackers, VV_STAT_track_event_counter_invalid_track_uuid, event->ts);
      return;
    }
    value *= (double)descriptor->unit_multiplier;
  }
  vv_counter_add(trackers, vv_descriptor_place(trackers, event->subject, 0)->track, event->ts,
                 value);
}

static void sample_thread_counter(vv_trackers *trackers, vv_word type, vv_word name, int64_t ts,
                                  int64_t value) {
  if (value == VV_NO_TIME) return;
  vv_track model = vv_track_model(trackers->words[type], trackers->words[name]);
  model.utid = trackers->last_utid;
  model.is_counter = true;
  vv_counter_add(trackers, vv_track_shared(trackers, model, 0), ts, (double)value);
}

void vv_replay_slice_clocks(vv_trackers *trackers, const vv_slice_clocks *event) {
  if (trackers->last_utid == VV_NONE) return;
  vv_slice_add_clocks(trackers, trackers->last_slice, event->clocks, trackers->last_was_end);
  if (!event->event.detail) return;
  int64_t ts = event->event.ts;
  sample_thread_counter(trackers, VV_WORD_thread_time, VV_WORD_thread_time, ts, event->clocks.ts);
  sample_thread_counter(trackers, VV_WORD_thread_instructions, VV_WORD_instruction_count, ts,
                        event->clocks.instruction_count);
}

void vv_replay_trigger(vv_trackers *trackers, const vv_track_slice *trigger) {
  vv_trace *trace = trackers->trace;
  vv_track model =
      vv_track_model(vv_trace_intern(trace, "triggers"), vv_trace_intern(trace, "Trace Triggers"));
  trackers->last_slice =
      vv_slice_instant(trackers, vv_track_shared(trackers, model, 0), trigger->event.ts,
                       (vv_slice_label){trigger->name, 0, trigger->args});
}
