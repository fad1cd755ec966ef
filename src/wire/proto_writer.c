#include "wire/proto_writer.h"

#include <stdlib.h>

static bool grow(vv_proto_writer *writer, size_t extra) {
  if (writer->fixed || extra > SIZE_MAX / 4) return false;
  size_t capacity = VV_MAX(writer->size + extra, 2 * writer->capacity + 256);
  uint8_t *data = realloc(writer->data, capacity);
  if (!data) return false;
  writer->data = data;
  writer->capacity = capacity;
  return true;
}

uint8_t *vv_proto_reserve(vv_proto_writer *writer, size_t size) {
  bool fits = writer->data && size <= writer->capacity - writer->size;
  if (!fits && !grow(writer, size)) writer->failed = true;
  return writer->failed ? NULL : writer->data + writer->size;
}

void vv_proto_free(vv_proto_writer *writer) {
  if (!writer->fixed) free(writer->data);
  *writer = (vv_proto_writer){0};
}

void vv_put_raw(vv_proto_writer *writer, const void *bytes, size_t size) {
  uint8_t *at = size ? vv_proto_reserve(writer, size) : NULL;
  if (!at) return;
  memcpy(at, bytes, size);
  writer->size += size;
}

void vv_put_packed_varint(vv_proto_writer *writer, uint64_t value) {
  uint8_t *at = vv_proto_reserve(writer, vv_varint_size(value));
  if (at) writer->size = (size_t)(vv_encode_varint(at, value) - writer->data);
}

void vv_put_varint(vv_proto_writer *writer, uint32_t field, uint64_t value) {
  vv_put_packed_varint(writer, VV_TAG(field, VV_WIRE_VARINT));
  vv_put_packed_varint(writer, value);
}

void vv_put_sint(vv_proto_writer *writer, uint32_t field, int64_t value) {
  vv_put_varint(writer, field, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void vv_put_fixed32(vv_proto_writer *writer, uint32_t field, uint32_t value) {
  vv_put_packed_varint(writer, VV_TAG(field, VV_WIRE_FIXED32));
  vv_put_raw(writer, &value, sizeof value);
}

void vv_put_fixed64(vv_proto_writer *writer, uint32_t field, uint64_t value) {
  vv_put_packed_varint(writer, VV_TAG(field, VV_WIRE_FIXED64));
  vv_put_raw(writer, &value, sizeof value);
}

void vv_put_float(vv_proto_writer *writer, uint32_t field, float value) {
  vv_put_fixed32(writer, field, vv_load32(&value));
}

void vv_put_double(vv_proto_writer *writer, uint32_t field, double value) {
  vv_put_fixed64(writer, field, vv_load64(&value));
}

void vv_put_bytes(vv_proto_writer *writer, uint32_t field, const void *bytes, size_t size) {
  vv_put_packed_varint(writer, VV_TAG(field, VV_WIRE_BYTES));
  vv_put_packed_varint(writer, size);
  vv_put_raw(writer, bytes, size);
}

void vv_put_string(vv_proto_writer *writer, uint32_t field, const char *string) {
  if (string) vv_put_bytes(writer, field, string, strlen(string));
}

// One byte is kept for the length. Most messages need no more, and a longer one moves up.
size_t vv_put_begin(vv_proto_writer *writer, uint32_t field) {
  vv_put_bytes(writer, field, NULL, 0);
  return writer->size;
}

void vv_put_end(vv_proto_writer *writer, size_t begun) {
  size_t size = writer->size - begun, extra = vv_varint_size(size) - 1;
  if (!vv_proto_reserve(writer, extra)) return;
  if (extra) memmove(writer->data + begun + extra, writer->data + begun, size);
  vv_encode_varint(writer->data + begun - 1, size);
  writer->size += extra;
}

void vv_put_field(vv_proto_writer *writer, const vv_proto_field *field) {
  switch (field->type) {
    case VV_WIRE_VARINT:
      vv_put_varint(writer, field->number, field->value);
      break;
    case VV_WIRE_FIXED64:
      vv_put_fixed64(writer, field->number, field->value);
      break;
    case VV_WIRE_FIXED32:
      vv_put_fixed32(writer, field->number, (uint32_t)field->value);
      break;
    case VV_WIRE_BYTES:
      vv_put_text(writer, field->number, field->bytes);
      break;
  }
}
