// Holds back a writer's interned data, and gives out each entry when a kept event first uses it.
#pragma once

#include "base/keyset.h"
#include "wire/proto_writer.h"

// All zeros is a fresh one.
typedef struct {
  uint64_t scope;  // the current sequence, and which of its states; the caller sets it
  vv_keyset keys;
  VV_VEC(vv_text) waiting;
  vv_proto_writer due;
} vv_used_strings;

void vv_hold_interned_data(vv_used_strings *strings, vv_text interned_data);
// `table` is the field of InternedData.
void vv_use_interned(vv_used_strings *strings, uint32_t table, uint64_t iid);
void vv_use_strings_of_event(vv_used_strings *strings, vv_text event);
// Writes those used since the last call, if any, as a field of a packet.
void vv_put_used_strings(vv_used_strings *strings, vv_proto_writer *out);
void vv_used_strings_free(vv_used_strings *strings);
