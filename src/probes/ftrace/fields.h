// Writes one field of a kernel's record as protobuf, by what its format file says of it.
#pragma once

#include <event-parse.h>

#include "base/map.h"
#include "wire/proto_writer.h"

typedef const struct tep_format_field vv_kernel_field;

// What stands in the trace for an address in the kernel. It starts as all zeros.
typedef struct {
  char *constants;     // the text of printk_formats, which the caller sets
  vv_map constant_at;  // by address: the place in that text
  uint64_t key;        // for scrambling
} vv_kernel_addresses;

// A record that is at least as long as its event's fixed part.
typedef struct {
  vv_text bytes;
  vv_kernel_addresses *addresses;
} vv_kernel_record;

// As that field of one of Perfetto's messages, repeated if it is an array.
void vv_put_kernel_field(vv_proto_writer *out, uint32_t number, vv_kernel_field *field,
                         vv_kernel_record record);

// As fields of a generic event, which carry their names.
void vv_put_generic_field(vv_proto_writer *out, vv_kernel_field *field, vv_kernel_record record);

void vv_kernel_addresses_free(vv_kernel_addresses *addresses);
