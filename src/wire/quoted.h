// A name from a config or a peer, for a message that has to stay one line.
#pragma once

#include "base/text.h"

typedef struct {
  char text[256];
} vv_quoted_text;

// Spells control characters out, as in \x0a, and cuts what is too long.
vv_quoted_text vv_quoted(vv_text name);
