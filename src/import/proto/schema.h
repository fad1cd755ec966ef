// Message types that an app defines, from the FileDescriptorSets that it or the user supplies.
#pragma once

#include "base/keyset.h"
#include "import/decoder.h"

// Types go by their full names, with a leading dot.
typedef struct {
  vv_text name;
  vv_string type_name;  // of a message or an enum
  uint8_t type;
  bool is_repeated;
} vv_schema_field;

// All zeros is an empty one.
typedef struct {
  vv_keyset field_keys;  // (message, number)
  VV_VEC(vv_schema_field) fields;
  vv_map enum_names;  // by (enum, value)
  vv_buffer scope;
  VV_VEC(struct vv_item_count) item_counts;
} vv_schema;

// False if it is not a FileDescriptorSet.
bool vv_schema_add(vv_schema *schema, vv_decoder *decoder, vv_text descriptor_set);
// NULL if the field is not described.
const vv_schema_field *vv_schema_find(const vv_schema *schema, vv_string message, uint32_t number);
void vv_schema_free(vv_schema *schema);

// Adds the described fields of a message to the decoder's arguments, under the current key if there
// is one.
void vv_schema_decode(vv_schema *schema, vv_decoder *decoder, vv_string type, vv_text message);
