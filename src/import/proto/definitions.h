// Reads a packet's interned data. That needs no state, so it is part of the scan.
#pragma once

#include "import/proto/sequence.h"

typedef struct {
  uint64_t iid;
  vv_intern_kind kind;
  vv_string value;  // or a line number
} vv_definition;

// All zeros is an empty one.
typedef struct {
  VV_VEC(vv_definition) list;
  vv_string_queue texts;
} vv_definitions;

void vv_definitions_add(vv_definitions *definitions, vv_decoder *decoder, vv_text interned_data);
// Fills in the values. The packets must still be there.
void vv_definitions_finish(vv_definitions *definitions, vv_decoder *decoder);
void vv_definitions_free(vv_definitions *definitions);
