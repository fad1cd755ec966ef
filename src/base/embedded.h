// A file that the build compiled in; see cmake/Embed.cmake.
#pragma once

#include "base/text.h"

// A list of them ends in an entry with no name.
typedef struct {
  const char *name;  // its path below the folder
  vv_text text;      // has a NUL after it
} vv_embedded_file;
