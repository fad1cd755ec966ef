// Writes protobuf's wire format, for custom packets and typed event fields.
//
//   uint8_t memory[256];
//   vv_proto_writer writer = vv_proto_into(memory, sizeof memory);
//   size_t state = vv_put_begin(&writer, 1000);
//   vv_put_varint(&writer, 1, depth);
//   vv_put_end(&writer, state);
#ifndef VIVACE_PROTO_H
#define VIVACE_PROTO_H

#include "vivace/api.h"

// All zeros is a writer that grows on the heap; release that with vv_proto_free.
typedef struct vv_proto_writer {
  uint8_t *data;
  size_t size, capacity;
  bool fixed;   // the memory is the caller's
  bool failed;  // something did not fit, so the content is unusable; check it once, at the end
} vv_proto_writer;

// A writer that never allocates.
VV_INLINE_ vv_proto_writer vv_proto_into(void *memory, size_t capacity) {
  vv_proto_writer writer = {(uint8_t *)memory, 0, capacity, true, false};
  return writer;
}

// Leaves an empty writer that grows.
VV_API void vv_proto_free(vv_proto_writer *writer);

// For bool, enum, and the int and uint types.
VV_API void vv_put_varint(vv_proto_writer *writer, uint32_t field, uint64_t value);
VV_API void vv_put_sint(vv_proto_writer *writer, uint32_t field, int64_t value);
VV_API void vv_put_fixed32(vv_proto_writer *writer, uint32_t field, uint32_t value);
VV_API void vv_put_fixed64(vv_proto_writer *writer, uint32_t field, uint64_t value);
VV_API void vv_put_float(vv_proto_writer *writer, uint32_t field, float value);
VV_API void vv_put_double(vv_proto_writer *writer, uint32_t field, double value);
VV_API void vv_put_bytes(vv_proto_writer *writer, uint32_t field, const void *bytes, size_t size);
// NULL writes nothing.
VV_API void vv_put_string(vv_proto_writer *writer, uint32_t field, const char *string);

// A nested message or a packed array. Pass what vv_put_begin returns to vv_put_end, innermost
// first.
VV_API size_t vv_put_begin(vv_proto_writer *writer, uint32_t field);
VV_API void vv_put_end(vv_proto_writer *writer, size_t begun);

// With no tag: an item of a packed array, and bytes that are already encoded.
VV_API void vv_put_packed_varint(vv_proto_writer *writer, uint64_t value);
VV_API void vv_put_raw(vv_proto_writer *writer, const void *bytes, size_t size);

#endif
