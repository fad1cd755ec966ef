// Reads protobuf's wire format. Every read is checked against the end of its message.
#pragma once

#include "base/hash.h"
#include "base/text.h"

typedef enum { VV_WIRE_VARINT, VV_WIRE_FIXED64, VV_WIRE_BYTES, VV_WIRE_FIXED32 = 5 } vv_wire_type;

typedef struct {
  const uint8_t *at, *end;
  bool malformed;  // reading stopped before the end
} vv_proto_reader;

// A field of the wrong wire type reads as zero or as empty, never as stray memory.
typedef struct {
  uint32_t number;
  vv_wire_type type;
  uint64_t value;  // of a varint or a fixed-size field
  vv_text bytes;   // of a string, a message or a packed array
} vv_proto_field;

VV_INLINE vv_proto_reader vv_proto_read(vv_text message) {
  const uint8_t *start = (const uint8_t *)message.data;
  return (vv_proto_reader){.at = start, .end = message.size ? start + message.size : start};
}

// Reads one varint. It also steps through a packed array of them, returning false at the end.
VV_INLINE bool vv_proto_varint(vv_proto_reader *reader, uint64_t *value) {
  const uint8_t *at = reader->at;
  if (VV_UNLIKELY(at == reader->end)) return false;
  uint64_t result = *at++;
  if (result & 0x80) {
    result &= 0x7f;
    for (unsigned shift = 7;; shift += 7) {
      if (VV_UNLIKELY(at == reader->end || shift > 63)) {
        reader->malformed = true;
        return false;
      }
      uint64_t byte = *at++;
      result |= (byte & 0x7f) << shift;
      if (byte < 0x80) break;
    }
  }
  reader->at = at;
  *value = result;
  return true;
}

VV_INLINE bool vv_proto_payload(vv_proto_reader *reader, vv_proto_field *field) {
  if (field->type == VV_WIRE_VARINT) return vv_proto_varint(reader, &field->value);
  uint64_t size = field->type == VV_WIRE_FIXED64 ? 8 : 4;
  if (field->type == VV_WIRE_BYTES) {
    if (!vv_proto_varint(reader, &size) || size > (size_t)(reader->end - reader->at)) return false;
    field->bytes = (vv_text){(const char *)reader->at, size};
  } else {
    bool is_fixed = field->type == VV_WIRE_FIXED64 || field->type == VV_WIRE_FIXED32;
    if (!is_fixed || size > (size_t)(reader->end - reader->at)) return false;
    field->value = size == 8 ? vv_load64(reader->at) : vv_load32(reader->at);
  }
  reader->at += size;
  return true;
}

// Reads the next field; false at the end of the message, or where it is malformed.
VV_INLINE bool vv_proto_next(vv_proto_reader *reader, vv_proto_field *field) {
  uint64_t tag;
  if (!vv_proto_varint(reader, &tag)) return false;
  *field = (vv_proto_field){.number = (uint32_t)(tag >> 3), .type = (vv_wire_type)(tag & 7)};
  if (VV_LIKELY(tag - 8 <= UINT32_MAX - 8 && vv_proto_payload(reader, field))) return true;
  reader->malformed = true;
  return false;
}

// Reads a flat message into `fields`, indexed by field number; the last occurrence wins, and
// numbers from `count` up are skipped. An absent field is all zeros. False if the message is
// malformed.
static inline bool vv_proto_unpack(vv_text message, vv_proto_field *fields, size_t count) {
  memset(fields, 0, count * sizeof *fields);
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number < count) fields[field.number] = field;
  }
  return !reader.malformed;
}

// The first field with this number, or all zeros.
static inline vv_proto_field vv_proto_find(vv_text message, uint32_t number) {
  vv_proto_reader reader = vv_proto_read(message);
  for (vv_proto_field field; vv_proto_next(&reader, &field);) {
    if (field.number == number) return field;
  }
  return (vv_proto_field){0};
}

// Steps through the values of one occurrence of a repeated number field, whether it is packed or
// not. `type` is that of one value. The field is used up.
VV_INLINE bool vv_proto_next_value(vv_proto_field *field, vv_wire_type type, uint64_t *value) {
  if (field->type != VV_WIRE_BYTES) {
    *value = field->value;
    field->type = VV_WIRE_BYTES;
    return true;
  }
  vv_proto_reader reader = vv_proto_read(field->bytes);
  vv_proto_field packed = {.type = type};
  if (!vv_proto_payload(&reader, &packed)) return false;
  field->bytes = vv_text_between((const char *)reader.at, (const char *)reader.end);
  *value = packed.value;
  return true;
}

VV_INLINE double vv_proto_double(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

VV_INLINE float vv_proto_float(uint64_t bits) {
  float value;
  memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
  return value;
}
