// atrace's slices and counters.
#include "import/trackers/handlers.h"
#include "import/trackers/slices.h"

static vv_string word(vv_trackers *trackers, const char *text) {
  return vv_trace_intern(trackers->trace, text);
}

VV_INLINE uint32_t writer_of(vv_trackers *trackers, const vv_mark *mark) {
  return mark->pid ? vv_thread_in_process(trackers, mark->event.subject, mark->pid)
                   : vv_thread_of(trackers, mark->event.subject);
}

// A marker is written from inside a system call, whose slice must not hold the marker's.
VV_INLINE void leave_write(vv_trackers *trackers, uint32_t utid, int64_t ts) {
  if (VV_UNLIKELY(vv_tracked(trackers, utid)->is_writing)) vv_end_write(trackers, utid, ts);
}

static void replay_kill(vv_trackers *trackers, const vv_mark *mark) {
  vv_track model = vv_process_track_model(word(trackers, "android_lmk"), word(trackers, "LMK"),
                                          vv_process_of(trackers, mark->pid));
  vv_slice_instant(trackers, vv_track_shared(trackers, model, 0), mark->event.ts,
                   (vv_slice_label){.name = word(trackers, "mem.lmk")});
}

void vv_replay_mark(vv_trackers *trackers, const vv_mark *mark) {
  int64_t ts = mark->event.ts;
  vv_slice_label label = {.name = mark->name};
  if (VV_UNLIKELY(mark->event.detail == VV_MARK_KILL)) {
    replay_kill(trackers, mark);
    return;
  }
  uint32_t utid = writer_of(trackers, mark);
  leave_write(trackers, utid, ts);
  if (mark->event.detail == 'E') {
    vv_slice_end(trackers, vv_tracked(trackers, utid)->track, ts, label);
  } else if (mark->event.detail == 'B') {
    vv_slice_begin(trackers, vv_thread_track(trackers, utid), ts, label);
  } else {
    vv_slice_instant(trackers, vv_thread_track(trackers, utid), ts, label);
  }
}

// A few counters describe the device, whichever process writes them.
static uint32_t counter_track(vv_trackers *trackers, uint32_t upid, vv_string name) {
  vv_text text = vv_trace_text(trackers->trace, name);
  vv_track model = vv_process_track_model(word(trackers, "atrace_counter"), name, upid);
  if (vv_text_is(text, "ScreenState")) model = vv_track_model(word(trackers, "screen_state"), name);
  if (vv_text_starts(text, "battery_stats."))
    model = vv_track_model(word(trackers, "battery_stats"), name);
  model.is_counter = true;
  return vv_track_shared(trackers, model, 0);
}

static void replay_counter(vv_trackers *trackers, const vv_valued_mark *valued, uint32_t upid) {
  uint32_t *track = vv_map_at(&trackers->mark_counters, vv_pack(upid, valued->mark.name));
  if (*track == VV_NONE) *track = counter_track(trackers, upid, valued->mark.name);
  vv_counter_add(trackers, *track, valued->mark.event.ts, (double)valued->value);
}

// These do not nest: a second S with the same name and cookie says nothing new.
static void replay_async(vv_trackers *trackers, const vv_valued_mark *valued, uint32_t upid) {
  const vv_mark *mark = &valued->mark;
  vv_track model = vv_process_track_model(VV_WORD(trackers, async_track), mark->name, upid);
  uint32_t group = vv_lane_group_of(trackers, model, mark->name);
  uint64_t cookie = (uint64_t)valued->value;
  if (mark->event.detail == 'F') {
    vv_async_end(trackers, group, cookie, mark->event.ts, (vv_slice_label){0});
  } else if (vv_lane_held(trackers, group, cookie) == VV_NONE) {
    vv_arg_set args = vv_single_arg(trackers, VV_WORD(trackers, cookie), VV_ARG_INT, valued->value);
    vv_async_begin(trackers, group, cookie, mark->event.ts, (vv_slice_label){mark->name, 0, args});
  }
}

static void replay_on_named_track(vv_trackers *trackers, const vv_valued_mark *valued,
                                  uint32_t upid) {
  const vv_event *event = &valued->mark.event;
  vv_string key = event->detail == 'H' ? VV_WORD(trackers, end_utid) : VV_WORD(trackers, utid);
  vv_slice_label label = {
      valued->mark.name, 0,
      vv_single_arg(trackers, key, VV_ARG_UINT, vv_thread_of(trackers, event->subject))};
  vv_track model =
      vv_process_track_model(VV_WORD(trackers, named_async_track), valued->track, upid);
  if (event->detail == 'N') {
    if (valued->track == VV_WORD(trackers, device_state)) {
      model = vv_track_model(word(trackers, "android_device_state"), valued->track);
    }
    vv_slice_instant(trackers, vv_track_shared(trackers, model, 0), event->ts, label);
    return;
  }
  uint32_t group = vv_lane_group_of(trackers, model, valued->track);
  (event->detail == 'G' ? vv_async_begin : vv_async_end)(trackers, group, (uint64_t)valued->value,
                                                         event->ts, label);
}

void vv_replay_valued_mark(vv_trackers *trackers, const vv_valued_mark *valued) {
  uint32_t upid = vv_process_of(trackers, valued->mark.pid);
  leave_write(trackers, vv_thread_of(trackers, valued->mark.event.subject), valued->mark.event.ts);
  char letter = (char)valued->mark.event.detail;
  if (letter == 'C') {
    replay_counter(trackers, valued, upid);
  } else if (letter == 'S' || letter == 'F') {
    replay_async(trackers, valued, upid);
  } else {
    replay_on_named_track(trackers, valued, upid);
  }
}
