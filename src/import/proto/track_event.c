#include "import/proto/track_event.h"

#include <inttypes.h>

#include "import/arg_builder.h"
#include "wire/fields/track_event.h"

enum { INTEGERS, REALS };
enum { CONTINUING, TERMINATING };

static void list_counters(vv_packet *packet, vv_proto_field field, vv_counter_list *list) {
  for (uint64_t uuid; vv_proto_next_value(&field, VV_WIRE_VARINT, &uuid);) {
    vv_vec_push(list, vv_packet_descriptor(packet, uuid));
  }
}

void vv_read_defaults(vv_packet *packet, vv_text message) {
  vv_sequence *sequence = packet->sequence;
  vv_proto_field in[VV_PACKET_DEFAULTS_TIMESTAMP_CLOCK_ID + 1];
  vv_proto_unpack(message, in, VV_LENGTH(in));
  uint32_t clock_id = (uint32_t)in[VV_PACKET_DEFAULTS_TIMESTAMP_CLOCK_ID].value;
  sequence->default_clock =
      clock_id ? vv_clock_index(&packet->reader->clocks, clock_id, sequence->id) : VV_NONE;
  sequence->default_track = VV_NONE;
  sequence->default_counters[INTEGERS].count = sequence->default_counters[REALS].count = 0;

  vv_proto_reader reader = vv_proto_read(in[VV_PACKET_DEFAULTS_TRACK_EVENT].bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_EVENT_DEFAULTS_TRACK_UUID && field.value) {
      sequence->default_track = vv_packet_descriptor(packet, field.value);
    } else if (field.number == VV_EVENT_DEFAULTS_EXTRA_COUNTER_TRACK_UUIDS) {
      list_counters(packet, field, &sequence->default_counters[INTEGERS]);
    } else if (field.number == VV_EVENT_DEFAULTS_EXTRA_DOUBLE_COUNTER_TRACK_UUIDS) {
      list_counters(packet, field, &sequence->default_counters[REALS]);
    }
  }
}

// Returns the value as it will stand in the table.
VV_INLINE double emit_counter(vv_packet *packet, uint32_t track, double value) {
  const vv_descriptor *descriptor = &packet->decoder->importer->descriptors.list.items[track];
  if (descriptor->is_counter) value *= (double)descriptor->unit_multiplier;
  if (descriptor->is_incremental) value = vv_sequence_accumulate(packet->sequence, track, value);
  VV_EMIT(packet->decoder, vv_track_counter,
          vv_packet_event(packet, VV_KIND_COUNTER, track, !descriptor->is_counter), value);
  return value;
}

static bool reject(vv_packet *packet, vv_stat stat) {
  vv_decoder_reject(packet->decoder, stat, packet->scanned->bytes.data);
  packet->decoder->args.list.count = 0;
  return false;
}

VV_INLINE vv_string interned(vv_packet *packet, vv_intern_kind kind, uint64_t iid) {
  vv_string string = vv_interned(packet->sequence, kind, iid);
  if (VV_UNLIKELY(!string))
    vv_decoder_count(packet->decoder, VV_STAT_interned_data_tokenizer_errors);
  return string;
}

// Returns whether it emitted a slice.
VV_INLINE bool emit_typed_event(vv_packet *packet, vv_track_event event, vv_thread_clocks *clocks) {
  const vv_scanned_packet *scanned = packet->scanned;
  vv_decoder *decoder = packet->decoder;
  unsigned type = scanned->event_type;
  if (type == VV_EVENT_TYPE_COUNTER) {
    if (!(scanned->flags & VV_SCAN_EVENT_HAS_VALUE))
      return reject(packet, VV_STAT_track_event_counter_missing_value);
    if (event.track == VV_NONE)
      return reject(packet, VV_STAT_track_event_counter_invalid_track_uuid);
    emit_counter(packet, event.track, scanned->counter_value);
    decoder->args.list.count = 0;
    return false;
  }
  if (VV_UNLIKELY(!type || type > VV_EVENT_TYPE_COUNTER))
    return reject(packet, VV_STAT_track_event_parser_errors);
  if (VV_UNLIKELY(event.track == VV_NONE)) {
    if (packet->sequence->has_thread && !(scanned->flags & VV_SCAN_EVENT_HAS_TRACK)) {
      return vv_emit_legacy_event(packet, event, (vv_text){0}, clocks);
    }
    event.track = vv_packet_descriptor(packet, 0);
  }
  vv_arg_set args = vv_arg_finish(decoder);
  if (type == VV_EVENT_TYPE_SLICE_END && !(event.name | event.category | args)) {
    *(vv_event *)vv_decoder_append(decoder, sizeof(vv_event)) =
        vv_packet_event(packet, VV_KIND_BARE_END, event.track, 0);
    return true;
  }
  vv_event_kind kind = type == VV_EVENT_TYPE_SLICE_BEGIN ? VV_KIND_BEGIN
                       : type == VV_EVENT_TYPE_INSTANT   ? VV_KIND_INSTANT
                                                         : VV_KIND_END;
  VV_EMIT(decoder, vv_track_slice, vv_packet_event(packet, kind, event.track, 0), event.name,
          event.category, args);
  return true;
}

// What the scan left, other than arguments and the lists in the reader's working space.
typedef struct {
  vv_text legacy;
  int64_t own_ts;  // in the monotonic clock, or VV_NO_TIME
  vv_thread_clocks clocks;
  unsigned category_fields;
  bool uses_references, has_custom_fields;
} extras;

static int64_t add_to_reference(extras *more, uint64_t *reference, uint64_t delta) {
  more->uses_references = true;
  return (int64_t)(*reference += delta);
}

static void list_flows(vv_packet *packet, vv_proto_field field, vv_wire_type type, unsigned list) {
  for (uint64_t id; vv_proto_next_value(&field, type, &id);)
    vv_vec_push(&packet->reader->flows[list], id);
}

static void list_values(vv_packet *packet, vv_proto_field field, unsigned list) {
  for (uint64_t bits;
       vv_proto_next_value(&field, list == REALS ? VV_WIRE_FIXED64 : VV_WIRE_VARINT, &bits);) {
    vv_vec_push(&packet->reader->counter_values[list],
                list == REALS ? vv_proto_double(bits) : (double)(int64_t)bits);
  }
}

VV_NOINLINE static void read_rare_field(vv_packet *packet, vv_proto_field field, extras *more) {
  vv_sequence *sequence = packet->sequence;
  switch (field.number) {
    case VV_EVENT_FLOW_IDS:
      list_flows(packet, field, VV_WIRE_FIXED64, CONTINUING);
      break;
    case VV_EVENT_FLOW_IDS_OLD:
      list_flows(packet, field, VV_WIRE_VARINT, CONTINUING);
      break;
    case VV_EVENT_TERMINATING_FLOW_IDS:
      list_flows(packet, field, VV_WIRE_FIXED64, TERMINATING);
      break;
    case VV_EVENT_TERMINATING_FLOW_IDS_OLD:
      list_flows(packet, field, VV_WIRE_VARINT, TERMINATING);
      break;
    case VV_EVENT_EXTRA_COUNTER_TRACK_UUIDS:
      list_counters(packet, field, &packet->reader->counters[INTEGERS]);
      break;
    case VV_EVENT_EXTRA_DOUBLE_COUNTER_TRACK_UUIDS:
      list_counters(packet, field, &packet->reader->counters[REALS]);
      break;
    case VV_EVENT_EXTRA_COUNTER_VALUES:
      list_values(packet, field, INTEGERS);
      break;
    case VV_EVENT_EXTRA_DOUBLE_COUNTER_VALUES:
      list_values(packet, field, REALS);
      break;
    case VV_EVENT_LEGACY_EVENT:
      more->legacy = field.bytes;
      break;
    case VV_EVENT_TIMESTAMP_DELTA_US:
      more->own_ts = add_to_reference(more, &sequence->reference_ns, field.value * 1000);
      break;
    case VV_EVENT_TIMESTAMP_ABSOLUTE_US:
      if (field.value) more->own_ts = (int64_t)(field.value * 1000);
      break;
    case VV_EVENT_THREAD_TIME_DELTA_US:
      more->clocks.ts = add_to_reference(more, &sequence->reference_thread_ns, field.value * 1000);
      break;
    case VV_EVENT_THREAD_TIME_ABSOLUTE_US:
      more->clocks.ts = (int64_t)(field.value * 1000);
      break;
    case VV_EVENT_INSTRUCTION_COUNT_DELTA:
      more->clocks.instruction_count =
          add_to_reference(more, &sequence->reference_instructions, field.value);
      break;
    case VV_EVENT_INSTRUCTION_COUNT_ABSOLUTE:
      more->clocks.instruction_count = (int64_t)field.value;
      break;
    default:
      (field.number >= VV_EVENT_FIRST_CUSTOM ? vv_collect_custom_field : vv_read_typed_field)(
          packet, &field);
      more->has_custom_fields |= field.number >= VV_EVENT_FIRST_CUSTOM;
  }
}

static void read_extras(vv_packet *packet, extras *more) {
  for (size_t list = 0; list < 2; list++) {
    packet->reader->flows[list].count = packet->reader->counters[list].count =
        packet->reader->counter_values[list].count = 0;
  }
  vv_proto_reader reader = vv_proto_read(packet->scanned->event);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    switch (field.number) {
      case VV_EVENT_ANNOTATIONS:
        vv_read_annotation(packet, field.bytes);
        break;
      case VV_EVENT_CATEGORY_IIDS:
      case VV_EVENT_CATEGORIES:
        // A packed field may hold any number.
        more->category_fields += field.number == VV_EVENT_CATEGORY_IIDS && field.bytes.data ? 2 : 1;
        break;
      case VV_EVENT_TYPE:
      case VV_EVENT_NAME_IID:
      case VV_EVENT_NAME:
      case VV_EVENT_TRACK_UUID:
      case VV_EVENT_COUNTER_VALUE:
      case VV_EVENT_DOUBLE_COUNTER_VALUE:
        break;
      default:
        read_rare_field(packet, field, more);
    }
  }
}

static void append_category(vv_buffer *joined, vv_text category) {
  if (joined->count && category.data) vv_vec_push(joined, ',');
  vv_buffer_append(joined, category);
}

static vv_string join_categories(vv_packet *packet) {
  vv_decoder *decoder = packet->decoder;
  decoder->text.count = 0;
  vv_proto_reader reader = vv_proto_read(packet->scanned->event);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_EVENT_CATEGORIES) append_category(&decoder->text, field.bytes);
    if (field.number != VV_EVENT_CATEGORY_IIDS) continue;
    for (uint64_t iid; vv_proto_next_value(&field, VV_WIRE_VARINT, &iid);) {
      append_category(&decoder->text,
                      vv_decoder_text(decoder, interned(packet, VV_TABLE_CATEGORIES, iid)));
    }
  }
  return decoder->text.count ? vv_decoder_string(decoder, vv_buffer_text(&decoder->text)) : 0;
}

static int64_t as_reading(double value) {
  return value > -0x1p63 && value < 0x1p63 ? (int64_t)value : VV_NO_TIME;
}

// Counters that are the thread's own clocks also time the slice.
static void emit_extra_counters(vv_packet *packet, unsigned list, vv_thread_clocks *clocks) {
  vv_proto_reader_state *reader = packet->reader;
  const vv_counter_list *tracks = reader->counters[list].count
                                      ? &reader->counters[list]
                                      : &packet->sequence->default_counters[list];
  for (size_t i = 0; i < reader->counter_values[list].count; i++) {
    if (i == tracks->count) {
      vv_decoder_count(packet->decoder, VV_STAT_track_event_counter_invalid_track_uuid);
      return;
    }
    double value = emit_counter(packet, tracks->items[i], reader->counter_values[list].items[i]);
    unsigned type =
        packet->decoder->importer->descriptors.list.items[tracks->items[i]].counter_type;
    if (type == VV_COUNTER_TYPE_THREAD_TIME) clocks->ts = as_reading(value);
    if (type == VV_COUNTER_TYPE_INSTRUCTION_COUNT) clocks->instruction_count = as_reading(value);
  }
}

// Old writers time an event in a field of its own, by the monotonic clock.
static void use_own_time(vv_packet *packet, int64_t ts) {
  vv_clocks *clocks = &packet->reader->clocks;
  vv_clock_convert(clocks, vv_clock_index(clocks, VV_CLOCK_MONOTONIC, 0), &ts);
  packet->ts = ts;
  packet->unconverted_clock = VV_NONE;
  vv_note_time(packet, ts);
}

VV_NOINLINE static void read_event_with_extras(vv_packet *packet, vv_track_event event) {
  extras more = {.own_ts = VV_NO_TIME, .clocks = VV_NO_CLOCKS};
  read_extras(packet, &more);
  uint32_t late_args = more.has_custom_fields ? vv_take_custom_fields(packet) : VV_NONE;
  if (more.uses_references && !packet->sequence->has_references) {
    reject(packet, VV_STAT_track_event_skipped_timestamp_delta_without_valid_state);
    return;
  }
  if (more.own_ts != VV_NO_TIME) {
    use_own_time(packet, more.own_ts);
  } else if (!(packet->scanned->flags & VV_SCAN_HAS_TIMESTAMP)) {
    reject(packet, VV_STAT_track_event_missing_timestamp);
    return;
  }
  if (more.category_fields > 1) event.category = join_categories(packet);

  bool has_own_clocks = more.clocks.ts != VV_NO_TIME || more.clocks.instruction_count != VV_NO_TIME;
  emit_extra_counters(packet, INTEGERS, &more.clocks);
  emit_extra_counters(packet, REALS, &more.clocks);
  bool has_slice = more.legacy.data ? vv_emit_legacy_event(packet, event, more.legacy, &more.clocks)
                                    : emit_typed_event(packet, event, &more.clocks);
  if (!has_slice) return;
  if (late_args != VV_NONE)
    VV_EMIT(packet->decoder, vv_event, packet->ts, late_args, 0, VV_KIND_SLICE_LATE_ARGS, 0);
  if (more.clocks.ts != VV_NO_TIME || more.clocks.instruction_count != VV_NO_TIME) {
    VV_EMIT(packet->decoder, vv_slice_clocks,
            vv_packet_event(packet, VV_KIND_SLICE_CLOCKS, 0, has_own_clocks), more.clocks);
  }
  for (unsigned list = CONTINUING; list <= TERMINATING; list++) {
    VV_EACH (id, &packet->reader->flows[list]) {
      VV_EMIT(packet->decoder, vv_slice_flow, vv_packet_event(packet, VV_KIND_SLICE_FLOW, 0, list),
              *id);
    }
  }
}

void vv_read_track_event(vv_packet *packet) {
  const vv_scanned_packet *scanned = packet->scanned;
  if (VV_UNLIKELY(!(scanned->flags & VV_SCAN_HAS_SEQUENCE))) {
    reject(packet, VV_STAT_track_event_missing_sequence_id);
    return;
  }
  vv_track_event event = {.name = scanned->name,
                          .category = scanned->category,
                          .track = packet->sequence->default_track};
  if (scanned->name_iid) event.name = interned(packet, VV_TABLE_EVENT_NAMES, scanned->name_iid);
  if (scanned->category_iid) {
    event.category = interned(packet, VV_TABLE_CATEGORIES, scanned->category_iid);
    if (!event.category)
      event.category =
          vv_decoder_format(packet->decoder, "unknown(%" PRIu64 ")", scanned->category_iid);
  }
  if (scanned->flags & VV_SCAN_EVENT_HAS_TRACK) {
    event.track = scanned->track_uuid ? vv_packet_descriptor(packet, scanned->track_uuid) : VV_NONE;
  }
  if ((scanned->flags & (VV_SCAN_EVENT_HAS_MORE | VV_SCAN_HAS_TIMESTAMP)) ==
      VV_SCAN_HAS_TIMESTAMP) {
    emit_typed_event(packet, event, &VV_NO_CLOCKS);
  } else {
    read_event_with_extras(packet, event);
  }
}
