// A hook may run in a signal handler, or inside the program's own malloc, so it maps its memory.
#pragma once

#include <stddef.h>
#include <sys/mman.h>

// Zeros that are resident only where they have been written; NULL if there is no room.
static inline void *vv_native_map(size_t size) {
  void *memory =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}
