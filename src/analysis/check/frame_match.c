// Joins the app's frames to FrameTimeline's: by vsync token where the app gives one, and otherwise
// by overlap in time, which queuing can get wrong.
#include "analysis/analyzer.h"
#include "analysis/check/result.h"
#include "analysis/frames.h"

enum { BY_TOKEN = 100 };  // a kind of key, apart from those of identities

// No frame that began longer before a phase is taken to hold it.
static const int64_t LONGEST_FRAME_NS = 1000000000;

static int64_t pid_of(const vv_trace *trace, const vv_frame *frame) {
  return frame->upid == VV_NONE ? VV_NOT_KNOWN : trace->processes.items[frame->upid].pid;
}

static const vv_arg *token_of(const vv_check_result *self, const vv_unit *unit) {
  const vv_dictionary *dictionary = self->options.dictionary;
  const char *name = dictionary->scopes.items[unit->scope].vsync_argument;
  for (uint32_t at = unit->first_event; name && at != VV_NONE; at = self->events.items[at].next) {
    const vv_arg *arg = vv_phase_argument_of(self, self->events.items[at].slice,
                                             vv_find_argument(dictionary, name));
    if (arg && (arg->type == VV_ARG_INT || arg->type == VV_ARG_UINT)) return arg;
  }
  return NULL;
}

static size_t count_until(const vv_frames *frames, int64_t ts) {
  size_t low = 0, high = frames->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (frames->items[middle].ts <= ts)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static uint32_t most_overlapping(const vv_trace *trace, const vv_frames *frames, int64_t pid,
                                 uint32_t slice) {
  int64_t start = trace->slices.ts[slice], end = start + VV_MAX(trace->slices.dur[slice], 0),
          most = -1;
  uint32_t best = VV_NONE;
  for (size_t at = count_until(frames, end); at-- > 0;) {
    const vv_frame *frame = &frames->items[at];
    if (frame->ts < start - LONGEST_FRAME_NS) break;
    int64_t overlap = VV_MIN(end, frame->ts + frame->dur) - VV_MAX(start, frame->ts);
    if (!frame->from_timeline || pid_of(trace, frame) != pid || overlap < 0 || overlap < most)
      continue;
    most = overlap;
    best = (uint32_t)at;
  }
  return best;
}

// The last phase is the one nearest to the display.
static void match(vv_check_result *self, const vv_frames *frames, vv_unit *unit) {
  uint32_t last = self->events.items[unit->last_event].slice;
  int64_t pid = vv_track_actor(self->trace, self->trace->slices.track[last]).pid;
  const vv_arg *token = token_of(self, unit);
  if (token) {
    uint32_t number =
        vv_keyset_find(&self->keys, (vv_key){BY_TOKEN, (uint64_t)pid, (uint64_t)token->integer});
    unit->frame = number == VV_NONE ? VV_NONE : self->indexes.items[number];
  } else {
    unit->frame = most_overlapping(self->trace, frames, pid, last);
  }
  if (unit->frame == VV_NONE) return;
  vv_scope_totals *totals = &self->scopes.items[unit->scope];
  unit->matches_by_token = token;
  ++*(token ? &totals->token_matches : &totals->overlap_matches);
  totals->janky += frames->items[unit->frame].is_janky;
}

void vv_match_frames(vv_check_result *self) {
  const vv_frames *frames = vv_trace_frames(self->trace);
  VV_EACH (frame, frames) {
    if (!frame->from_timeline) continue;
    uint32_t number = vv_keyset_add(
        &self->keys,
        (vv_key){BY_TOKEN, (uint64_t)pid_of(self->trace, frame), (uint64_t)frame->vsync});
    *vv_vec_ensure(&self->indexes, number) = (uint32_t)(frame - frames->items);
  }
  VV_EACH (unit, &self->units) {
    bool is_frame = self->options.dictionary->scopes.items[unit->scope].vsync_argument;
    if (frames->count && is_frame && unit->grade != VV_MISSING_IDENTITY) match(self, frames, unit);
  }
}
