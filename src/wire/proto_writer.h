// Writes protobuf's wire format. The writer itself is public, in vivace/proto.h; it allocates with
// plain malloc and reports a failure in its `failed` flag. This adds what only the project uses.
#pragma once

#include "vivace/proto.h"
#include "wire/proto_reader.h"

enum { VV_MAX_VARINT_SIZE = 10 };

#define VV_TAG(field, wire_type) ((uint64_t)(field) << 3 | (wire_type))

// The encoders write to memory that is known to have room, and return the end of what they wrote.
VV_INLINE uint8_t *vv_encode_varint(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  return at;
}

VV_INLINE uint8_t *vv_encode_varint_field(uint8_t *at, uint32_t field, uint64_t value) {
  return vv_encode_varint(vv_encode_varint(at, VV_TAG(field, VV_WIRE_VARINT)), value);
}

VV_INLINE uint8_t *vv_encode_fixed64_field(uint8_t *at, uint32_t field, uint64_t value) {
  at = vv_encode_varint(at, VV_TAG(field, VV_WIRE_FIXED64));
  memcpy(at, &value, sizeof value);
  return at + sizeof value;
}

VV_INLINE size_t vv_varint_size(uint64_t value) {
  return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

// What has been written so far.
VV_INLINE vv_text vv_proto_written(const vv_proto_writer *writer) {
  return (vv_text){writer->data ? (const char *)writer->data : "", writer->size};
}

VV_INLINE void vv_put_text(vv_proto_writer *writer, uint32_t field, vv_text text) {
  vv_put_bytes(writer, field, text.data, text.size);
}

// Copies a field that vv_proto_next read.
void vv_put_field(vv_proto_writer *writer, const vv_proto_field *field);

// Room for `size` more bytes at the end, or NULL. The caller adds what it uses to writer->size.
uint8_t *vv_proto_reserve(vv_proto_writer *writer, size_t size);
