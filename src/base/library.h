// Loads a shared library at the moment it is needed. Linking one that few runs use, with all that
// it depends on, would slow the start of every run.
#pragma once

#include <stddef.h>

#include "base/error.h"

// With a list such as `#define FUNCTIONS(X) X(open) X(close)`, `struct { FUNCTIONS(VV_FUNCTION) }`
// holds typed pointers and `{FUNCTIONS(VV_FUNCTION_NAME)}` their names.
#define VV_FUNCTION(name) __typeof__(name) *name;  // NOLINT(bugprone-macro-parentheses)
#define VV_FUNCTION_NAME(name) #name,

// Fills `functions`, a struct of `count` pointers. The library stays loaded.
bool vv_library_load(const char *soname, const char *const *names, size_t count, void *functions,
                     vv_error *error);
