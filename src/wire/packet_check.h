// What a producer may put in a packet.
#pragma once

#include "wire/fields/packet.h"
#include "wire/proto_reader.h"

typedef struct {
  bool is_well_formed;
  bool valid;  // and it has no field that only the service may write
  bool is_track_event;
  uint32_t sequence_flags;
} vv_packet_summary;

VV_INLINE vv_packet_summary vv_packet_summarize(vv_text packet) {
  vv_packet_summary summary = {.valid = true};
  vv_proto_reader reader = vv_proto_read(packet);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    switch (field.number) {
      case VV_PACKET_TRACK_EVENT:
        summary.is_track_event = true;
        break;
      case VV_PACKET_SEQUENCE_FLAGS:
        summary.sequence_flags |= (uint32_t)field.value;
        break;
      case VV_PACKET_INCREMENTAL_STATE_CLEARED:
        summary.sequence_flags |= field.value ? VV_SEQUENCE_STATE_CLEARED : 0;
        break;
      case VV_PACKET_TRUSTED_UID:
      case VV_PACKET_SEQUENCE_ID:
      case VV_PACKET_TRACE_CONFIG:
      case VV_PACKET_TRACE_STATS:
      case VV_PACKET_SYNCHRONIZATION_MARKER:
      case VV_PACKET_COMPRESSED_PACKETS:
      case VV_PACKET_SERVICE_EVENT:
      case VV_PACKET_TRUSTED_PID:
      case VV_PACKET_MACHINE_ID:
      case VV_PACKET_TRACE_PROVENANCE:
      case VV_PACKET_PROTOVMS:
      case VV_PACKET_ZSTD_COMPRESSED_PACKETS:
        summary.valid = false;
    }
  }
  summary.is_well_formed = !reader.malformed;
  summary.valid &= summary.is_well_formed;
  return summary;
}
