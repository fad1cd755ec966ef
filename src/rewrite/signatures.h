#pragma once

#include "rewrite/spelling.h"

// A place in the code, as in "(SourceFile:12)".
typedef struct {
  vv_text whole, file;
  int64_t line;
} vv_location;

// `whole` is absent if the text does not begin with one.
vv_location vv_consume_location(vv_text *text);

// A method as ART and stack traces show it: [TYPE ]CLASS.METHOD[(TYPES)][(FILE:LINE)].
typedef struct {
  vv_method_reference method;
  vv_location place;
  vv_text word_before;  // already in the result, as `size_before` shows
  size_t size_before;
} vv_signature;

// Adds it to the result, with its original names, file and line.
void vv_spell_signature(vv_java_renamer *self, const vv_signature *found);
