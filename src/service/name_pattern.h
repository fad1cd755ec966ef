// Regular expressions for producers' names. Perfetto's are ECMAScript's, so the shorthands that
// POSIX lacks, and would quietly read as letters, are spelled out for it.
#pragma once

#include "base/error.h"
#include "base/text.h"

// An empty one is sound.
bool vv_name_pattern_check(vv_text pattern, vv_error *error);
// Whether it matches the whole name.
bool vv_name_pattern_matches(vv_text pattern, const char *name);
