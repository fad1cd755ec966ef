// Android 13 and later bracket a launch with launchingActivity#ID. Android 10 to 12 put
// "launching: PACKAGE" between MetricsLogger markers, and earlier versions have that slice alone.
#include "analysis/startups.h"

#include "analysis/frames.h"
#include "analysis/groups.h"
#include "analysis/markers.h"
#include "analysis/startup_owners.h"

typedef VV_VEC(uint32_t) slice_list;

typedef struct {
  vv_string package, type;
  bool same_process;  // a move between an app's own activities, which is no startup
} completion;

typedef struct {
  vv_startups table;  // first, as it is what callers see
  vv_trace *trace;
  const vv_markers *markers;
  slice_list launchings, activities, intents, finishes;
  slice_list lifecycle;    // bindApplication, activityStart and activityResume on main threads
  vv_map completion_rows;  // by id
  VV_VEC(completion) completions;
  vv_map steps;
} builder;

static bool is_from_system_server(const vv_trace *trace, uint32_t slice) {
  uint32_t upid = trace->tracks.items[trace->slices.track[slice]].upid;
  if (upid == VV_NONE) return false;
  vv_string name = trace->processes.items[upid].name;
  return !name || vv_text_is(vv_trace_text(trace, name), "system_server");
}

static slice_list *list_for(builder *self, uint32_t slice) {
  const vv_trace *trace = self->trace;
  switch (vv_slice_mark(trace, self->markers, slice)) {
    case VV_MARK_LAUNCHING:
      return is_from_system_server(trace, slice) ? &self->launchings : NULL;
    case VV_MARK_LAUNCHING_ACTIVITY:
      return &self->activities;
    case VV_MARK_INTENT_STARTED:
      return &self->intents;
    case VV_MARK_LAUNCH_FINISHED:
      return &self->finishes;
    case VV_MARK_BIND_APPLICATION:
    case VV_MARK_ACTIVITY_START:
    case VV_MARK_ACTIVITY_RESUME:
      return vv_is_main_thread(trace, vv_slice_utid(trace, slice)) ? &self->lifecycle : NULL;
    default:
      return NULL;
  }
}

// Those that begin from `from` to `to`, both included.
static vv_rows between(const builder *self, const slice_list *list, int64_t from, int64_t to) {
  if (!list->count || to < from) return (vv_rows){0};
  vv_rows rows = {list->items, (uint32_t)list->count};
  rows = vv_rows_skip(rows, vv_rows_before(rows, self->trace->slices.ts, from));
  rows.count = vv_rows_before(rows, self->trace->slices.ts, to + 1);
  return rows;
}

static vv_string launched_package(builder *self, uint32_t launching) {
  vv_text name = vv_text_skip(vv_slice_name(self->trace, launching), strlen("launching: "));
  return vv_strings_intern(&self->trace->strings, name);
}

static void note_incomplete(builder *self, uint32_t slice, uint32_t launching,
                            const char *missing) {
  const vv_slices *slices = &self->trace->slices;
  if (slices->dur[slice] == VV_UNFINISHED) missing = "an end: the trace stops first";
  vv_string package = launching == VV_NONE ? 0 : launched_package(self, launching);
  vv_vec_push(&self->table.incomplete, (vv_incomplete_launch){slices->ts[slice], package, missing});
}

// Removes "launchingActivity#ID" from the front.
static int64_t consume_id(vv_text *name) {
  int64_t id = 0;
  vv_text digits = vv_text_skip(vv_text_split(name, ':'), strlen("launchingActivity#"));
  vv_text_consume_int(&digits, &id);
  return id;
}

static void read_completion(builder *self, uint32_t slice) {
  vv_strings *strings = &self->trace->strings;
  vv_text name = vv_slice_name(self->trace, slice);
  int64_t id = consume_id(&name);
  vv_text result = vv_text_split(&name, ':');
  if (!name.data || !vv_text_consume(&result, "completed")) return;
  completion found = {.package = vv_strings_intern(strings, vv_text_split(&name, ':')),
                      .same_process = vv_text_is(result, "-same-process")};
  if (vv_text_is(result, "-cold") || vv_text_is(result, "-warm") || vv_text_is(result, "-hot")) {
    found.type = vv_strings_intern(strings, vv_text_skip(result, 1));
  }
  uint32_t *row = vv_map_at(&self->completion_rows, (uint64_t)id);
  if (*row != VV_NONE && !self->completions.items[*row].same_process) return;
  *row = (uint32_t)self->completions.count;
  vv_vec_push(&self->completions, found);
}

static void find_since_android_13(builder *self) {
  const vv_slices *slices = &self->trace->slices;
  VV_EACH (slice, &self->activities) {
    if (!slices->dur[*slice]) read_completion(self, *slice);
  }
  VV_EACH (slice, &self->activities) {
    vv_text name = vv_slice_name(self->trace, *slice);
    int64_t id = consume_id(&name), ts = slices->ts[*slice], dur = slices->dur[*slice];
    if (name.data || !dur) continue;
    uint32_t row = vv_map_get(&self->completion_rows, (uint64_t)id);
    if (row == VV_NONE || dur < 0) {
      vv_rows inside = between(self, &self->launchings, ts, dur < 0 ? VV_MAX_TIME : ts + dur);
      note_incomplete(self, *slice, inside.count ? *inside.items : VV_NONE,
                      "the launchingActivity#ID:completed marker");
    } else if (!self->completions.items[row].same_process) {
      completion found = self->completions.items[row];
      vv_vec_push(
          &self->table.rows,
          (vv_startup){
              .id = id, .ts = ts, .dur = dur, .package = found.package, .type = found.type});
    }
  }
  if (self->activities.count) return;
  VV_EACH (slice, &self->launchings) {
    note_incomplete(self, *slice, *slice, "the launchingActivity#ID marker");
  }
}

static void note_all_incomplete(builder *self, vv_rows launchings, const char *missing) {
  for (uint32_t i = 0; i < launchings.count; i++) {
    note_incomplete(self, launchings.items[i], launchings.items[i], missing);
  }
}

// The time from one intent to the next holds at most one startup.
static void find_since_android_10(builder *self) {
  const vv_slices *slices = &self->trace->slices;
  int64_t first = self->intents.count ? slices->ts[*self->intents.items] : VV_MAX_TIME;
  note_all_incomplete(self, between(self, &self->launchings, -VV_MAX_TIME, first - 1),
                      "the MetricsLogger:launchObserverNotifyIntentStarted marker");
  VV_EACH (intent, &self->intents) {
    int64_t from = slices->ts[*intent];
    int64_t to =
        intent == vv_vec_last(&self->intents) ? self->trace->end_ts : slices->ts[intent[1]];
    vv_rows inside = between(self, &self->launchings, from, to);
    if (!inside.count) continue;
    uint32_t last = inside.items[inside.count - 1];
    int64_t end = slices->ts[last] + slices->dur[last];
    if (slices->dur[last] == VV_UNFINISHED ||
        !between(self, &self->finishes, from, VV_MAX(to, end)).count) {
      note_all_incomplete(self, inside,
                          "the MetricsLogger:launchObserverNotifyActivityLaunchFinished marker");
      continue;
    }
    // A trampoline either launches again, or sends an intent of its own in mid-launch.
    bool plain = inside.count == 1 && end <= to;
    vv_startup_list *list = plain ? &self->table.rows : &self->table.others;
    vv_vec_push(list, (vv_startup){.id = (int64_t)list->count,
                                   .ts = from,
                                   .dur = end - from,
                                   .package = launched_package(self, last)});
  }
}

// As in Perfetto, the frame may be any process's; and without FrameTimeline, only frames that have
// no vsync id count, as no version that lacks the launch markers writes one.
static bool ends_hot_start(const vv_frame *frame, bool has_timeline) {
  if (frame->do_frame == VV_NONE || frame->draw_frame == VV_NONE) return false;
  return has_timeline == (frame->vsync >= 0);
}

static void add_hot_start(builder *self, uint32_t resume, const vv_frame *frame) {
  vv_trace *trace = self->trace;
  const vv_thread *thread = &trace->threads.items[vv_slice_utid(trace, resume)];
  vv_string package = trace->processes.items[thread->upid].name;
  if (!package) package = thread->name ? thread->name : vv_trace_intern(trace, "unknown");
  int64_t ts = trace->slices.ts[resume];
  int64_t end = frame->from_timeline
                    ? frame->ts + frame->dur
                    : trace->slices.ts[frame->draw_frame] + trace->slices.dur[frame->draw_frame];
  vv_vec_push(
      &self->table.rows,
      (vv_startup){
          .ts = ts, .dur = end - ts, .package = package, .type = vv_trace_intern(trace, "hot")});
}

// A hot start has no marker: it runs from a resume outside any launch to the end of the next frame.
static void find_hot_starts(builder *self) {
  if (!self->lifecycle.count) return;
  const vv_slices *slices = &self->trace->slices;
  const vv_frames *frames = vv_trace_frames(self->trace);
  bool has_timeline = false;
  VV_EACH (frame, frames) has_timeline |= frame->from_timeline;
  size_t next_frame = 0, next_launching = 0;
  int64_t launching_until = VV_NO_TIME;
  VV_EACH (slice, &self->lifecycle) {
    if (vv_slice_mark(self->trace, self->markers, *slice) != VV_MARK_ACTIVITY_RESUME) continue;
    int64_t ts = slices->ts[*slice];
    for (; next_launching < self->launchings.count; next_launching++) {
      uint32_t launching = self->launchings.items[next_launching];
      if (slices->ts[launching] > ts) break;
      launching_until = VV_MAX(launching_until, slices->ts[launching] + slices->dur[launching]);
    }
    while (next_frame < frames->count &&
           (frames->items[next_frame].ts <= ts ||
            !ends_hot_start(&frames->items[next_frame], has_timeline))) {
      next_frame++;
    }
    if (ts > launching_until && next_frame < frames->count) {
      add_hot_start(self, *slice, &frames->items[next_frame]);
    }
  }
}

static int compare_startups(const void *left, const void *right) {
  const vv_startup *a = left, *b = right;
  return a->ts != b->ts ? VV_COMPARE(a->ts, b->ts) : VV_COMPARE(a->dur, b->dur);
}

static void find_before_android_10(builder *self) {
  const vv_slices *slices = &self->trace->slices;
  vv_startup_list *rows = &self->table.rows;
  VV_EACH (slice, &self->launchings) {
    if (slices->dur[*slice] == VV_UNFINISHED) note_incomplete(self, *slice, *slice, NULL);
    vv_vec_push(rows, (vv_startup){.ts = slices->ts[*slice],
                                   .dur = slices->dur[*slice],
                                   .package = launched_package(self, *slice)});
  }
  find_hot_starts(self);
  vv_vec_sort(rows, compare_startups);
  VV_EACH (row, rows) row->id = row - rows->items;
}

static void find_launches(builder *self) {
  const vv_metadata *sdk = vv_trace_metadata(self->trace, "android_sdk_version");
  bool has_results = false;
  VV_EACH (slice, &self->activities) {
    has_results |= vv_text_find(vv_slice_name(self->trace, *slice), ":") != NULL;
  }
  bool has_logger =
      self->intents.count || self->finishes.count || self->markers->counts[VV_MARK_METRICS_LOGGER];
  if (sdk ? sdk->integer >= 33 : has_results) {
    find_since_android_13(self);
  } else if (sdk ? sdk->integer >= 29 : has_logger) {
    find_since_android_10(self);
  } else {
    find_before_android_10(self);
  }
}

static int64_t dur_without_trampoline(builder *self, const vv_startup *startup) {
  const vv_slices *slices = &self->trace->slices;
  vv_rows inside = between(self, &self->launchings, startup->ts, startup->ts + startup->dur - 1);
  for (; inside.count > 1; inside.count--) {
    uint32_t last = inside.items[inside.count - 1];
    if (slices->ts[last] == slices->ts[*inside.items]) break;
    if (launched_package(self, last) == startup->package) return slices->dur[last];
  }
  return startup->dur;
}

static void describe(builder *self, vv_startup_list *list, vv_startup_processes *processes) {
  VV_EACH (startup, list) {
    vv_rows steps = between(self, &self->lifecycle, startup->ts, startup->ts + startup->dur - 1);
    vv_string reported = startup->type;
    vv_find_startup_processes(self->trace, list, startup, steps, &self->steps, processes);
    startup->main_utid = vv_find_startup_thread(self->trace, startup, steps);
    startup->likely_type = reported ?: vv_infer_startup_type(self->trace, startup, steps);
    startup->dur_without_trampoline = dur_without_trampoline(self, startup);
  }
}

static void build(vv_trace *trace, void *derived) {
  builder *self = derived;
  self->trace = trace;
  self->markers = vv_trace_markers(trace);
  VV_EACH (slice, &self->markers->slices) {
    slice_list *list = list_for(self, *slice);
    if (list) vv_vec_push(list, *slice);
  }
  find_launches(self);
  describe(self, &self->table.rows, &self->table.processes);
  describe(self, &self->table.others, &self->table.other_processes);
}

static void release(void *derived) {
  builder *self = derived;
  vv_vec_free(&self->table.rows);
  vv_vec_free(&self->table.processes);
  vv_vec_free(&self->table.others);
  vv_vec_free(&self->table.other_processes);
  vv_vec_free(&self->table.incomplete);
  vv_vec_free(&self->launchings);
  vv_vec_free(&self->activities);
  vv_vec_free(&self->intents);
  vv_vec_free(&self->finishes);
  vv_vec_free(&self->lifecycle);
  vv_map_free(&self->completion_rows);
  vv_vec_free(&self->completions);
  vv_map_free(&self->steps);
}

const vv_startups *vv_trace_startups(vv_trace *trace) {
  static const vv_derivation STARTUPS = {sizeof(builder), build, release};
  return vv_trace_derive(trace, &STARTUPS);
}
