// Replaces each `name!(...)` in a statement, and remembers where the result's text came from.
#pragma once

#include "base/buffer.h"
#include "sql/source.h"

typedef struct vv_macro {
  vv_source source;  // that defines it
  vv_text name, body;
  const vv_text *parameters;
  size_t parameter_count;
} vv_macro;

// Text of the statement itself, or of a macro's body.
typedef struct {
  vv_text text;
  const vv_macro *macro;  // or NULL
  const char *call;       // for a macro: the call in the statement that led to it
  size_t offset;          // in the expanded text
} vv_piece;

// All zeros is empty.
typedef struct {
  vv_buffer text;
  VV_VEC(vv_piece) pieces;  // the text is these, one after the other
  VV_VEC(size_t) bounds;    // where the arguments of open calls begin and end among them
} vv_expansion;

struct vv_script;

// Puts the expanded statement into the script's `expansion`.
bool vv_expand_macros(struct vv_script *script, vv_text statement, vv_error *error);

// The same, for a statement that is to stay as it is.
void vv_expand_nothing(vv_expansion *expansion, vv_text statement);

// What was at this place of the expanded text: a piece that begins there.
vv_piece vv_expansion_origin(const vv_expansion *expansion, const char *place);
void vv_expansion_free(vv_expansion *expansion);
