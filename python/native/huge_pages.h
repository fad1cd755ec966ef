#pragma once

#include <stdbool.h>
#include <stddef.h>

// Calls `make`, which creates up to `count` small objects, with memory made ready for them.
// It must keep the GIL, and run no Python code.
bool vv_py_make_objects(size_t count, bool (*make)(void *context), void *context);
