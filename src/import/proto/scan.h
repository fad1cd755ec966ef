// The part of reading packets that needs no state, and so runs on all cores: finding their common
// fields, unpacking compressed ones, and decoding interned data and kernel events.
#pragma once

#include "import/proto/definitions.h"
#include "import/proto/framing.h"
#include "wire/fields/ftrace.h"

enum {
  VV_SCAN_HAS_TIMESTAMP = 1 << 0,
  VV_SCAN_HAS_SEQUENCE = 1 << 1,
  VV_SCAN_CLEARS_STATE = 1 << 2,
  VV_SCAN_NEEDS_STATE = 1 << 3,
  VV_SCAN_FOLLOWS_LOSS = 1 << 4,
  VV_SCAN_HAS_DEFAULTS = 1 << 5,
  VV_SCAN_HAS_PAYLOAD = 1 << 6,  // other than a track event or a bundle
  VV_SCAN_HAS_BUNDLE = 1 << 7,
  VV_SCAN_HAS_EVENT = 1 << 8,
  VV_SCAN_EVENT_HAS_TRACK = 1 << 9,
  VV_SCAN_EVENT_HAS_VALUE = 1 << 10,
  VV_SCAN_EVENT_HAS_MORE = 1 << 11,  // fields that the scan left
};

typedef struct {
  vv_text bytes;
  uint64_t timestamp;
  uint32_t sequence_id, clock_id;
  uint16_t flags;
  uint8_t event_type;
  uint32_t bundle;  // an index
  uint32_t first_definition, definition_count;
  vv_text event;
  uint64_t track_uuid, name_iid, category_iid;
  vv_string name, category;
  double counter_value;
} vv_scanned_packet;

typedef struct {
  size_t start, end;  // in kernel_events
  int64_t latest_ts;
  uint64_t clock_reading, boot_reading;  // taken together, if both are there
  uint64_t previous_end_ts;
  uint16_t cpu;
  uint8_t clock;
  bool has_switches, has_wakings, has_other_events;
  bool has_previous_end, follows_loss, has_symbols;
} vv_bundle;

// A decoder's scratch.
typedef struct {
  vv_gaps gaps;
  VV_VEC(vv_scanned_packet) packets;
  vv_string_queue names;  // of their events
  vv_definitions definitions;
  VV_VEC(vv_bundle) bundles;
  vv_buffer kernel_events;
  VV_VEC(vv_string) comms;
  VV_VEC(vv_buffer) unpacked;  // compressed packets; only the first unpacked_count are in use
  size_t unpacked_count;
  struct vv_source *unpacking[2];  // compressed bytes, and what decodes them
} vv_proto_scratch;

void vv_scan_piece(vv_decoder *decoder);

// Replaces `out` with the contents of a field of compressed packets. False if they are damaged or
// too large. `unpacking` holds the streams, for vv_stop_unpacking should memory run out.
bool vv_unpack_packets(struct vv_source *unpacking[2], const vv_proto_field *field, vv_buffer *out);
void vv_stop_unpacking(struct vv_source *unpacking[2]);

void vv_proto_scratch_free(void *scratch);

// Emits the bundle's events. False if it has to be skipped.
bool vv_decode_bundle(vv_decoder *decoder, vv_text message, vv_bundle *bundle);
// Emits what one of them holds, and returns its time or VV_NO_TIME.
int64_t vv_decode_ftrace_event(vv_decoder *decoder, vv_text message, vv_bundle *bundle);
// False if its kind is no counter's. `in` holds its fields by number.
bool vv_decode_kernel_counter(vv_decoder *decoder, vv_event origin, uint32_t kind,
                              const vv_proto_field *in);

// Finds an event's time, its writer and what it holds. False if it is malformed or has no time.
VV_INLINE bool vv_split_ftrace_event(vv_text message, vv_event *origin, vv_proto_field *payload) {
  origin->ts = VV_NO_TIME;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.type == VV_WIRE_BYTES) {
      payload->number = field.number;
      payload->bytes = field.bytes;
    } else if (field.number == VV_FTRACE_TIMESTAMP) {
      origin->ts = (int64_t)field.value;
    } else if (field.number == VV_FTRACE_PID) {
      origin->subject = (uint32_t)field.value;
    }
  }
  return !reader.malformed && origin->ts != VV_NO_TIME;
}

typedef vv_proto_reader vv_compact_columns[VV_COMPACT_WAKING_COMMON_FLAGS + 1];

// Finds the columns of compact scheduling, and leaves its names in the scratch's `comms`. False if
// it is malformed.
bool vv_open_compact_sched(vv_decoder *decoder, vv_text message, vv_compact_columns in);
