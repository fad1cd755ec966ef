// Finds the method of the source that an obfuscated one stands for, and names it.
#pragma once

#include "rewrite/mapping.h"

// What a slice's name says of a method. The types may be absent, and may lack their packages.
typedef struct {
  uint32_t holder;
  vv_text name, parameters, result;
} vv_method_reference;

typedef struct {
  VV_VEC(uint32_t) methods;
  bool may_be_kept;  // none has the types given, so it may be one that the mapping leaves out
  vv_buffer scratch;
} vv_candidates;

// There are none for a method that kept its name and is not listed.
void vv_find_candidates(vv_mapping *mapping, const vv_method_reference *reference,
                        vv_candidates *found);

// Whether the method returns this obfuscated type.
bool vv_method_returns(const vv_mapping *mapping, uint32_t method, vv_text type,
                       vv_buffer *scratch);

// Appends NAME or NAME(TYPES), as the instrumenter would have named it before obfuscation.
void vv_append_slice_method(vv_mapping *mapping, uint32_t method, vv_buffer *out);

// Appends a list of types with `separator` between them.
void vv_append_types(vv_buffer *out, vv_text types, const char *separator, bool simple);

// "int[][]" gives "int".
static inline vv_text vv_element_type(vv_text type) { return vv_text_split(&type, '['); }

// Removes the first of a list of types.
static inline vv_text vv_next_type(vv_text *types) {
  return vv_text_trim(vv_text_split(types, ','));
}
