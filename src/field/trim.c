// One pass over the packets chooses events, and a second copies them. It relies on how the SDK
// writes: a time is on CLOCK_BOOTTIME or a step from its sequence's last, and an event that names
// no track is on its own thread's.
#include "field/trim.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "analysis/loss.h"
#include "field/files.h"
#include "rewrite/sieve.h"
#include "wire/fields/packet.h"
#include "wire/fields/track_event.h"

enum { MOST_RESIDENT = 1 << 20, SAMPLES = 256 };

typedef struct {
  int64_t ts;
  uint64_t track;
  uint32_t packet;  // its place in the file
  uint16_t type;    // a TrackEvent.type
  bool must_stay;   // as a hop of a flow between two that stay
} event;

typedef struct {
  uint64_t flow;
  int64_t ts;
  uint32_t packet;
} hop;

typedef VV_VEC(event) event_list;

typedef struct {
  int64_t time;
  bool has_steps;
  event_list open;  // its thread's slices, outermost first
} sequence;

typedef struct {
  const vv_trim_request *request;
  vv_trim_result *result;
  vv_text packets;
  size_t released;          // so many bytes at their start take no memory
  VV_VEC(bool) is_dropped;  // by packet
  vv_map sequence_places;
  VV_VEC(sequence) sequences;
  event_list on_shared_tracks, open;
  VV_VEC(hop) hops;
  vv_map crossing_flows;  // those with a hop that stays outside the limits: a place in flow_spans
  VV_VEC(vv_window) flow_spans;  // from the first hop that stays to the last
  VV_VEC(int64_t) samples;       // the times of events at even steps through the file
  vv_split_packet packet;
  vv_sieve sieve;
} trimmer;

// Pages that were read would count toward the app's memory until the system runs short.
static void release_before(trimmer *self, const char *reached) {
  if ((size_t)(reached - self->packets.data) < self->released + MOST_RESIDENT) return;
  madvise((char *)self->packets.data + self->released, MOST_RESIDENT, MADV_DONTNEED);
  self->released += MOST_RESIDENT;
}

static void widen(vv_window *window, int64_t ts) {
  *window = (vv_window){VV_MIN(window->from, ts), VV_MAX(window->to, ts)};
}

static bool is_within(vv_window window, int64_t ts) { return ts >= window.from && ts <= window.to; }

static void decide(trimmer *self, const event *subject, int64_t from, int64_t to) {
  bool is_kept =
      subject->must_stay || self->request->keeps((vv_window){from, to}, self->request->limits);
  self->is_dropped.items[subject->packet] = !is_kept;
  widen(&self->result->recorded, subject->ts);
  if (is_kept) widen(&self->result->kept, subject->ts);
}

// Takes the events of one track in order. `open` holds its begins, or its last value.
static void take_event(trimmer *self, event_list *open, event *next) {
  bool is_end = next->type == VV_EVENT_TYPE_SLICE_END,
       is_value = next->type == VV_EVENT_TYPE_COUNTER;
  int64_t from = is_end ? INT64_MIN : next->ts;
  if ((is_end || is_value) && open->count) {
    event *ended = &open->items[--open->count];
    ended->must_stay = next->must_stay |= ended->must_stay;
    from = ended->ts;
    decide(self, ended, from, next->ts);
  }
  if (is_value || next->type == VV_EVENT_TYPE_SLICE_BEGIN) {
    vv_vec_push(open, *next);
  } else {
    decide(self, next, from, next->ts);
  }
}

static void end_track(trimmer *self, event_list *open) {
  VV_EACH (endless, open) decide(self, endless, endless->ts, INT64_MAX);
  open->count = 0;
}

// Returns the packet's time.
static int64_t advance(sequence *writer, const vv_split_packet *packet) {
  VV_EACH (payload, &packet->payloads) {
    if (payload->number != VV_PACKET_CLOCK_SNAPSHOT || !packet->defaults.data) continue;
    vv_text clock = vv_proto_find(payload->bytes, VV_CLOCK_SNAPSHOT_CLOCKS).bytes;
    writer->time = (int64_t)vv_proto_find(clock, VV_CLOCK_READING_TIMESTAMP).value;
    writer->has_steps = true;
  }
  if (!writer->has_steps || packet->clock_id) return (int64_t)packet->timestamp;
  return writer->time += (int64_t)packet->timestamp;
}

static sequence *sequence_of(trimmer *self, const vv_split_packet *packet) {
  uint32_t *place = vv_map_at(&self->sequence_places, packet->sequence_id);
  if (*place == VV_NONE) *place = (uint32_t)self->sequences.count;
  return vv_vec_ensure(&self->sequences, *place);
}

static bool is_event(const vv_proto_field *payload) {
  return payload->number == VV_PACKET_TRACK_EVENT || payload->number == VV_PACKET_TRIGGER ||
         payload->number >= VV_PACKET_FIRST_CUSTOM;
}

static vv_window *span_of_flow(const trimmer *self, uint64_t flow) {
  uint32_t place = vv_map_get(&self->crossing_flows, flow);
  return place == VV_NONE ? NULL : &self->flow_spans.items[place];
}

static void note_hops(trimmer *self, event *subject, vv_text bytes) {
  vv_proto_reader reader = vv_proto_read(bytes);
  for (vv_proto_field id; vv_proto_next(&reader, &id);) {
    if (id.number != VV_EVENT_FLOW_IDS && id.number != VV_EVENT_TERMINATING_FLOW_IDS) continue;
    const vv_window *span = span_of_flow(self, id.value);
    subject->must_stay |= span && is_within(*span, subject->ts);
    vv_vec_push(&self->hops, (hop){id.value, subject->ts, subject->packet});
  }
}

// Any thread can write to a named track, so the file's order there is not that of time.
static void take_packet(trimmer *self, const vv_split_packet *packet) {
  sequence *writer = sequence_of(self, packet);
  event next = {advance(writer, packet), .packet = (uint32_t)self->is_dropped.count};
  vv_vec_push(&self->is_dropped, false);
  VV_EACH (payload, &packet->payloads) {
    if (!is_event(payload)) continue;
    size_t offset = (size_t)(packet->framed.data - self->packets.data);
    while (self->samples.count * self->packets.size <= offset * SAMPLES)
      vv_vec_push(&self->samples, next.ts);
    if (payload->number == VV_PACKET_TRACK_EVENT) {
      next.type = (uint16_t)vv_proto_find(payload->bytes, VV_EVENT_TYPE).value;
      next.track = vv_proto_find(payload->bytes, VV_EVENT_TRACK_UUID).value;
      note_hops(self, &next, payload->bytes);
    }
    if (!next.track) return take_event(self, &writer->open, &next);
    vv_vec_push(&self->on_shared_tracks, next);
    return;
  }
}

static int by_track_and_time(const void *left, const void *right) {
  const event *a = left, *b = right;
  if (a->track != b->track) return VV_COMPARE(a->track, b->track);
  return a->ts != b->ts ? VV_COMPARE(a->ts, b->ts) : VV_COMPARE(a->packet, b->packet);
}

static int by_time(const void *a, const void *b) {
  return VV_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void choose_events(trimmer *self) {
  VV_EACH (writer, &self->sequences) *writer = (sequence){.open = writer->open};
  self->is_dropped.count = self->on_shared_tracks.count = self->hops.count = 0;
  self->released = 0;
  for (vv_proto_reader reader = vv_proto_read(self->packets);
       vv_split_next_packet(&reader, &self->packet);) {
    take_packet(self, &self->packet);
    release_before(self, self->packet.framed.data);
  }
  VV_EACH (writer, &self->sequences) end_track(self, &writer->open);
  vv_vec_sort(&self->on_shared_tracks, by_track_and_time);
  VV_EACH (next, &self->on_shared_tracks) {
    if (self->open.count && self->open.items->track != next->track) end_track(self, &self->open);
    take_event(self, &self->open, next);
  }
  end_track(self, &self->open);
  vv_vec_sort(&self->samples, by_time);
  if (self->samples.count)
    self->result->whole_from = self->samples.items[self->samples.count / VV_THIN_SHARE];
}

// Without the hops between two slices that stay, their flow would link them directly.
static bool find_crossing_flows(trimmer *self) {
  const bool *is_dropped = self->is_dropped.items;
  VV_EACH (next, &self->hops) {
    if (is_dropped[next->packet] || is_within(self->request->limits, next->ts)) continue;
    vv_map_put(&self->crossing_flows, next->flow, (uint32_t)self->flow_spans.count);
    vv_vec_push(&self->flow_spans, (vv_window){next->ts, next->ts});
  }
  VV_EACH (next, &self->hops) {
    vv_window *span = span_of_flow(self, next->flow);
    if (span && !is_dropped[next->packet]) widen(span, next->ts);
  }
  return self->flow_spans.count;
}

// A kernel's version names who built it, and on which host.
static void put_system_info(vv_proto_writer *out, vv_text info) {
  size_t outer = vv_put_begin(out, VV_PACKET_SYSTEM_INFO);
  size_t inner = vv_put_begin(out, VV_SYSTEM_INFO_UTSNAME);
  vv_proto_reader names = vv_proto_read(vv_proto_find(info, VV_SYSTEM_INFO_UTSNAME).bytes);
  for (vv_proto_field name; vv_proto_next(&names, &name);) {
    if (name.number != VV_UTSNAME_VERSION) vv_put_field(out, &name);
  }
  vv_put_end(out, inner);
  vv_proto_reader fields = vv_proto_read(info);
  for (vv_proto_field field; vv_proto_next(&fields, &field);) {
    if (field.type != VV_WIRE_BYTES) vv_put_field(out, &field);
  }
  vv_put_end(out, outer);
}

static bool copy_packet(vv_sieve *sieve, bool keeps_event, vv_error *error) {
  if (vv_sieve_pass_lone_event(sieve, keeps_event)) return true;
  vv_sieve_begin_packet(sieve);
  VV_EACH (payload, &sieve->packet.payloads) {
    if (payload->number == VV_PACKET_TRACK_EVENT) {
      vv_sieve_event(sieve, payload->bytes, keeps_event);
    } else if (payload->number == VV_PACKET_SYSTEM_INFO) {
      put_system_info(&sieve->out, payload->bytes);
    } else if (is_event(payload) ? keeps_event : payload->number != VV_PACKET_TRACE_CONFIG) {
      vv_put_field(&sieve->out, payload);
    }
  }
  return vv_sieve_finish_packet(sieve, error);
}

static bool trim(void *context, vv_error *error) {
  trimmer *self = context;
  choose_events(self);
  if (find_crossing_flows(self)) choose_events(self);
  const vv_rewrite_io io = {.write = self->request->write, .context = self->request->sink};
  vv_sieve_start(&self->sieve, &(vv_original){.packets = self->packets}, &io);
  self->released = 0;
  for (const bool *is_dropped = self->is_dropped.items; vv_sieve_next(&self->sieve); is_dropped++) {
    if (!copy_packet(&self->sieve, !*is_dropped, error)) return false;
    release_before(self, self->sieve.packet.framed.data);
  }
  return vv_sieve_flush(&self->sieve, error);
}

static void release(trimmer *self) {
  munmap((char *)self->packets.data, self->packets.size);
  VV_EACH (writer, &self->sequences) vv_vec_free(&writer->open);
  vv_vec_free(&self->sequences);
  vv_map_free(&self->sequence_places);
  vv_vec_free(&self->is_dropped);
  vv_vec_free(&self->on_shared_tracks);
  vv_vec_free(&self->open);
  vv_vec_free(&self->hops);
  vv_map_free(&self->crossing_flows);
  vv_vec_free(&self->flow_spans);
  vv_vec_free(&self->samples);
  vv_split_packet_free(&self->packet);
  vv_sieve_free(&self->sieve);
}

bool vv_trim(const vv_trim_request *request, vv_trim_result *result, vv_error *error) {
  const vv_window nothing = {INT64_MAX, INT64_MIN};
  *result = (vv_trim_result){nothing, nothing, INT64_MAX};
  struct stat status;
  const char *bytes =
      fstat(request->recording, &status)
          ? MAP_FAILED
          : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, request->recording, 0);
  if (bytes == MAP_FAILED) return vv_fail_on_path("the recording", error);
  trimmer self = {request, result, .packets = {bytes, (size_t)status.st_size}};
  bool is_trimmed = vv_guard(trim, &self, error);
  release(&self);
  return is_trimmed;
}
