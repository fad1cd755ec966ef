#include "import/proto/framing.h"

#include "import/pipeline.h"

// Packets in a row that it takes to trust a position.
enum { CONVINCING_RUN = 3 };

// Nested messages can look like packets, but seldom have these fields with these types.
static bool looks_like_packet(vv_text packet) {
  vv_proto_reader reader = vv_proto_read(packet);
  bool has_known_field = false;
  unsigned bundles = 0;
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    bool is_number = field.number == VV_PACKET_TIMESTAMP || field.number == VV_PACKET_SEQUENCE_ID;
    bool is_message =
        field.number == VV_PACKET_FTRACE_EVENTS || field.number == VV_PACKET_PROCESS_TREE ||
        field.number == VV_PACKET_TRACK_EVENT || field.number == VV_PACKET_TRACK_DESCRIPTOR ||
        field.number == VV_PACKET_COMPRESSED_PACKETS;
    if ((is_number && field.type != VV_WIRE_VARINT) || (is_message && field.type != VV_WIRE_BYTES))
      return false;
    if (field.number == VV_PACKET_FTRACE_EVENTS && bundles++) return false;
    has_known_field |= is_number || is_message;
  }
  return has_known_field && !reader.malformed;
}

// A shorter run will do if it reaches the end exactly.
static bool begins_with_run(vv_text bytes) {
  vv_proto_reader reader = vv_proto_read(bytes);
  unsigned count = 0;
  for (vv_text packet; count < CONVINCING_RUN && vv_next_packet(&reader, &packet); count++) {
    if (!looks_like_packet(packet)) return false;
  }
  return count == CONVINCING_RUN || (count && reader.at == reader.end);
}

bool vv_begins_with_packets(vv_text start) { return begins_with_run(start); }

// Whether bytes that stop short of a whole packet could begin one. A damaged length instead makes
// the packets after it seem to be its fields.
static bool could_begin_packet(vv_text bytes) {
  if (*bytes.data != VV_PACKET_TAG) return false;
  vv_proto_reader reader = vv_proto_read(vv_text_skip(bytes, 1));
  uint64_t size;
  if (!vv_proto_varint(&reader, &size)) return bytes.size <= 5;
  if (size >= VV_MAX_PIECE - 8) return false;
  unsigned bundles = 0;
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_PACKET_FTRACE_EVENTS && bundles++) return false;
  }
  return true;
}

// The next place from which packets follow, or the end.
static size_t find_run(vv_text bytes, size_t from) {
  for (; from < bytes.size; from++) {
    if (bytes.data[from] == VV_PACKET_TAG && begins_with_run(vv_text_skip(bytes, from))) break;
  }
  return from;
}

static bool is_well_formed(vv_text message) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) continue;
  return !reader.malformed;
}

size_t vv_cut_packets(vv_text bytes, bool no_more, vv_gaps *gaps) {
  gaps->count = 0;
  for (size_t at = 0;;) {
    vv_proto_reader reader = vv_proto_read(vv_text_skip(bytes, at));
    vv_text last_packet = {0};
    size_t last_start = at;
    while (vv_next_packet(&reader, &last_packet)) {
      last_start = at;
      at = (size_t)((const char *)reader.at - bytes.data);
    }
    if (at == bytes.size) return at;
    bool is_partial = could_begin_packet(vv_text_skip(bytes, at));
    if (is_partial && !no_more) return at;

    // If the packet before is bad too, the damage was probably to its length.
    if (!is_well_formed(last_packet)) at = last_start;
    size_t resume = find_run(bytes, at + 1);
    bool is_lost = resume == bytes.size;
    // A run may be starting in the last bytes; they are seen again with those that follow.
    if (is_lost && !no_more) {
      if (at) return at;
      resume = bytes.size / 2;
    }
    vv_vec_push(gaps, (vv_gap){at, resume, is_partial && is_lost});
    if (is_lost) return resume;
    at = resume;
  }
}
