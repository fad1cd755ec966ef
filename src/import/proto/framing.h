// Finds the packets of a protobuf trace, and finds them again after damage.
#pragma once

#include "base/vec.h"
#include "wire/fields/packet.h"
#include "wire/proto_reader.h"

enum { VV_PACKET_TAG = VV_TRACE_PACKET << 3 | VV_WIRE_BYTES };

// Reads one whole packet, or leaves the reader where it was.
VV_INLINE bool vv_next_packet(vv_proto_reader *reader, vv_text *packet) {
  if (reader->at == reader->end || *reader->at != VV_PACKET_TAG) return false;
  vv_proto_reader rest = {reader->at + 1, reader->end, false};
  vv_proto_field field = {.type = VV_WIRE_BYTES};
  if (!vv_proto_payload(&rest, &field)) return false;
  reader->at = rest.at;
  *packet = field.bytes;
  return true;
}

// Whether the first bytes of a file are packets beyond doubt.
bool vv_begins_with_packets(vv_text start);

// Bytes of a piece that are not packets.
typedef struct {
  size_t start, end;
  bool is_cut_off;  // the beginning of a packet, at the end of the file
} vv_gap;

typedef VV_VEC(vv_gap) vv_gaps;

// Cuts a piece as vv_format's `cut` does, and lists its gaps.
size_t vv_cut_packets(vv_text bytes, bool no_more, vv_gaps *gaps);
