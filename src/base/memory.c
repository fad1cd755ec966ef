#include "base/memory.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static _Thread_local jmp_buf *innermost_guard;

bool vv_guard(bool (*work)(void *context, vv_error *error), void *context, vv_error *error) {
  jmp_buf guard;
  jmp_buf *outer = innermost_guard;
  if (setjmp(guard)) {
    innermost_guard = outer;
    return vv_fail(error, VV_OUT_OF_MEMORY);
  }
  innermost_guard = &guard;
  bool succeeded = work(context, error);
  innermost_guard = outer;
  return succeeded;
}

void vv_out_of_memory(void) {
  if (!innermost_guard) abort();
  longjmp(*innermost_guard, 1);
}

static void *checked(void *memory) {
  if (!memory) vv_out_of_memory();
  return memory;
}

static size_t array_size(size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX / 2) vv_out_of_memory();
  return size ? size : 1;
}

void *vv_alloc(size_t count, size_t item_size) {
  return checked(calloc(array_size(count, item_size), 1));
}

void *vv_realloc(void *memory, size_t count, size_t item_size) {
  return checked(realloc(memory, array_size(count, item_size)));
}

// Stands before the caller's bytes. Blocks below MAPPED_SIZE come from malloc.
typedef struct {
  size_t size;  // with this header
  char padding[56];
} pages_header;

#ifdef __SANITIZE_ADDRESS__
static const size_t MAPPED_SIZE = SIZE_MAX;  // so that the sanitizer sees every block
#else
static const size_t MAPPED_SIZE = 256 << 10;
#endif
static const size_t HUGE_PAGE = 2 << 20;

static pages_header *map_pages(pages_header *old, size_t size) {
  void *pages = old ? mremap(old, old->size, size, MREMAP_MAYMOVE)
                    : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) vv_out_of_memory();
  if (size >= HUGE_PAGE) madvise(pages, size, MADV_HUGEPAGE);
  return pages;
}

void *vv_pages_resize(void *pages, size_t count, size_t item_size) {
  pages_header *old = pages ? (pages_header *)pages - 1 : NULL;
  size_t size = sizeof *old + array_size(count, item_size);
  if (old && size <= old->size) return pages;
  // The kernel aligns a mapping for huge pages when its size is a multiple of one.
  if (size >= MAPPED_SIZE && size >= HUGE_PAGE) size = (size + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1);

  pages_header *grown;
  if (old && old->size >= MAPPED_SIZE) {
    grown = map_pages(old, size);
  } else {
    grown = size >= MAPPED_SIZE ? map_pages(NULL, size) : vv_alloc(size, 1);
    if (old) memcpy(grown, old, old->size);
    free(old);
  }
  grown->size = size;
  return grown + 1;
}

size_t vv_scratch_capacity(size_t count) {
  enum { LEAST = 256, MOST_IN_SMALL_PAGES = 1 << 14 };
  size_t in_huge_page = HUGE_PAGE / sizeof(uint32_t);
  return VV_MAX(2 * count, count < MOST_IN_SMALL_PAGES ? LEAST : in_huge_page);
}

void vv_pages_free(void *pages) {
  if (!pages) return;
  pages_header *header = (pages_header *)pages - 1;
  if (header->size >= MAPPED_SIZE) {
    munmap(header, header->size);
  } else {
    free(header);
  }
}
