// A bundle's events with all their fields, for ftrace_event; see import/raw_events.h.
#include "import/arg_builder.h"
#include "import/kernel_events.h"
#include "import/proto/reader.h"
#include "wire/fields/descriptor.h"
#include "wire/fields/ftrace.h"

enum { MAX_DESCRIBED_FIELDS = 256 };

static const struct {
  uint32_t kind;
  const char *name, *fields;
} MESSAGES[] = {
#define MESSAGE(kind, name, fields) {kind, name, fields},
#include "wire/fields/ftrace_messages.def"
#undef MESSAGE
};

static vv_raw_layout *add_layout(vv_raw_collection *raw, uint32_t kind, vv_string name) {
  vv_map_put(&raw->layout_indexes, kind, (uint32_t)raw->layouts.count);
  vv_vec_push(&raw->layouts, (vv_raw_layout){name, (uint32_t)raw->fields.count, 0});
  return vv_vec_last(&raw->layouts);
}

static void learn_messages(vv_decoder *decoder) {
  vv_raw_collection *raw = decoder->importer->raw;
  for (size_t i = 0; i < VV_LENGTH(MESSAGES); i++) {
    vv_raw_layout *layout =
        add_layout(raw, MESSAGES[i].kind, vv_decoder_literal(decoder, MESSAGES[i].name));
    for (vv_text rest = vv_text_of(MESSAGES[i].fields); rest.size; layout->field_count++) {
      vv_text key = vv_text_split(&rest, ' ');
      vv_raw_type type = vv_text_consume(&key, "~")   ? VV_RAW_SIGNED
                         : vv_text_consume(&key, "&") ? VV_RAW_FUNCTION
                                                      : VV_RAW_UNSIGNED;
      vv_vec_push(&raw->fields,
                  (vv_raw_field){vv_text_is(key, "-") ? 0 : vv_decoder_string(decoder, key), type});
    }
  }
}

// The recorder describes the events that it has no message for.
static void learn_described(vv_decoder *decoder, vv_text description) {
  vv_raw_collection *raw = decoder->importer->raw;
  uint32_t kind = (uint32_t)vv_proto_find(description, VV_DESCRIBED_EVENT_FIELD_ID).value;
  vv_text message = vv_proto_find(description, VV_DESCRIBED_EVENT_DESCRIPTOR).bytes;
  vv_string name = vv_decoder_string(decoder, vv_proto_find(message, VV_PROTO_MESSAGE_NAME).bytes);
  uint32_t known = vv_map_get(&raw->layout_indexes, kind);
  if (kind < VV_FTRACE_FIRST_DESCRIBED || !name) return;
  if (known != VV_NONE && raw->layouts.items[known].name == name) return;
  vv_raw_layout *layout = add_layout(raw, kind, name);
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    vv_proto_field in[VV_PROTO_FIELD_TYPE + 1];
    if (field.number != VV_PROTO_MESSAGE_FIELDS || !vv_proto_unpack(field.bytes, in, VV_LENGTH(in)))
      continue;
    uint64_t number = in[VV_PROTO_FIELD_NUMBER].value, type = in[VV_PROTO_FIELD_TYPE].value;
    if (!number || number > MAX_DESCRIBED_FIELDS) continue;
    layout->field_count = VV_MAX(layout->field_count, (uint32_t)number);
    *vv_vec_ensure(&raw->fields, layout->first_field + number - 1) = (vv_raw_field){
        vv_decoder_string(decoder, in[VV_PROTO_FIELD_NAME].bytes),
        type == VV_PROTO_UINT32 || type == VV_PROTO_UINT64 ? VV_RAW_UNSIGNED : VV_RAW_SIGNED};
  }
}

static const vv_raw_layout *layout_of(const vv_raw_collection *raw, uint32_t kind) {
  uint32_t index = vv_map_get(&raw->layout_indexes, kind);
  return index == VV_NONE ? NULL : &raw->layouts.items[index];
}

static void add_field(vv_packet *packet, const vv_raw_layout *layout, const vv_proto_field *field) {
  vv_decoder *decoder = packet->decoder;
  if (!decoder->importer->raw->wants_args || field->number - 1 >= layout->field_count) return;
  vv_raw_field kind = decoder->importer->raw->fields.items[layout->first_field + field->number - 1];
  if (!kind.key) return;
  vv_string text = field->type == VV_WIRE_BYTES ? vv_decoder_intern(decoder, field->bytes)
                   : kind.type == VV_RAW_FUNCTION
                       ? vv_interned(packet->sequence, VV_TABLE_KERNEL_SYMBOLS, field->value)
                       : 0;
  vv_arg_type type = text                             ? VV_ARG_STRING
                     : field->type == VV_WIRE_FIXED64 ? VV_ARG_REAL
                     : kind.type == VV_RAW_SIGNED     ? VV_ARG_INT
                                                      : VV_ARG_UINT;
  vv_vec_push(&decoder->args.list, vv_arg_of(kind.key, type, text ? text : (int64_t)field->value));
}

// An event that spells out its own name and those of its fields.
static void emit_generic(vv_decoder *decoder, vv_event origin, vv_text payload) {
  vv_string name = 0;
  vv_proto_reader reader = vv_proto_read(payload);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_GENERIC_EVENT_NAME) name = vv_decoder_string(decoder, field.bytes);
    vv_proto_field in[VV_GENERIC_FIELD_UINT + 1];
    if (field.number != VV_GENERIC_FIELD || !vv_proto_unpack(field.bytes, in, VV_LENGTH(in)))
      continue;
    vv_string key = vv_decoder_string(decoder, in[VV_GENERIC_FIELD_NAME].bytes);
    vv_string text = vv_decoder_string(decoder, in[VV_GENERIC_FIELD_TEXT].bytes);
    uint64_t number = in[VV_GENERIC_FIELD_INT].value | in[VV_GENERIC_FIELD_UINT].value;
    if (!key || !(text || in[VV_GENERIC_FIELD_INT].number || in[VV_GENERIC_FIELD_UINT].number))
      continue;
    vv_vec_push(&decoder->args.list, text ? vv_arg_of(key, VV_ARG_STRING, text)
                                          : vv_arg_of(key, VV_ARG_INT, (int64_t)number));
  }
  vv_emit_unabridged(decoder, origin, name);
}

static void emit_event(vv_packet *packet, vv_text message, uint16_t cpu) {
  vv_event origin = {.cpu = cpu};
  vv_proto_field payload = {0};
  if (!vv_split_ftrace_event(message, &origin, &payload)) return;
  if (payload.number == VV_FTRACE_GENERIC) {
    return emit_generic(packet->decoder, origin, payload.bytes);
  }
  const vv_raw_layout *layout = layout_of(packet->decoder->importer->raw, payload.number);
  if (!layout) return;
  vv_proto_reader reader = vv_proto_read(payload.bytes);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    add_field(packet, layout, &field);
    if (payload.number == VV_FTRACE_SCHED_SWITCH && field.number == VV_SWITCH_PREV_PID) {
      origin.subject = (uint32_t)field.value;
    }
  }
  vv_emit_unabridged(packet->decoder, origin, layout->name);
}

// Compact switches need what came before them on their CPU, and are left to the replay.
static void emit_compact_wakings(vv_packet *packet, vv_text message, uint16_t cpu) {
  static const uint8_t COLUMNS[][2] = {{VV_COMPACT_WAKING_PID, VV_WAKING_PID},
                                       {VV_COMPACT_WAKING_PRIO, VV_WAKING_PRIO},
                                       {VV_COMPACT_WAKING_TARGET_CPU, VV_WAKING_TARGET_CPU}};
  vv_decoder *decoder = packet->decoder;
  const vv_proto_scratch *scratch = decoder->scratch;
  const vv_raw_collection *raw = decoder->importer->raw;
  const vv_raw_layout *layout = layout_of(raw, VV_FTRACE_SCHED_WAKING);
  vv_string comm_key = raw->fields.items[layout->first_field + VV_WAKING_COMM - 1].key;
  vv_compact_columns in = {0};
  vv_open_compact_sched(decoder, message, in);
  for (uint64_t ts = 0, value; vv_proto_varint(&in[VV_COMPACT_WAKING_TIMESTAMP], &value);) {
    ts += value;
    if (vv_proto_varint(&in[VV_COMPACT_WAKING_COMM_INDEX], &value) &&
        value < scratch->comms.count) {
      vv_vec_push(&decoder->args.list,
                  vv_arg_of(comm_key, VV_ARG_STRING, scratch->comms.items[value]));
    }
    for (size_t i = 0; i < VV_LENGTH(COLUMNS); i++) {
      vv_proto_field field = {.number = COLUMNS[i][1]};
      if (vv_proto_varint(&in[COLUMNS[i][0]], &field.value)) add_field(packet, layout, &field);
    }
    uint64_t flags = 0;
    vv_proto_varint(&in[VV_COMPACT_WAKING_COMMON_FLAGS], &flags);
    vv_event origin = {(int64_t)ts, (uint32_t)flags, cpu, .detail = VV_BY_RUNNING_THREAD};
    vv_emit_unabridged(decoder, origin, layout->name);
  }
}

void vv_read_raw_bundle(vv_packet *packet, uint16_t cpu) {
  if (!packet->decoder->importer->raw->layouts.count) learn_messages(packet->decoder);
  vv_text bundle = vv_proto_find(packet->scanned->bytes, VV_PACKET_FTRACE_EVENTS).bytes;
  vv_proto_reader reader = vv_proto_read(bundle);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_BUNDLE_GENERIC_EVENT_DESCRIPTORS) {
      learn_described(packet->decoder, field.bytes);
    }
  }
  reader = vv_proto_read(bundle);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == VV_BUNDLE_EVENT) emit_event(packet, field.bytes, cpu);
    if (field.number == VV_BUNDLE_COMPACT_SCHED) emit_compact_wakings(packet, field.bytes, cpu);
  }
}
