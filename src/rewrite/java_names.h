// Puts the original names of classes and methods into the name of a slice.
#pragma once

#include "rewrite/original_method.h"

// Set `mapping` and leave the rest zero.
typedef struct {
  vv_mapping *mapping;
  vv_buffer name;     // the result
  bool is_ambiguous;  // it shows a choice, as {one|other}
  vv_candidates candidates;
  vv_buffer choices;  // each ends in NUL
  VV_VEC(const char *) sorted_choices;
} vv_java_renamer;

// `is_method` says that the slice is known to be a method's, and so not named after a class.
vv_text vv_rename_java(vv_java_renamer *renamer, vv_text name, bool is_method);
void vv_java_renamer_free(vv_java_renamer *renamer);
