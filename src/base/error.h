#pragma once

#include <stdbool.h>

#include "base/compiler.h"
#include "vivace/error.h"

// Sets the message and returns false, so that a function can end with `return vv_fail(...)`.
// The arguments may include error->message itself, to put context around a cause.
bool vv_fail(vv_error *error, const char *format, ...) VV_PRINTF(2);
