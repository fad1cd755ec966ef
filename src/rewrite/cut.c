#include "rewrite/cut.h"

#include <fnmatch.h>

#include "analysis/loss.h"
#include "base/duration.h"
#include "rewrite/cut_bundle.h"
#include "rewrite/listing.h"
#include "rewrite/sieve.h"
#include "wire/fields/ftrace.h"
#include "wire/fields/packet.h"
#include "wire/fields/system_stats.h"

enum { MAX_EVENTS_BETWEEN = 256 };

typedef struct {
  const vv_rewrite_io *io;
  const vv_cut_request *request;
  vv_cut_result *result;
  vv_original original;
  vv_bundle_cutter kernel;
  vv_sieve sieve;
  uint8_t *name_matches;    // a vv_tristate for each string
  uint8_t *flow_roles;      // for each slice
  uint32_t *last_counters;  // for each track, an origin plus one
} cutting;

static int64_t end_of(const vv_trace *trace, uint32_t slice) {
  int64_t dur = trace->slices.dur[slice];
  return dur == VV_UNFINISHED ? trace->end_ts : trace->slices.ts[slice] + dur;
}

static bool matches(cutting *self, vv_string exact, vv_string name) {
  if (exact || !name) return exact && name == exact;
  uint8_t *known = &self->name_matches[name];
  if (!*known)
    *known = fnmatch(self->request->slice, vv_trace_text(self->original.trace, name).data, 0)
                 ? VV_NO
                 : VV_YES;
  return *known == VV_YES;
}

static uint32_t choose_slice(cutting *self, vv_string exact) {
  const vv_trace *trace = self->original.trace;
  const vv_slices *slices = &trace->slices;
  uint32_t chosen = VV_NONE, nth = self->request->nth;
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    if (!matches(self, exact, slices->name[slice])) continue;
    self->result->matches++;
    if (nth ? self->result->matches == nth
            : chosen == VV_NONE || end_of(trace, slice) - slices->ts[slice] >
                                       end_of(trace, chosen) - slices->ts[chosen])
      chosen = slice;
  }
  return chosen;
}

static bool find_slice(cutting *self, vv_error *error) {
  const vv_trace *trace = self->original.trace;
  const char *name = self->request->slice;
  vv_cut_result *result = self->result;
  self->name_matches = vv_alloc(trace->strings.count, 1);
  uint32_t slice = choose_slice(self, vv_trace_find(trace, name));
  if (!result->matches) slice = choose_slice(self, 0);
  if (!result->matches)
    return vv_fail(error, "no slice is called '%s'; a glob such as 'draw*' works too", name);
  if (slice == VV_NONE)
    return vv_fail(error, "'%s' matches %u slices, not %u", name, result->matches,
                   self->request->nth);
  result->from = trace->slices.ts[slice];
  result->to = end_of(trace, slice);
  return true;
}

static bool find_range(cutting *self, vv_error *error) {
  const vv_trace *trace = self->original.trace;
  const vv_cut_request *request = self->request;
  vv_cut_result *result = self->result;
  result->trace_start = trace->start_ts;
  result->whole_from = vv_whole_from(trace);
  result->from = vv_timestamp_of(trace, request->from, trace->start_ts);
  result->to = vv_timestamp_of(trace, request->to, trace->end_ts);
  if (request->slice && !find_slice(self, error)) return false;
  if (result->from > trace->end_ts || result->to < trace->start_ts) {
    return vv_fail(error, "the range is outside the trace, which lasts %s from timestamp %lld",
                   vv_format_duration(trace->end_ts - trace->start_ts).text,
                   (long long)trace->start_ts);
  }
  if (result->from > result->to) return vv_fail(error, "the range ends before it begins");
  result->from = vv_clamp_time(result->from - vv_clamp_time(request->margin_ns));
  result->to = vv_clamp_time(result->to + vv_clamp_time(request->margin_ns));
  return true;
}

// One that only touches the range is left out, unless it or the range has no length, or it is
// what the trace ends with.
static bool overlaps(void *context, uint32_t slice) {
  const cutting *self = context;
  const vv_slices *slices = &self->original.trace->slices;
  int64_t from = self->result->from, to = self->result->to, start = slices->ts[slice];
  int64_t end = slices->dur[slice] == VV_UNFINISHED ? INT64_MAX : start + slices->dur[slice];
  return start == end || from == to || start == self->original.trace->end_ts
             ? start <= to && end >= from
             : start < to && end > from;
}

// The size of a binder call comes in its writer's next event.
static uint32_t binder_buffer_after(const vv_origins *origins, uint32_t call) {
  const vv_origin *list = origins->list.items;
  if (call == VV_NONE || list[call].payload != VV_FTRACE_BINDER_TRANSACTION) return VV_NONE;
  for (uint32_t next = call + 1; next < origins->list.count && next - call < MAX_EVENTS_BETWEEN;
       next++) {
    if (list[next].writer != list[call].writer) continue;
    return list[next].payload == VV_FTRACE_BINDER_TRANSACTION_ALLOC_BUF ? next : VV_NONE;
  }
  return VV_NONE;
}

static void mark_slice(cutting *self, uint32_t slice, bool is_kept) {
  vv_slice_origins origins = self->original.origins.slices.items[slice];
  vv_mark_origin(&self->original, self->kernel.kept, origins.begin, is_kept);
  vv_mark_origin(&self->original, self->kernel.kept, origins.end, is_kept);
  if (!is_kept) return;
  vv_mark_origin(&self->original, self->kernel.kept,
                 binder_buffer_after(&self->original.origins, origins.begin), true);
}

static void keep_slice(void *context, uint32_t slice) { mark_slice(context, slice, true); }

// Without the hops between two slices that stay, their flow would link them directly. Without the
// earlier hops of a flow that needs its start, the later ones would be lost or linked wrongly.
static void keep_hops(cutting *self) {
  enum { FOLLOWS_KEPT = 1, LEADS_TO_KEPT = 2 };
  const vv_trace *trace = self->original.trace;
  uint8_t *roles = self->flow_roles = vv_alloc(trace->slices.count, 1);
  VV_EACH (flow, &trace->flows) {
    if (roles[flow->slice_out] || overlaps(self, flow->slice_out))
      roles[flow->slice_in] = FOLLOWS_KEPT;
  }
  for (size_t i = trace->flows.count; i-- > 0;) {
    const vv_flow *flow = &trace->flows.items[i];
    if (!(roles[flow->slice_in] & LEADS_TO_KEPT) && !overlaps(self, flow->slice_in)) continue;
    if (roles[flow->slice_out] & FOLLOWS_KEPT || flow->needs_start)
      keep_slice(self, flow->slice_out);
    roles[flow->slice_out] |= LEADS_TO_KEPT;
  }
}

// A counter holds its last value from before the range.
static void mark_last_counters(cutting *self) {
  const vv_original *original = &self->original;
  const vv_counters *counters = &original->trace->counters;
  self->last_counters = vv_alloc(original->trace->tracks.count, sizeof *self->last_counters);
  for (uint32_t row = 0; row < counters->count && counters->ts[row] <= self->result->from; row++) {
    self->last_counters[counters->track[row]] = original->origins.counters.items[row] + 1;
  }
  for (size_t track = 0; track < original->trace->tracks.count; track++) {
    vv_mark_origin(original, self->kernel.kept, self->last_counters[track] - 1, true);
  }
}

// Whether all of the slice's events are inside the range. A binder call has one more, after it.
static bool is_marked_by_time(const cutting *self, uint32_t slice, vv_string binder) {
  const vv_slices *slices = &self->original.trace->slices;
  int64_t start = slices->ts[slice], dur = slices->dur[slice];
  return start > self->result->from && dur != VV_UNFINISHED && start + dur < self->result->to &&
         !(binder && slices->category[slice] == binder);
}

// Slices go last, since both of a slice's events must stay or go together. One event can end a
// slice and begin another, so those that stay are marked after those that go.
static void mark_what_stays(cutting *self) {
  const vv_original *original = &self->original;
  const vv_trace *trace = original->trace;
  self->kernel = (vv_bundle_cutter){.original = original,
                                    .kept = vv_marks_new(original),
                                    .from = self->result->from,
                                    .to = self->result->to};
  VV_EACH (origin, &original->origins.list) {
    if (origin->ts > self->result->to) break;
    bool is_listing = origin->writer == VV_NONE && origin->payload == VV_PACKET_PROCESS_TREE;
    if (origin->ts < self->result->from && !is_listing) continue;
    vv_mark_origin(original, self->kernel.kept, (uint32_t)(origin - original->origins.list.items),
                   true);
  }
  mark_last_counters(self);
  vv_string binder = vv_trace_find(trace, "binder");
  for (int keeping = 0; keeping <= 1; keeping++) {
    for (uint32_t slice = 0;
         slice < trace->slices.count && trace->slices.ts[slice] <= self->result->to; slice++) {
      if (is_marked_by_time(self, slice, binder)) continue;
      if (overlaps(self, slice) == keeping) mark_slice(self, slice, keeping);
    }
  }
  keep_hops(self);
  vv_find_binder_peers(trace, overlaps, keep_slice, self);
  vv_find_runs_at_edges(&self->kernel);
}

static bool describes_whole_trace(uint32_t payload) {
  switch (payload) {
    case VV_PACKET_CHROME_EVENTS:
    case VV_PACKET_CHROME_METADATA:
    case VV_PACKET_CLOCK_SNAPSHOT:
    case VV_PACKET_DEFAULTS:
    case VV_PACKET_EXTENSION_DESCRIPTOR:
    case VV_PACKET_FTRACE_STATS:
    case VV_PACKET_INTERNED_DATA:
    case VV_PACKET_PACKAGES_LIST:
    case VV_PACKET_PROCESS_DESCRIPTOR:
    case VV_PACKET_SERVICE_EVENT:
    case VV_PACKET_SYSTEM_INFO:
    case VV_PACKET_THREAD_DESCRIPTOR:
    case VV_PACKET_TRACE_CONFIG:
    case VV_PACKET_TRACE_STATS:
    case VV_PACKET_TRACK_DESCRIPTOR:
    case VV_PACKET_TRANSLATION_TABLE:
      return true;
    default:
      return false;
  }
}

static void cut_log(cutting *self, vv_text message) {
  vv_proto_writer *out = &self->sieve.out;
  size_t start = out->size, begun = vv_put_begin(out, VV_PACKET_ANDROID_LOG);
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (vv_is_marked(&self->original, self->kernel.kept, field.bytes)) vv_put_field(out, &field);
  }
  if (out->size == begun)
    out->size = start;
  else
    vv_put_end(out, begun);
}

// The samples in later packets need them.
static void keep_rail_descriptors(vv_proto_writer *out, vv_text rails) {
  if (!vv_proto_find(rails, VV_POWER_RAILS_DESCRIPTORS).number) return;
  size_t begun = vv_put_begin(out, VV_PACKET_POWER_RAILS);
  vv_proto_reader reader = vv_proto_read(rails);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number != VV_POWER_RAILS_ENERGY) vv_put_field(out, &field);
  }
  vv_put_end(out, begun);
}

static void cut_payload(cutting *self, const vv_proto_field *payload) {
  vv_sieve *sieve = &self->sieve;
  bool is_marked = vv_is_marked(&self->original, self->kernel.kept, sieve->packet.bytes);
  bool is_timeless = !sieve->packet.has_timestamp && payload->number != VV_PACKET_PROCESS_TREE;
  if (payload->number == VV_PACKET_TRACK_EVENT) {
    vv_sieve_event(sieve, payload->bytes, is_marked);
  } else if (payload->number == VV_PACKET_FTRACE_EVENTS) {
    vv_cut_bundle(&self->kernel, sieve->packet.bytes, payload->bytes, &sieve->out);
  } else if (payload->number == VV_PACKET_ANDROID_LOG) {
    cut_log(self, payload->bytes);
  } else if (is_marked || is_timeless || describes_whole_trace(payload->number)) {
    vv_put_field(&sieve->out, payload);
  } else if (payload->number == VV_PACKET_POWER_RAILS) {
    keep_rail_descriptors(&sieve->out, payload->bytes);
  }
}

static bool run(void *context, vv_error *error) {
  cutting *self = context;
  vv_sieve *sieve = &self->sieve;
  if (!vv_original_load(&self->original, self->io, error) || !find_range(self, error)) return false;
  mark_what_stays(self);
  for (vv_sieve_start(sieve, &self->original, self->io); vv_sieve_next(sieve);) {
    if (vv_sieve_pass_lone_event(
            sieve, vv_is_marked(&self->original, self->kernel.kept, sieve->packet.bytes)))
      continue;
    vv_sieve_begin_packet(sieve);
    VV_EACH (payload, &sieve->packet.payloads) cut_payload(self, payload);
    if (!vv_sieve_finish_packet(sieve, error)) return false;
  }
  vv_listing listing = {self->result->from, self->result->to, NULL, true};
  if (self->kernel.has_bundle) vv_put_listing(self->original.trace, &listing, &sieve->out);
  return vv_sieve_flush(sieve, error);
}

bool vv_cut(const vv_rewrite_io *io, const vv_cut_request *request, vv_cut_result *result,
            vv_error *error) {
  *result = (vv_cut_result){0};
  cutting self = {.io = io, .request = request, .result = result};
  bool succeeded = vv_guard(run, &self, error);
  vv_original_free(&self.original);
  vv_sieve_free(&self.sieve);
  free(self.kernel.kept);
  vv_vec_free(&self.kernel.cpus);
  free(self.name_matches);
  free(self.flow_roles);
  free(self.last_counters);
  return succeeded;
}
