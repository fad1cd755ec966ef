// What the renaming of method slices and of signatures share.
#pragma once

#include "rewrite/java_names.h"

void vv_spell(vv_buffer *out, const char *text);
void vv_spell_string(vv_java_renamer *self, vv_buffer *out, vv_string string);
vv_text vv_original_of(const vv_java_renamer *self, uint32_t index);
bool vv_is_name_byte(char c);

// The bytes at the start of the text that are name bytes or among `others`.
vv_text vv_leading(vv_text text, const char *others);
// Removes "(TEXT)" and returns TEXT, if that has only name bytes and `others`.
vv_text vv_consume_group(vv_text *text, const char *others);

// For the types of a method that the mapping does not list. `simple` ones lack their packages.
void vv_spell_renamed_types(vv_java_renamer *self, vv_buffer *out, vv_text types, bool simple);

// A name that may be one of several is written to `choices` once for each.
void vv_end_choice(vv_java_renamer *self);
// Several become COMMON.{ONE|OTHER}.
void vv_spell_choices(vv_java_renamer *self);

// CLASS and a dot.
void vv_spell_owner(vv_java_renamer *self, vv_buffer *out, uint32_t method);
void vv_spell_kept_method(vv_java_renamer *self, vv_buffer *out, const vv_method_reference *method,
                          bool simple);
