#include "import/trackers/slices.h"

#include "import/trackers/flows.h"

// How far out an end looks for its begin, so that a run of unmatched ones takes linear time.
enum { MAX_SEARCH = 1024 };

static vv_tracked_track *tracked_track(vv_trackers *trackers, uint32_t track) {
  return &trackers->tracks.tracks.items[track];
}

#define SWAP(a, b)           \
  do {                       \
    __auto_type kept_ = (a); \
    (a) = (b);               \
    (b) = kept_;             \
  } while (0)

VV_NOINLINE static vv_slice_origins *origins_of(vv_trackers *trackers, uint32_t slice) {
  vv_origins_claim_rows(trackers->importer->origins, trackers->trace);
  return &trackers->importer->origins->slices.items[slice];
}

// An open slice that began together with a complete one, and has outlasted it, was its parent all
// along. The two rows trade contents, which leaves every depth and link right.
static void swap_with_open_child(vv_trackers *trackers, vv_stack_frame *frame) {
  vv_slices *slices = &trackers->trace->slices;
  uint32_t outer = frame[0].slice, inner = frame[1].slice;
  SWAP(slices->dur[outer], slices->dur[inner]);
  SWAP(slices->name[outer], slices->name[inner]);
  SWAP(slices->category[outer], slices->category[inner]);
  SWAP(slices->args[outer], slices->args[inner]);
  if (slices->clocks) SWAP(slices->clocks[outer], slices->clocks[inner]);
  if (trackers->importer->origins) SWAP(*origins_of(trackers, outer), *origins_of(trackers, inner));
  SWAP(frame[0].end, frame[1].end);
}

// The frame at `depth` is over, though slices inside it are open.
static void close_over_open_slices(vv_trackers *trackers, vv_tracked_track *track, size_t depth) {
  vv_slices *slices = &trackers->trace->slices;
  vv_stack_frame *frames = track->stack.items;
  for (; depth + 1 < track->stack.count && frames[depth + 1].ts == frames[depth].ts; depth++) {
    swap_with_open_child(trackers, &frames[depth]);
    frames[depth].ended_depth = depth ? frames[depth - 1].ended_depth : 0;
  }
  int64_t end = frames[depth].end;
  if (depth + 1 < track->stack.count) {
    vv_stats_count_at_time(&trackers->trace->stats, VV_STAT_misplaced_end_event, end,
                           vv_vec_last(&track->stack)->slice);
  }
  for (size_t inner = depth + 1; inner < track->stack.count; inner++) {
    slices->dur[frames[inner].slice] = VV_MAX(end - frames[inner].ts, 0);
  }
  track->stack.count = depth;
}

// JSON's times and durations are rounded one by one, which can make two slices overlap by 1 ns.
// Returns whether the frame is now over.
static bool undo_rounding(vv_slices *slices, const vv_stack_frame *frame, int64_t ts,
                          int64_t *dur) {
  if (*dur == VV_UNFINISHED || ts + *dur <= frame->end) return false;
  if (ts + *dur == frame->end + 1) --*dur;
  if (ts + *dur == frame->end || ts + 1 != frame->end) return false;
  slices->dur[frame->slice]--;
  return true;
}

// Drops the frames that are over by `ts`. False if a slice of `dur` would outlast one that is not.
// `dur` is NULL for an end.
VV_NOINLINE static bool drop_finished(vv_trackers *trackers, vv_tracked_track *track, int64_t ts,
                                      int64_t *dur) {
  while (track->stack.count && vv_vec_last(&track->stack)->ended_depth) {
    size_t depth = vv_vec_last(&track->stack)->ended_depth - 1;
    const vv_stack_frame *frame = &track->stack.items[depth];
    if (depth + 1 < track->stack.count) {
      bool shows_parent =
          ts == frame->end && dur && *dur && frame[1].ts == frame->ts && frame->ts < ts;
      if (ts <= frame->end && !shows_parent) return true;
      close_over_open_slices(trackers, track, depth);
    } else if (frame->end < ts || (frame->end == ts && (!dur || *dur || frame->ts != ts)) ||
               (dur && undo_rounding(&trackers->trace->slices, frame, ts, dur))) {
      track->stack.count--;
    } else {
      // Instants at one time nest, as they do in Perfetto.
      return !dur || *dur == VV_UNFINISHED || ts + *dur <= frame->end;
    }
  }
  return true;
}

VV_INLINE bool make_way(vv_trackers *trackers, vv_tracked_track *track, int64_t ts, int64_t *dur) {
  return !track->stack.count || !vv_vec_last(&track->stack)->ended_depth ||
         drop_finished(trackers, track, ts, dur);
}

VV_INLINE uint32_t add_slice(vv_trackers *trackers, uint32_t track_id, int64_t ts, int64_t dur,
                             vv_slice_label label) {
  vv_tracked_track *track = tracked_track(trackers, track_id);
  if (!make_way(trackers, track, ts, &dur)) return VV_NONE;

  vv_slices *slices = &trackers->trace->slices;
  if (VV_UNLIKELY(slices->count == slices->capacity)) vv_slices_reserve(slices, 256);
  uint32_t slice = slices->count++;
  uint32_t depth = (uint32_t)track->stack.count;
  const vv_stack_frame *parent = depth ? vv_vec_last(&track->stack) : NULL;
  slices->ts[slice] = ts;
  slices->dur[slice] = dur;
  slices->name[slice] = label.name;
  slices->track[slice] = track_id;
  slices->depth[slice] = depth;
  slices->parent[slice] = parent ? parent->slice : VV_NONE;
  // Columns that stay zero are never touched, and take no memory.
  if (label.category) slices->category[slice] = label.category;
  if (label.args) slices->args[slice] = label.args;
  if (slices->clocks) slices->clocks[slice] = VV_NO_CLOCKS;

  bool is_open = dur == VV_UNFINISHED;
  trackers->latest_slice_ts = VV_MAX(trackers->latest_slice_ts, is_open ? ts : ts + dur);
  uint32_t inherited = parent ? parent->ended_depth : 0;
  vv_vec_push(&track->stack, (vv_stack_frame){ts, is_open ? VV_NO_TIME : ts + dur, slice,
                                              is_open ? inherited : depth + 1});
  if (VV_UNLIKELY(track->waiting_flows)) vv_flows_arrive(trackers, track, slice);
  return slice;
}

uint32_t vv_slice_begin(vv_trackers *trackers, uint32_t track, int64_t ts, vv_slice_label label) {
  return add_slice(trackers, track, ts, VV_UNFINISHED, label);
}

uint32_t vv_slice_complete(vv_trackers *trackers, uint32_t track, int64_t ts, int64_t dur,
                           vv_slice_label label) {
  return add_slice(trackers, track, ts, dur, label);
}

uint32_t vv_slice_instant(vv_trackers *trackers, uint32_t track, int64_t ts, vv_slice_label label) {
  return vv_slice_complete(trackers, track, ts, 0, label);
}

VV_INLINE vv_stack_frame *find_open(const vv_slices *slices, const vv_tracked_track *track,
                                    vv_string name, vv_string category) {
  for (size_t out = 1; out <= VV_MIN(track->stack.count, MAX_SEARCH); out++) {
    vv_stack_frame *frame = &track->stack.items[track->stack.count - out];
    if (frame->end != VV_NO_TIME) continue;
    if (category && slices->category[frame->slice] != category) continue;
    if (!name || !slices->name[frame->slice] || slices->name[frame->slice] == name) return frame;
  }
  return NULL;
}

// A frame that ends with others above it stays on the stack until they are gone.
static void keep_ended(vv_tracked_track *track, vv_stack_frame *frame, int64_t ts) {
  uint32_t ended_depth = (uint32_t)(frame - track->stack.items) + 1;
  frame->end = ts;
  for (; frame <= vv_vec_last(&track->stack); frame++) {
    frame->ended_depth = VV_MAX(frame->ended_depth, ended_depth);
  }
}

uint32_t vv_slice_end(vv_trackers *trackers, uint32_t track_id, int64_t ts, vv_slice_label label) {
  vv_slices *slices = &trackers->trace->slices;
  vv_tracked_track *track = track_id == VV_NONE ? NULL : tracked_track(trackers, track_id);
  vv_stack_frame *frame = NULL;
  if (track) {
    make_way(trackers, track, ts, NULL);
    frame = find_open(slices, track, label.name, label.category);
  }
  if (VV_UNLIKELY(!frame)) {
    vv_count_at(trackers, VV_STAT_slice_unmatched_end, ts);
    return VV_NONE;
  }
  uint32_t slice = frame->slice;
  slices->dur[slice] = ts - frame->ts;
  trackers->latest_slice_ts = VV_MAX(trackers->latest_slice_ts, ts);
  if (label.args) vv_slice_add_args(trackers, slice, label.args);
  const vv_origins *origins = trackers->importer->origins;
  if (VV_UNLIKELY(origins)) origins_of(trackers, slice)->end = (uint32_t)origins->list.count - 1;
  if (VV_LIKELY(frame == vv_vec_last(&track->stack))) {
    track->stack.count--;
  } else {
    keep_ended(track, frame, ts);
  }
  return slice;
}

uint32_t vv_slice_open(vv_trackers *trackers, uint32_t track, vv_string name, vv_string category) {
  const vv_stack_frame *frame =
      find_open(&trackers->trace->slices, tracked_track(trackers, track), name, category);
  return frame ? frame->slice : VV_NONE;
}

uint32_t vv_slice_innermost(vv_trackers *trackers, uint32_t track) {
  const vv_tracked_track *tracked = tracked_track(trackers, track);
  return tracked->stack.count ? vv_vec_last(&tracked->stack)->slice : VV_NONE;
}

static void set_elapsed(int64_t *elapsed, int64_t start, int64_t end) {
  if (start != VV_NO_TIME && end != VV_NO_TIME)
    *elapsed = (int64_t)((uint64_t)end - (uint64_t)start);
}

void vv_slice_add_clocks(vv_trackers *trackers, uint32_t slice, vv_thread_clocks clocks,
                         bool at_end) {
  vv_slices *slices = &trackers->trace->slices;
  if (slice == VV_NONE) return;
  if (!slices->clocks) {
    slices->clocks = vv_pages_alloc(slices->capacity, sizeof *slices->clocks);
    for (uint32_t row = 0; row < slices->count; row++) slices->clocks[row] = VV_NO_CLOCKS;
  }
  vv_thread_clocks *row = &slices->clocks[slice];
  if (at_end) {
    set_elapsed(&row->dur, row->ts, clocks.ts);
    set_elapsed(&row->instruction_delta, row->instruction_count, clocks.instruction_count);
  } else {
    *row = clocks;
  }
}

uint32_t vv_async_begin(vv_trackers *trackers, uint32_t group, uint64_t cookie, int64_t ts,
                        vv_slice_label label) {
  return vv_slice_begin(trackers, vv_lane_acquire(trackers, group, cookie), ts, label);
}

uint32_t vv_async_instant(vv_trackers *trackers, uint32_t group, uint64_t cookie, int64_t ts,
                          vv_slice_label label) {
  uint32_t slice = vv_slice_instant(trackers, vv_lane_acquire(trackers, group, cookie), ts, label);
  vv_lane_release(trackers, group, cookie);
  return slice;
}

uint32_t vv_async_end(vv_trackers *trackers, uint32_t group, uint64_t cookie, int64_t ts,
                      vv_slice_label label) {
  uint32_t slice = vv_slice_end(trackers, vv_lane_held(trackers, group, cookie), ts, label);
  vv_lane_release(trackers, group, cookie);
  return slice;
}
