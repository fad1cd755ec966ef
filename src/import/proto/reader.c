// Reads Perfetto's protobuf: takes each scanned packet through its sequence's state and its clock.
#include "import/proto/reader.h"

#include "import/pipeline.h"

// In packets. Most that follow are of the same sequence.
enum { LOOKAHEAD = 16 };

static vv_sequence *sequence_of(vv_proto_reader_state *reader, uint32_t id) {
  uint32_t *index = vv_map_at(&reader->sequence_indexes, id);
  if (*index == VV_NONE) {
    vv_vec_reserve(&reader->sequences, 1);
    vv_sequence *sequence = vv_alloc(1, sizeof *sequence);
    *sequence = (vv_sequence){
        .id = id, .default_clock = VV_NONE, .default_track = VV_NONE, .last_ts = VV_NO_TIME};
    *index = (uint32_t)reader->sequences.count;
    vv_vec_push(&reader->sequences, sequence);
  }
  return reader->sequences.items[*index];
}

void vv_end_gap(vv_decoder *decoder, vv_sequence *sequence, int64_t ts) {
  vv_stats_place(&decoder->stats, (vv_incident){VV_STAT_traced_buf_sequence_packet_loss, VV_NONE,
                                                sequence->last_ts, -1, ts});
  sequence->is_in_gap = false;
}

static void defer_events(vv_packet *packet, size_t mark, uint32_t clock) {
  vv_proto_reader_state *reader = packet->reader;
  vv_buffer *events = &packet->decoder->events;
  vv_buffer_append(&reader->deferred_events, vv_text_skip(vv_buffer_text(events), mark));
  events->count = mark;
  vv_vec_push(&reader->deferrals,
              (vv_deferral){clock, !reader->clocks.clocks.items[clock].is_described,
                            reader->deferred_events.count});
}

void vv_convert_events(vv_packet *packet, size_t mark, uint32_t clock) {
  vv_buffer *events = &packet->decoder->events;
  for (size_t at = mark; at < events->count;) {
    vv_event *event = (vv_event *)(events->items + at);
    // Either all of them convert, or none does.
    if (!vv_clock_convert(&packet->reader->clocks, clock, &event->ts)) {
      defer_events(packet, mark, clock);
      return;
    }
    at += vv_event_size(event);
  }
}

static void emit_deferred(vv_proto_reader_state *reader, vv_decoder *decoder) {
  size_t at = 0;
  VV_EACH (deferral, &reader->deferrals) {
    const vv_clock *clock = &reader->clocks.clocks.items[deferral->clock];
    for (size_t size; at < deferral->end; at += size) {
      vv_event *event = (vv_event *)(reader->deferred_events.items + at);
      size = vv_event_size(event);
      bool has_lost_base = deferral->is_raw && clock->is_incremental;
      if (deferral->is_raw)
        event->ts = vv_clock_read(&reader->clocks, deferral->clock, (uint64_t)event->ts);
      if (!has_lost_base && vv_clock_convert_late(&reader->clocks, deferral->clock, &event->ts)) {
        memcpy(vv_decoder_append(decoder, size), event, size);
      } else {
        vv_decoder_count(decoder, VV_STAT_clock_sync_failure);
      }
    }
  }
}

// For the clock_snapshot table. A snapshot that does not read the trace's clock has no time there.
static void keep_snapshot(vv_trace *trace, const vv_clocks *clocks,
                          const vv_clock_reading *readings, size_t count) {
  vv_key own = {clocks->trace_clock_id ?: VV_CLOCK_BOOTTIME, 0, 0};
  uint32_t trace_clock = vv_keyset_find(&clocks->keys, own);
  size_t at = 0;
  while (at < count && readings[at].clock != trace_clock) at++;
  for (size_t i = 0; at < count && i < count; i++) {
    vv_vec_push(&trace->clock_samples,
                (vv_clock_sample){clocks->clocks.items[trace_clock].last_ns,
                                  clocks->clocks.items[readings[i].clock].last_ns,
                                  (uint32_t)clocks->keys.keys.items[readings[i].clock].a,
                                  clocks->snapshot_count - 1});
  }
}

static void read_clock_snapshot(vv_packet *packet, vv_text message) {
  vv_clocks *clocks = &packet->reader->clocks;
  vv_clock_reading readings[VV_MAX_READINGS];
  size_t count = 0;
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_CLOCK_SNAPSHOT_PRIMARY_TRACE_CLOCK)
      vv_clocks_choose(clocks, (uint32_t)field.value);
    if (field.number != VV_CLOCK_SNAPSHOT_CLOCKS || count == VV_MAX_READINGS) continue;
    vv_proto_field in[VV_CLOCK_READING_UNIT_MULTIPLIER_NS + 1];
    reader.malformed |= !vv_proto_unpack(field.bytes, in, VV_LENGTH(in));
    int64_t unit_ns = (int64_t)in[VV_CLOCK_READING_UNIT_MULTIPLIER_NS].value;
    readings[count++] = (vv_clock_reading){
        vv_clock_index(clocks, (uint32_t)in[VV_CLOCK_READING_ID].value, packet->sequence->id),
        in[VV_CLOCK_READING_TIMESTAMP].value, unit_ns ? unit_ns : 1,
        in[VV_CLOCK_READING_IS_INCREMENTAL].value};
  }
  if (reader.malformed || !vv_clocks_add_snapshot(clocks, readings, count)) {
    vv_decoder_reject(packet->decoder, VV_STAT_invalid_clock_snapshots, message.data);
  } else {
    keep_snapshot(packet->decoder->importer->trace, clocks, readings, count);
  }
}

// Returns whether the packet holds a snapshot, in which case its own time does not count.
VV_NOINLINE static bool update_state(vv_packet *packet) {
  unsigned flags = packet->scanned->flags;
  vv_sequence *sequence = packet->sequence;
  // A recorder also says that packets were lost before the first of every sequence.
  if (flags & VV_SCAN_FOLLOWS_LOSS && sequence->has_packets) {
    sequence->gaps++;
    sequence->is_in_gap = true;
  }
  if (flags & VV_SCAN_CLEARS_STATE) {
    vv_sequence_clear(sequence);
  } else if (flags & VV_SCAN_FOLLOWS_LOSS) {
    sequence->is_valid = sequence->has_references = false;
  }
  bool has_snapshot = false;
  vv_proto_reader reader = vv_proto_read(packet->scanned->bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_PACKET_DEFAULTS) vv_read_defaults(packet, field.bytes);
    if (field.number == VV_PACKET_CLOCK_SNAPSHOT) {
      read_clock_snapshot(packet, field.bytes);
      has_snapshot = true;
    }
  }
  return has_snapshot;
}

VV_INLINE void apply_definitions(vv_packet *packet) {
  const vv_proto_scratch *scratch = packet->decoder->scratch;
  for (uint32_t i = 0; i < packet->scanned->definition_count; i++) {
    const vv_definition *each =
        &scratch->definitions.list.items[packet->scanned->first_definition + i];
    vv_sequence_define(packet->sequence, each->kind, each->iid, each->value);
  }
}

VV_INLINE void find_time(vv_packet *packet) {
  vv_proto_reader_state *reader = packet->reader;
  const vv_scanned_packet *scanned = packet->scanned;
  packet->unconverted_clock = VV_NONE;
  if (VV_UNLIKELY(!(scanned->flags & VV_SCAN_HAS_TIMESTAMP))) {
    packet->ts = reader->latest_ts;
    return;
  }
  uint32_t clock = scanned->clock_id
                       ? vv_clock_index(&reader->clocks, scanned->clock_id, packet->sequence->id)
                       : packet->sequence->default_clock;
  packet->ts = (int64_t)scanned->timestamp;
  if (clock != VV_NONE) {
    packet->ts = vv_clock_read(&reader->clocks, clock, scanned->timestamp);
    if (VV_UNLIKELY(!vv_clock_convert(&reader->clocks, clock, &packet->ts))) {
      packet->unconverted_clock = clock;
      return;
    }
  }
  vv_note_time(packet, packet->ts);
}

VV_NOINLINE static void read_payloads(vv_packet *packet) {
  vv_proto_reader reader = vv_proto_read(packet->scanned->bytes);
  bool is_known = false;
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    switch (field.number) {
      case VV_PACKET_TRACK_DESCRIPTOR:
        vv_read_track_descriptor(packet, field.bytes);
        break;
      case VV_PACKET_THREAD_DESCRIPTOR:
      case VV_PACKET_PROCESS_DESCRIPTOR:
        vv_read_lone_descriptor(packet, field.bytes, field.number == VV_PACKET_THREAD_DESCRIPTOR);
        break;
      case VV_PACKET_PROCESS_TREE:
        vv_read_process_tree(packet, field.bytes);
        break;
      case VV_PACKET_PROCESS_STATS:
        vv_read_process_stats(packet, field.bytes);
        break;
      case VV_PACKET_SYS_STATS:
        vv_read_system_stats(packet, field.bytes);
        break;
      case VV_PACKET_CPU_INFO:
        vv_read_cpu_info(packet, field.bytes);
        break;
      case VV_PACKET_BATTERY:
        vv_read_battery(packet, field.bytes);
        break;
      case VV_PACKET_POWER_RAILS:
        vv_read_power_rails(packet, field.bytes);
        break;
      case VV_PACKET_AFLAGS:
        vv_read_feature_flags(packet, field.bytes);
        break;
      case VV_PACKET_GAME_INTERVENTIONS:
        vv_read_game_interventions(packet, field.bytes);
        break;
      case VV_PACKET_ANDROID_LOG:
        vv_read_android_log(packet, field.bytes);
        break;
      case VV_PACKET_FTRACE_STATS:
        vv_read_ftrace_stats(packet, field.bytes);
        break;
      case VV_PACKET_FRAME_TIMELINE_EVENT:
        vv_read_frame_timeline(packet, field.bytes);
        break;
      case VV_PACKET_EXTENSION_DESCRIPTOR:
        vv_read_extension_descriptor(packet, field.bytes);
        break;
      default:
        if (field.number >= VV_PACKET_FIRST_CUSTOM) {
          vv_read_custom_packet(packet, &field);
        } else if (!vv_read_service_packet(packet, &field)) {
          continue;
        }
    }
    is_known = true;
  }
  if (is_known) return;
  vv_decoder_count(packet->decoder, VV_STAT_packets_unsupported);
  if (packet->unconverted_clock == VV_NONE && packet->ts >= 0 && packet->ts <= VV_MAX_TIME) {
    VV_EMIT(packet->decoder, vv_event, packet->ts, 0, 0, VV_KIND_UNREAD_PACKET, 0);
  }
}

VV_NOINLINE static void read_with_origins(vv_packet *packet) {
  vv_decoder *decoder = packet->decoder;
  vv_text bytes = packet->scanned->bytes;
  if (packet->scanned->flags & VV_SCAN_HAS_EVENT) {
    size_t mark = decoder->events.count;
    vv_emit_origin(decoder, vv_packet_event(packet, VV_KIND_EVENT_ORIGIN, 0, 0), bytes.data,
                   VV_PACKET_TRACK_EVENT);
    vv_read_track_event(packet);
    ((vv_event *)(decoder->events.items + mark))->ts = packet->ts;  // the event may time itself
  }
  if (!(packet->scanned->flags & VV_SCAN_HAS_PAYLOAD)) return;
  vv_emit_origin(decoder, vv_packet_event(packet, VV_KIND_PACKET_ORIGIN, 0, 0), bytes.data,
                 vv_proto_find(bytes, VV_PACKET_PROCESS_TREE).number);
  read_payloads(packet);
}

VV_INLINE void read_packet(vv_packet *packet) {
  enum {
    CHANGES_STATE =
        VV_SCAN_CLEARS_STATE | VV_SCAN_FOLLOWS_LOSS | VV_SCAN_HAS_DEFAULTS | VV_SCAN_HAS_PAYLOAD
  };
  vv_sequence *sequence = packet->sequence;
  vv_decoder *decoder = packet->decoder;
  unsigned flags = packet->scanned->flags;
  bool has_snapshot = VV_UNLIKELY(flags & CHANGES_STATE) && update_state(packet);
  apply_definitions(packet);
  sequence->has_packets = true;
  if (has_snapshot) return;
  if (flags & VV_SCAN_NEEDS_STATE) {
    if (VV_UNLIKELY(!sequence->is_valid)) {
      sequence->has_skipped = true;
      vv_decoder_reject(decoder, VV_STAT_packet_skipped_seq_needs_incremental_state_invalid,
                        packet->scanned->bytes.data);
      return;
    }
    sequence->has_read_dependent = true;
  }
  find_time(packet);
  if (flags & VV_SCAN_HAS_BUNDLE) vv_read_bundle(packet);
  size_t mark = decoder->events.count;
  if (VV_UNLIKELY(decoder->importer->origins)) {
    read_with_origins(packet);
  } else {
    if (flags & VV_SCAN_HAS_EVENT) vv_read_track_event(packet);
    if (VV_UNLIKELY(flags & VV_SCAN_HAS_PAYLOAD)) read_payloads(packet);
  }
  if (VV_UNLIKELY(packet->unconverted_clock != VV_NONE))
    defer_events(packet, mark, packet->unconverted_clock);
}

static vv_file_outcome finish(vv_proto_reader_state *reader, vv_decoder *decoder, vv_error *error) {
  vv_importer *importer = decoder->importer;
  if (!reader->packet_count) {
    if (decoder->stats.totals[VV_STAT_trace_truncated]) {
      return vv_file_failure(VV_FILE_TRUNCATED, error,
                             "the file is truncated inside its first packet, or is not a trace");
    }
    return vv_file_failure(
        VV_FILE_FOREIGN, error,
        "not a trace: the file begins like Perfetto protobuf, but has no whole packet");
  }
  emit_deferred(reader, decoder);
  vv_decode_waiting_fields(reader, decoder);
  VV_EACH (sequence, &reader->sequences) {
    if ((*sequence)->is_in_gap) vv_end_gap(decoder, *sequence, VV_MAX_TIME);
  }
  vv_decoder_set_metadata(decoder, "trace_time_clock_id", 0,
                          reader->clocks.trace_clock_id ?: VV_CLOCK_BOOTTIME);
  vv_count_sequence_losses(reader, &importer->trace->stats);
  importer->has_idle_task = true;
  if (reader->tracing_started_ts && !reader->keeps_old_kernel_events) {
    int64_t *start = &importer->kernel_start_ts;
    *start = *start == INT64_MIN ? reader->tracing_started_ts
                                 : VV_MIN(*start, reader->tracing_started_ts);
  }
  return VV_FILE_READ;
}

static vv_file_outcome resolve(void *state, vv_decoder *decoder, vv_error *error) {
  vv_proto_reader_state *reader = state;
  const vv_proto_scratch *scratch = decoder->scratch;
  vv_text given = decoder->importer->given_schema;
  if (!decoder->offset && !vv_schema_add(&reader->custom.schema, decoder, given)) {
    return vv_file_failure(
        VV_FILE_REFUSED, error,
        "the descriptors are not a FileDescriptorSet; write one with protoc --descriptor_set_out");
  }
  vv_packet packet = {.reader = reader, .decoder = decoder};
  VV_EACH (scanned, &scratch->packets) {
    packet.scanned = scanned;
    if (!packet.sequence || packet.sequence->id != scanned->sequence_id) {
      packet.sequence = sequence_of(reader, scanned->sequence_id);
    }
    if (scanned + LOOKAHEAD < scratch->packets.items + scratch->packets.count) {
      vv_prefetch_interned(packet.sequence, VV_TABLE_EVENT_NAMES, scanned[LOOKAHEAD].name_iid);
    }
    read_packet(&packet);
  }
  reader->packet_count += scratch->packets.count;
  return decoder->is_last ? finish(reader, decoder, error) : VV_FILE_READ;
}

static size_t cut(void *state, vv_decoder *decoder, vv_text bytes, bool no_more) {
  (void)state;
  return vv_cut_packets(bytes, no_more, &((vv_proto_scratch *)decoder->scratch)->gaps);
}

static void free_reader(void *state) {
  vv_proto_reader_state *reader = state;
  vv_clocks_free(&reader->clocks);
  vv_custom_fields_free(&reader->custom);
  vv_map_free(&reader->sequence_indexes);
  VV_EACH (sequence, &reader->sequences) {
    vv_sequence_free(*sequence);
    free(*sequence);
  }
  vv_vec_free(&reader->sequences);
  vv_vec_free(&reader->deferred_events);
  vv_vec_free(&reader->deferrals);
  vv_vec_free(&reader->cpus);
  vv_keyset_free(&reader->rail_keys);
  vv_vec_free(&reader->rails);
  for (size_t i = 0; i < 2; i++) {
    vv_vec_free(&reader->flows[i]);
    vv_vec_free(&reader->counters[i]);
    vv_vec_free(&reader->counter_values[i]);
  }
}

const vv_format VV_PROTO_FORMAT = {
    .name = "proto",
    .reader_size = sizeof(vv_proto_reader_state),
    .scratch_size = sizeof(vv_proto_scratch),
    .cut = cut,
    .decode = vv_scan_piece,
    .resolve = resolve,
    .free_reader = free_reader,
    .free_scratch = vv_proto_scratch_free,
};
