#include "import/proto/scan.h"

#include "import/pipeline.h"
#include "wire/fields/track_event.h"

VV_INLINE bool scan_event(vv_decoder *decoder, vv_scanned_packet *packet, unsigned *flags) {
  vv_text name = {0};
  vv_proto_reader reader = vv_proto_read(packet->event);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    bool is_first_category = !packet->category_iid && !packet->category;
    switch (field.number) {
      case VV_EVENT_TYPE:
        packet->event_type = (uint8_t)VV_MIN(field.value, UINT8_MAX);
        break;
      case VV_EVENT_NAME_IID:
        packet->name_iid = field.value;
        break;
      case VV_EVENT_NAME:
        name = field.bytes;
        break;
      case VV_EVENT_CATEGORY_IIDS:
        if (!is_first_category || !field.value) *flags |= VV_SCAN_EVENT_HAS_MORE;
        packet->category_iid = field.value;
        break;
      case VV_EVENT_CATEGORIES:
        if (!is_first_category) *flags |= VV_SCAN_EVENT_HAS_MORE;
        packet->category = vv_decoder_string(decoder, field.bytes);
        break;
      case VV_EVENT_TRACK_UUID:
        packet->track_uuid = field.value;
        *flags |= VV_SCAN_EVENT_HAS_TRACK;
        break;
      case VV_EVENT_COUNTER_VALUE:
        packet->counter_value = (double)(int64_t)field.value;
        *flags |= VV_SCAN_EVENT_HAS_VALUE;
        break;
      case VV_EVENT_DOUBLE_COUNTER_VALUE:
        packet->counter_value = vv_proto_double(field.value);
        *flags |= VV_SCAN_EVENT_HAS_VALUE;
        break;
      default:
        *flags |= VV_SCAN_EVENT_HAS_MORE;
    }
  }
  if (name.data) {
    vv_proto_scratch *scratch = decoder->scratch;
    vv_queue_string(decoder, &scratch->names, name,
                    (size_t)((char *)&packet->name - (char *)scratch->packets.items));
  }
  return !reader.malformed;
}

static void scan_packets(vv_decoder *decoder, vv_text packets, bool were_compressed);

void vv_stop_unpacking(vv_source *unpacking[2]) {
  vv_source_free(unpacking[1]);
  vv_source_free(unpacking[0]);
  unpacking[0] = unpacking[1] = NULL;
}

bool vv_unpack_packets(vv_source *unpacking[2], const vv_proto_field *field, vv_buffer *out) {
  unpacking[0] = vv_source_of_memory(field->bytes);
  vv_source *source = unpacking[1] =
      (field->number == VV_PACKET_COMPRESSED_PACKETS ? vv_source_inflate_zlib
                                                     : vv_source_unzstd)(unpacking[0]);
  for (out->count = 0; !source->ended && out->count <= VV_MAX_PIECE;) {
    vv_vec_reserve(out, VV_SOURCE_BLOCK + VV_PIECE_PADDING);
    out->count += vv_source_read(source, out->items + out->count, VV_SOURCE_BLOCK);
  }
  bool is_intact = source->ended && source->state == VV_SOURCE_INTACT;
  vv_stop_unpacking(unpacking);
  return is_intact;
}

// The buffer stays where it is until the next piece.
VV_NOINLINE static void scan_compressed(vv_decoder *decoder, const vv_proto_field *field) {
  vv_proto_scratch *scratch = decoder->scratch;
  vv_importer *importer = decoder->importer;
  if (*decoder->refusal.message) return;
  size_t index = scratch->unpacked_count++;
  vv_buffer *buffer = vv_vec_ensure(&scratch->unpacked, index);
  bool is_intact = vv_unpack_packets(scratch->unpacking, field, buffer);
  importer->unpacked_size += buffer->count;
  if (!vv_source_may_expand_to(importer->input, importer->unpacked_size, &decoder->refusal)) return;
  if (is_intact) return scan_packets(decoder, vv_buffer_text(buffer), true);
  vv_decoder_reject(decoder, VV_STAT_packets_malformed, field->bytes.data);
}

VV_NOINLINE static bool scan_bundle(vv_decoder *decoder, vv_text message,
                                    vv_scanned_packet *packet) {
  vv_proto_scratch *scratch = decoder->scratch;
  vv_bundle bundle = {.start = decoder->events.count, .latest_ts = VV_NO_TIME};
  bool is_usable = vv_decode_bundle(decoder, message, &bundle);
  vv_decoder_intern_queued(decoder);
  if (!is_usable) {
    decoder->events.count = bundle.start;
    vv_decoder_reject(decoder, VV_STAT_ftrace_bundle_tokenizer_errors, message.data);
    return false;
  }
  bundle.end = decoder->events.count;
  packet->bundle = (uint32_t)scratch->bundles.count;
  vv_vec_push(&scratch->bundles, bundle);
  return true;
}

VV_NOINLINE static void scan_interned_data(vv_decoder *decoder, vv_text message,
                                           vv_scanned_packet *packet) {
  vv_definitions *definitions = &((vv_proto_scratch *)decoder->scratch)->definitions;
  if (!packet->definition_count) packet->first_definition = (uint32_t)definitions->list.count;
  vv_definitions_add(definitions, decoder, message);
  packet->definition_count = (uint32_t)definitions->list.count - packet->first_definition;
}

VV_INLINE void scan_packet(vv_decoder *decoder, vv_text bytes, bool was_compressed) {
  vv_proto_scratch *scratch = decoder->scratch;
  vv_vec_reserve(&scratch->packets, 1);
  vv_scanned_packet *packet = &scratch->packets.items[scratch->packets.count];
  // In two halves, as GCC clears a struct of this size with a slow `rep stos`.
  memset(packet, 0, offsetof(vv_scanned_packet, event));
  memset(&packet->event, 0, sizeof *packet - offsetof(vv_scanned_packet, event));
  packet->bytes = bytes;
  unsigned flags = 0;
  vv_proto_reader reader = vv_proto_read(bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    switch (field.number) {
      case VV_PACKET_TIMESTAMP:
        packet->timestamp = field.value;
        flags |= VV_SCAN_HAS_TIMESTAMP;
        break;
      case VV_PACKET_SEQUENCE_ID:
        packet->sequence_id = (uint32_t)field.value;
        flags |= VV_SCAN_HAS_SEQUENCE;
        break;
      case VV_PACKET_SEQUENCE_FLAGS:
        if (field.value & VV_SEQUENCE_STATE_CLEARED) flags |= VV_SCAN_CLEARS_STATE;
        if (field.value & VV_SEQUENCE_NEEDS_STATE) flags |= VV_SCAN_NEEDS_STATE;
        break;
      case VV_PACKET_TRACK_EVENT:
        packet->event = field.bytes;
        flags |= VV_SCAN_HAS_EVENT;
        break;
      case VV_PACKET_TIMESTAMP_CLOCK_ID:
        packet->clock_id = (uint32_t)field.value;
        break;
      case VV_PACKET_INCREMENTAL_STATE_CLEARED:
        if (field.value) flags |= VV_SCAN_CLEARS_STATE;
        break;
      case VV_PACKET_PREVIOUS_PACKET_DROPPED:
        if (field.value) flags |= VV_SCAN_FOLLOWS_LOSS;
        break;
      case VV_PACKET_INTERNED_DATA:
        scan_interned_data(decoder, field.bytes, packet);
        break;
      case VV_PACKET_DEFAULTS:
        flags |= VV_SCAN_HAS_DEFAULTS;
        break;
      case VV_PACKET_FTRACE_EVENTS:
        if (scan_bundle(decoder, field.bytes, packet)) flags |= VV_SCAN_HAS_BUNDLE;
        break;
      case VV_PACKET_COMPRESSED_PACKETS:
      case VV_PACKET_ZSTD_COMPRESSED_PACKETS:
        if (was_compressed || decoder->importer->origins) {
          vv_decoder_reject(decoder, VV_STAT_packets_malformed, bytes.data);
        } else {
          scan_compressed(decoder, &(vv_proto_field){.number = field.number, .bytes = field.bytes});
        }
        return;
      case VV_PACKET_TRUSTED_UID:
      case VV_PACKET_TRUSTED_PID:
      case VV_PACKET_FIRST_PACKET_ON_SEQUENCE:
      case VV_PACKET_MACHINE_ID:
        break;
      default:
        flags |= VV_SCAN_HAS_PAYLOAD;
    }
  }
  if (VV_UNLIKELY(reader.malformed ||
                  (flags & VV_SCAN_HAS_EVENT && !scan_event(decoder, packet, &flags)))) {
    vv_decoder_reject(decoder, VV_STAT_packets_malformed, bytes.data);
    if (reader.malformed) return;
    // Its time still moves an incremental clock, and its definitions still hold.
    flags &= ~(unsigned)VV_SCAN_HAS_EVENT;
  }
  packet->flags = (uint16_t)flags;
  scratch->packets.count++;
}

static void scan_packets(vv_decoder *decoder, vv_text packets, bool were_compressed) {
  vv_proto_reader reader = vv_proto_read(packets);
  for (vv_text packet; vv_next_packet(&reader, &packet);)
    scan_packet(decoder, packet, were_compressed);
  if (reader.at != reader.end) vv_decoder_reject(decoder, VV_STAT_packets_malformed, packets.data);
}

static void count_gap(vv_decoder *decoder, const vv_gap *gap) {
  vv_stat stat = gap->is_cut_off ? VV_STAT_trace_truncated : VV_STAT_trace_damaged_bytes;
  vv_decoder_reject(decoder, stat, decoder->piece.data + gap->start);
  if (!gap->is_cut_off) decoder->stats.totals[stat] += (int64_t)(gap->end - gap->start) - 1;
}

void vv_scan_piece(vv_decoder *decoder) {
  vv_proto_scratch *scratch = decoder->scratch;
  scratch->packets.count = scratch->bundles.count = 0;
  scratch->unpacked_count = scratch->definitions.list.count = 0;
  size_t at = 0;
  VV_EACH (gap, &scratch->gaps) {
    scan_packets(decoder, (vv_text){decoder->piece.data + at, gap->start - at}, false);
    count_gap(decoder, gap);
    at = gap->end;
  }
  scan_packets(decoder, vv_text_skip(decoder->piece, at), false);
  vv_intern_queue(decoder, &scratch->names, scratch->packets.items);
  vv_definitions_finish(&scratch->definitions, decoder);

  // They wait aside until their packets' turn, to keep the order of the file.
  vv_buffer kernel_events = decoder->events;
  decoder->events = scratch->kernel_events;
  decoder->events.count = 0;
  scratch->kernel_events = kernel_events;
}

void vv_proto_scratch_free(void *scratch) {
  vv_proto_scratch *self = scratch;
  vv_vec_free(&self->gaps);
  vv_vec_free(&self->packets);
  vv_vec_free(&self->names);
  vv_definitions_free(&self->definitions);
  vv_vec_free(&self->bundles);
  vv_vec_free(&self->kernel_events);
  vv_vec_free(&self->comms);
  VV_EACH (buffer, &self->unpacked) vv_vec_free(buffer);
  vv_vec_free(&self->unpacked);
  vv_stop_unpacking(self->unpacking);
}
