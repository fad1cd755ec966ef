#include "base/arena.h"

#include "base/memory.h"

enum { FIRST_BLOCK = 16 << 10, LARGEST_BLOCK = (8 << 20) - 4096 };

struct vv_arena_block {
  struct vv_arena_block *older;
  char bytes[];
};

void *vv_arena_alloc(vv_arena *arena, size_t size) {
  size = (size + 7) & ~(size_t)7;
  if (size > arena->left || !arena->next) {
    size_t doubled = arena->block_size ? arena->block_size * 2 : FIRST_BLOCK;
    arena->block_size = VV_MIN(doubled, LARGEST_BLOCK);
    size_t room = VV_MAX(size, arena->block_size);
    struct vv_arena_block *block = vv_pages_alloc(sizeof *block + room, 1);
    block->older = arena->newest;
    arena->newest = block;
    arena->next = block->bytes;
    arena->left = room;
  }
  void *memory = arena->next;
  arena->next += size;
  arena->left -= size;
  return memory;
}

void vv_arena_free(vv_arena *arena) {
  while (arena->newest) {
    struct vv_arena_block *older = arena->newest->older;
    vv_pages_free(arena->newest);
    arena->newest = older;
  }
  *arena = (vv_arena){0};
}
