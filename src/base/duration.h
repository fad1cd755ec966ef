// Durations as people type and read them.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Reads "10ms", "1.5 s", "250us" and the like into nanoseconds. Only 0 may lack a unit.
bool vv_parse_duration(vv_text text, int64_t *ns, vv_error *error);

typedef struct {
  char text[32];
} vv_duration_text;

// "850 ns", "12.3 us", "156.5 ms" or "12.35 s".
vv_duration_text vv_format_duration(int64_t ns);
