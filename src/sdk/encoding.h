// The bytes of an event. The hot path writes them into a chunk, and sdk/stream.c into scratch
// memory.
#pragma once

#include "sdk/thread.h"
#include "wire/fields/packet.h"
#include "wire/fields/track_event.h"

enum {
  VV_LARGEST_ARG = 32,  // apart from its text
  VV_LARGEST_EVENT_START = 16,
  VV_SHORT_DELTA_LIMIT = 1 << 21,
};

VV_INLINE bool vv_stream_knows(const vv_stream *stream, vv_name name) {
  return stream->defined[name / 64] >> name % 64 & 1;
}

VV_INLINE uint8_t *vv_store_bytes(uint8_t *at, uint64_t word, size_t size) {
  memcpy(at, &word, sizeof word);
  return at + size;
}

// Seven bits in each byte, for a value under 2^21.
VV_INLINE uint32_t vv_spread_21_bits(uint32_t value) {
  return (value & 0x7f) | (value << 1 & 0x7f00) | (value << 2 & 0x7f0000);
}

// A varint under 2^21, with no branch to mispredict. It may touch 4 bytes.
VV_INLINE uint8_t *vv_encode_short(uint8_t *at, uint32_t value) {
  uint32_t second = value >= 1 << 7, third = value >= 1 << 14;
  uint32_t bytes = vv_spread_21_bits(value) | second << 7 | third << 15;
  memcpy(at, &bytes, sizeof bytes);
  return at + 1 + second + third;
}

VV_INLINE uint8_t *vv_encode_number(uint8_t *at, uint32_t field, uint64_t value) {
  at = vv_encode_varint(at, VV_TAG(field, VV_WIRE_VARINT));
  return VV_LIKELY(value < VV_SHORT_DELTA_LIMIT) ? vv_encode_short(at, (uint32_t)value)
                                                 : vv_encode_varint(at, value);
}

VV_INLINE uint8_t *vv_encode_text(uint8_t *at, uint32_t field, vv_text text) {
  at = vv_encode_varint(vv_encode_varint(at, VV_TAG(field, VV_WIRE_BYTES)), text.size);
  memcpy(at, text.data, text.size);
  return at + text.size;
}

VV_INLINE uint64_t vv_counter_uuid(vv_name name) { return vv_process.counter_uuids | name; }

// The type, and the name or the counter's track. It may touch VV_LARGEST_EVENT_START bytes.
VV_INLINE uint8_t *vv_encode_event_start(uint8_t *at, vv_event_type type, vv_name name,
                                         const vv_name_entry *entry) {
  at = vv_encode_varint_field(at, VV_EVENT_TYPE, (uint8_t)type & 7);
  if (type == VV_SLICE_END) return at;
  if (type != VV_SAMPLE) return vv_store_bytes(at, entry->encoded, entry->encoded >> 56);
  uint32_t tag_and_name =
      VV_TAG(VV_EVENT_TRACK_UUID, VV_WIRE_VARINT) | (vv_spread_21_bits(name) | 0x808080) << 8;
  memcpy(at, &tag_and_name, sizeof tag_and_name);
  return vv_store_bytes(at + sizeof tag_and_name, vv_process.counter_uuid_tail, 6);
}

VV_INLINE bool vv_arg_has_key(const vv_arg *arg) {
  return arg->kind - VV_ARG_BOOL <= VV_ARG_POINTER - VV_ARG_BOOL;
}

// These kinds are numbered as the annotation's fields are, less one.
VV_INLINE uint8_t *vv_encode_scalar_annotation(uint8_t *at, const vv_arg *arg) {
  _Static_assert(VV_ARG_BOOL + 1 == VV_ANNOTATION_BOOL && VV_ARG_UINT + 1 == VV_ANNOTATION_UINT &&
                     VV_ARG_INT + 1 == VV_ANNOTATION_INT &&
                     VV_ARG_POINTER + 1 == VV_ANNOTATION_POINTER,
                 "");
  uint8_t *end = vv_encode_varint_field(at + 2, VV_ANNOTATION_NAME_IID, arg->key % VV_MAX_NAMES);
  end = arg->kind == VV_ARG_REAL
            ? vv_encode_fixed64_field(end, VV_ANNOTATION_DOUBLE, arg->value.integer)
            : vv_encode_number(end, (arg->kind + 1) & 7, arg->value.integer);
  at[0] = VV_TAG(VV_EVENT_ANNOTATIONS, VV_WIRE_BYTES);
  at[1] = (uint8_t)(end - at - 2);
  return end;
}

VV_INLINE uint8_t *vv_encode_text_annotation(uint8_t *at, vv_key key, vv_text text) {
  key %= VV_MAX_NAMES;
  size_t size = 2 + vv_varint_size(key) + vv_varint_size(text.size) + text.size;
  at = vv_encode_varint(vv_encode_varint(at, VV_TAG(VV_EVENT_ANNOTATIONS, VV_WIRE_BYTES)), size);
  return vv_encode_text(vv_encode_varint_field(at, VV_ANNOTATION_NAME_IID, key),
                        VV_ANNOTATION_STRING, text);
}

VV_INLINE const char *vv_arg_string(const vv_arg *arg) {
  return arg->value.text ? arg->value.text : "(null)";
}

// A flow or a sample; NULL for any other kind.
VV_INLINE uint8_t *vv_encode_keyless_arg(uint8_t *at, const vv_arg *arg) {
  uint64_t value = arg->value.integer;
  switch (arg->kind) {
    case VV_ARG_FLOW:
      return vv_encode_fixed64_field(at, VV_EVENT_FLOW_IDS, value ^ vv_process.uuid);
    case VV_ARG_FLOW_END:
      return vv_encode_fixed64_field(at, VV_EVENT_TERMINATING_FLOW_IDS, value ^ vv_process.uuid);
    case VV_ARG_GLOBAL_FLOW:
      return vv_encode_fixed64_field(at, VV_EVENT_FLOW_IDS, value);
    case VV_ARG_GLOBAL_FLOW_END:
      return vv_encode_fixed64_field(at, VV_EVENT_TERMINATING_FLOW_IDS, value);
    case VV_ARG_SAMPLE:
      return vv_encode_number(at, VV_EVENT_COUNTER_VALUE, value);
    case VV_ARG_REAL_SAMPLE:
      return vv_encode_fixed64_field(at, VV_EVENT_DOUBLE_COUNTER_VALUE, value);
    default:
      return NULL;
  }
}
