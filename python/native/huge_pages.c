// Python keeps small objects in arenas of a megabyte, and a page fault for each 4 KB of those costs
// as much as making the objects. So before many are made, arenas are taken many at a time. They
// then lie side by side, where the kernel can give them huge pages.
//
// Every arena still comes from Python's own allocator, and goes back to it.
#include "huge_pages.h"

#include <sys/mman.h>

// Public and unchanged since Python 3.4, but the limited API does not declare it.
typedef struct {
  void *context;
  void *(*allocate)(void *context, size_t size);
  void (*release)(void *context, void *arena, size_t size);
} arena_allocator;
void PyObject_GetArenaAllocator(arena_allocator *allocator) __attribute__((weak));
void PyObject_SetArenaAllocator(arena_allocator *allocator) __attribute__((weak));

enum { LEAST_OBJECTS = 200000, ARENAS_AT_A_TIME = 64 };

typedef struct {
  size_t arena_size, count;
  void *arenas[ARENAS_AT_A_TIME];
} stock;

static arena_allocator pythons;
// Another interpreter may ask for an arena meanwhile, under a GIL of its own.
static _Thread_local stock *current;

static void restock(stock *self, size_t size) {
  self->arena_size = size;
  while (self->count < ARENAS_AT_A_TIME) {
    void *arena = pythons.allocate(pythons.context, size);
    if (!arena) return;
    madvise(arena, size, MADV_HUGEPAGE);
    self->arenas[self->count++] = arena;
  }
}

static void *allocate(void *context, size_t size) {
  stock *self = current;
  if (self && !self->count) restock(self, size);
  bool is_in_stock = self && self->count && size == self->arena_size;
  return is_in_stock ? self->arenas[--self->count] : pythons.allocate(context, size);
}

bool vv_py_make_objects(size_t count, bool (*make)(void *context), void *context) {
  if (count < LEAST_OBJECTS || !PyObject_SetArenaAllocator) return make(context);
  stock spare = {0};
  PyObject_GetArenaAllocator(&pythons);
  PyObject_SetArenaAllocator(&(arena_allocator){pythons.context, allocate, pythons.release});
  current = &spare;
  bool succeeded = make(context);
  current = NULL;
  PyObject_SetArenaAllocator(&pythons);
  while (spare.count)
    pythons.release(pythons.context, spare.arenas[--spare.count], spare.arena_size);
  return succeeded;
}
