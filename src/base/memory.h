// Allocation that never returns NULL: a failure unwinds to the innermost vv_guard on the thread.
//
// Every entry point of the analysis library, and every thread that it starts, runs under a guard.
// Keep memory reachable from a struct that outlives the guard, so that its ordinary destructor
// cleans up. The SDK runs inside other people's programs and must not use this file.
#pragma once

#include <stddef.h>

#include "base/error.h"

#define VV_OUT_OF_MEMORY "out of memory"

// Returns what `work` returns, or false with the error VV_OUT_OF_MEMORY if it was unwound.
bool vv_guard(bool (*work)(void *context, vv_error *error), void *context, vv_error *error);

// Unwinds. Also for a table that has outgrown its 32-bit row numbers.
_Noreturn void vv_out_of_memory(void);

// Zeroed memory for `count` items; release it with free().
void *vv_alloc(size_t count, size_t item_size) __attribute__((malloc, returns_nonnull));
void *vv_realloc(void *memory, size_t count, size_t item_size) __attribute__((returns_nonnull));

// Zeroed memory for big arrays: on huge pages, grown without copying, resident only where it has
// been written, and given back to the system as soon as it is freed. `pages` may be NULL.
void *vv_pages_resize(void *pages, size_t count, size_t item_size) __attribute__((returns_nonnull));
void vv_pages_free(void *pages);
// What a short-lived array of pages should grow to, once it has `count` numbers. It goes to huge
// pages early, as one of those costs less to touch than a few dozen small ones.
size_t vv_scratch_capacity(size_t count);

static inline void *vv_pages_alloc(size_t count, size_t item_size) {
  return vv_pages_resize(NULL, count, item_size);
}
