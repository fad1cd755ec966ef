// Many small allocations that never move and are freed together. All zeros is an empty arena.
#pragma once

#include <stddef.h>

typedef struct {
  struct vv_arena_block *newest;
  char *next;
  size_t left, block_size;
} vv_arena;

// Zeroed and aligned to 8 bytes.
void *vv_arena_alloc(vv_arena *arena, size_t size);
void vv_arena_free(vv_arena *arena);
