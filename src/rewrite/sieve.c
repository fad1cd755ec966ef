#include "rewrite/sieve.h"

#include "import/proto/framing.h"

enum { FLUSH_SIZE = 1 << 20 };

// Who wrote the packet, and flags.
VV_INLINE bool is_of_envelope(uint32_t number) {
  switch (number) {
    case VV_PACKET_SEQUENCE_ID:
    case VV_PACKET_TIMESTAMP_CLOCK_ID:
    case VV_PACKET_TRUSTED_PID:
    case VV_PACKET_TRUSTED_UID:
    case VV_PACKET_MACHINE_ID:
    case VV_PACKET_SEQUENCE_FLAGS:
    case VV_PACKET_INCREMENTAL_STATE_CLEARED:
    case VV_PACKET_PREVIOUS_PACKET_DROPPED:
    case VV_PACKET_FIRST_PACKET_ON_SEQUENCE:
      return true;
    default:
      return false;
  }
}

VV_INLINE void split_field(vv_split_packet *packet, const vv_proto_field *field) {
  switch (field->number) {
    case VV_PACKET_TIMESTAMP:
      packet->timestamp = field->value;
      packet->has_timestamp = true;
      return;
    case VV_PACKET_INTERNED_DATA:
      packet->has_interned_data = true;
      break;
    case VV_PACKET_SEQUENCE_ID:
      packet->sequence_id = (uint32_t)field->value;
      break;
    case VV_PACKET_TIMESTAMP_CLOCK_ID:
      packet->clock_id = (uint32_t)field->value;
      break;
    case VV_PACKET_TRUSTED_PID:
      packet->trusted_pid = (uint32_t)field->value;
      break;
    case VV_PACKET_SEQUENCE_FLAGS:
    case VV_PACKET_INCREMENTAL_STATE_CLEARED:
      packet->clears_state |= field->value & VV_SEQUENCE_STATE_CLEARED;
      packet->changes_state |= packet->clears_state;
      break;
    case VV_PACKET_PREVIOUS_PACKET_DROPPED:
    case VV_PACKET_FIRST_PACKET_ON_SEQUENCE:
      packet->changes_state |= field->value != 0;
      break;
    case VV_PACKET_DEFAULTS:
      packet->defaults = field->bytes;
      break;
  }
  if (!is_of_envelope(field->number)) vv_vec_push(&packet->payloads, *field);
}

bool vv_split_next_packet(vv_proto_reader *packets, vv_split_packet *packet) {
  for (const uint8_t *frame = packets->at; vv_next_packet(packets, &packet->bytes);
       frame = packets->at) {
    packet->framed = vv_text_between((const char *)frame, (const char *)packets->at);
    memset(&packet->timestamp, 0, sizeof *packet - offsetof(vv_split_packet, timestamp));
    packet->payloads.count = 0;
    vv_proto_reader reader = vv_proto_read(packet->bytes);
    for (vv_proto_field field; vv_proto_next(&reader, &field);) split_field(packet, &field);
    if (!reader.malformed) return true;
  }
  return false;
}

void vv_split_packet_free(vv_split_packet *packet) { vv_vec_free(&packet->payloads); }

// The output is well formed, so it has to say in another way that some of the input was not.
static void put_loss(vv_proto_writer *out) {
  for (int follows_loss = 0; follows_loss <= 1; follows_loss++) {
    size_t packet = vv_put_begin(out, VV_TRACE_PACKET);
    vv_put_varint(out, VV_PACKET_SEQUENCE_ID, INT32_MAX);
    vv_put_varint(out, VV_PACKET_PREVIOUS_PACKET_DROPPED, follows_loss);
    vv_put_end(out, packet);
  }
}

void vv_sieve_start(vv_sieve *sieve, const vv_original *original, const vv_rewrite_io *io) {
  sieve->io = io;
  if (original->is_damaged) put_loss(&sieve->out);
  sieve->input = vv_proto_read(original->packets);
}

bool vv_sieve_next(vv_sieve *sieve) {
  vv_split_packet *packet = &sieve->packet;
  if (!vv_split_next_packet(&sieve->input, packet)) return false;
  vv_deltas_enter(&sieve->deltas, packet->sequence_id, packet->clears_state, packet->defaults);
  VV_EACH (payload, &packet->payloads) {
    if (payload->number != VV_PACKET_TRACK_EVENT) vv_deltas_learn(&sieve->deltas, payload);
  }
  return true;
}

bool vv_sieve_pass_lone_event(vv_sieve *sieve, bool is_kept) {
  const vv_split_packet *packet = &sieve->packet;
  if (packet->payloads.count != 1 || packet->payloads.items->number != VV_PACKET_TRACK_EVENT ||
      packet->changes_state || sieve->out.size >= FLUSH_SIZE)
    return false;
  if (!vv_deltas_pass_plain(&sieve->deltas, packet->clock_id, packet->timestamp, is_kept))
    return false;
  if (is_kept) vv_put_raw(&sieve->out, packet->framed.data, packet->framed.size);
  return true;
}

void vv_sieve_begin_packet(vv_sieve *sieve) {
  sieve->packet_start = sieve->out.size;
  sieve->contents_start = vv_put_begin(&sieve->out, VV_TRACE_PACKET);
}

void vv_sieve_event(vv_sieve *sieve, vv_text event, bool is_kept) {
  vv_deltas_pass_event(&sieve->deltas, event, is_kept ? &sieve->out : NULL);
}

static void put_envelope(vv_proto_writer *out, vv_text packet) {
  vv_proto_reader reader = vv_proto_read(packet);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (is_of_envelope(field.number) && field.type == VV_WIRE_VARINT) vv_put_field(out, &field);
  }
}

bool vv_sieve_finish_packet(vv_sieve *sieve, vv_error *error) {
  vv_split_packet *packet = &sieve->packet;
  vv_proto_writer *out = &sieve->out;
  bool is_kept = out->size > sieve->contents_start || packet->changes_state;
  if (packet->has_timestamp) {
    uint64_t timestamp =
        vv_deltas_pass_time(&sieve->deltas, packet->clock_id, packet->timestamp, is_kept);
    if (is_kept) vv_put_varint(out, VV_PACKET_TIMESTAMP, timestamp);
  }
  if (!is_kept) {
    out->size = sieve->packet_start;
  } else {
    put_envelope(out, packet->bytes);
    vv_put_end(out, sieve->contents_start);
  }
  return out->size < FLUSH_SIZE || vv_sieve_flush(sieve, error);
}

bool vv_sieve_flush(vv_sieve *sieve, vv_error *error) {
  if (sieve->out.failed) vv_out_of_memory();
  vv_text packets = vv_proto_written(&sieve->out);
  sieve->out.size = 0;
  return sieve->io->write(sieve->io->context, packets, error);
}

void vv_sieve_free(vv_sieve *sieve) {
  vv_split_packet_free(&sieve->packet);
  vv_deltas_free(&sieve->deltas);
  vv_proto_free(&sieve->out);
}
