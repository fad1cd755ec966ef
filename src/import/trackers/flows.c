#include "import/trackers/flows.h"

#include "import/trackers/slices.h"

void vv_flow_link(vv_trackers *trackers, uint32_t slice_out, uint32_t slice_in) {
  vv_vec_push(&trackers->trace->flows, (vv_flow){.slice_out = slice_out, .slice_in = slice_in});
}

// A flow can be attached at a slice's end, so the slice met later may have begun first.
static void link_in_order(vv_trackers *trackers, uint64_t id, uint32_t earlier, uint32_t later,
                          vv_arg_set args) {
  const int64_t *ts = trackers->trace->slices.ts;
  bool is_reversed = ts[earlier] > ts[later];
  vv_vec_push(&trackers->trace->flows, (vv_flow){.slice_out = is_reversed ? later : earlier,
                                                 .slice_in = is_reversed ? earlier : later,
                                                 .trace_id = (int64_t)id,
                                                 .has_trace_id = true,
                                                 .args = args});
}

void vv_flow_pass(vv_trackers *trackers, uint64_t id, uint32_t slice, bool terminates) {
  vv_map *last_slices = &trackers->flows.last_slices;
  uint32_t last = vv_map_take(last_slices, id);
  if (last != VV_NONE) link_in_order(trackers, id, last, slice, 0);
  if (!terminates) vv_map_put(last_slices, id, slice);
}

// `last` is where the flow has got to, or VV_NONE.
static void advance(vv_trackers *trackers, uint32_t *last, uint64_t id, uint32_t slice,
                    uint32_t flags, vv_arg_set args) {
  int64_t *totals = trackers->trace->stats.totals;
  bool goes_in = flags & VV_CHROME_FLOW_IN, goes_out = flags & VV_CHROME_FLOW_OUT;
  if (goes_in != (*last != VV_NONE)) {
    totals[!goes_in   ? VV_STAT_flow_duplicate_id
           : goes_out ? VV_STAT_flow_step_without_start
                      : VV_STAT_flow_end_without_start]++;
    return;
  }
  if (goes_in) {
    link_in_order(trackers, id, *last, slice, args);
    vv_vec_last(&trackers->trace->flows)->needs_start = true;
  }
  if (goes_out) *last = slice;
}

void vv_flow_bind(vv_trackers *trackers, uint64_t id, uint32_t slice, uint32_t flags) {
  advance(trackers, vv_map_at(&trackers->flows.last_slices, id), id, slice, flags, 0);
}

static vv_arg_set named_args(vv_trackers *trackers, const vv_key *key) {
  vv_arg args[] = {vv_arg_of(VV_WORD(trackers, name), VV_ARG_STRING, (int64_t)key->b),
                   vv_arg_of(VV_WORD(trackers, cat), VV_ARG_STRING, (int64_t)key->c)};
  return vv_args_intern(&trackers->trace->args, args, VV_LENGTH(args));
}

void vv_flow_replay_named(vv_trackers *trackers, const vv_full_chrome_event *event,
                          uint32_t track) {
  vv_flow_tracker *self = &trackers->flows;
  vv_key key = {event->id, event->chrome.name, event->chrome.category};
  uint32_t flow = vv_keyset_add(&self->named_keys, key);
  if (flow == self->named_last_slices.count) vv_vec_push(&self->named_last_slices, VV_NONE);

  char phase = (char)event->chrome.event.detail;
  if (phase == 'f' && !(event->chrome.flags & VV_CHROME_BIND_ENCLOSING)) {
    uint32_t *waiting = &trackers->tracks.tracks.items[track].waiting_flows;
    *waiting = vv_chain_push(&self->waiting, *waiting, flow);
    return;
  }
  // An id is often an address, and comes round again.
  if (phase == 's') self->named_last_slices.items[flow] = VV_NONE;
  uint32_t slice = vv_slice_innermost(trackers, track);
  if (slice == VV_NONE) {
    vv_count_at(trackers, VV_STAT_flow_no_enclosing_slice, event->chrome.event.ts);
    return;
  }
  uint32_t flags = (phase != 's' ? VV_CHROME_FLOW_IN : 0) | (phase != 'f' ? VV_CHROME_FLOW_OUT : 0);
  advance(trackers, &self->named_last_slices.items[flow], key.a, slice, flags,
          named_args(trackers, &key));
}

void vv_flows_arrive(vv_trackers *trackers, vv_tracked_track *track, uint32_t slice) {
  vv_flow_tracker *self = &trackers->flows;
  for (uint32_t link = track->waiting_flows; link; link = self->waiting.items[link].next) {
    uint32_t flow = self->waiting.items[link].value;
    const vv_key *key = &self->named_keys.keys.items[flow];
    advance(trackers, &self->named_last_slices.items[flow], key->a, slice, VV_CHROME_FLOW_IN,
            named_args(trackers, key));
  }
  track->waiting_flows = 0;
}

void vv_flows_free(vv_flow_tracker *tracker) {
  vv_map_free(&tracker->last_slices);
  vv_keyset_free(&tracker->named_keys);
  vv_vec_free(&tracker->named_last_slices);
  vv_vec_free(&tracker->waiting);
}
