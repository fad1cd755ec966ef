// Hands out the chunks of the memory that is shared with a service, to any thread and with no lock.
//
// Each writer keeps a chunk open for as long as its thread lives. The first writers get chunks of
// about 4 KB, and can hold half of the pages. Later ones share pages, 14 to each.
#pragma once

#include "wire/shared_memory.h"

enum {
  VV_MOST_WRITERS = 16384,
  VV_MOST_CHUNKS_IN_PAGE = 14,
  VV_MOST_CHUNKS = VV_LARGEST_SHARED_MEMORY / VV_SMALLEST_PAGE * VV_MOST_CHUNKS_IN_PAGE,
};

typedef struct {
  vv_shared_memory memory;
  uint32_t page_count;
  uint32_t roomy_layout, roomy_writers;  // for those whose id is no higher
  uint32_t most_writers;

  // Only as many pages are used, and take memory, as the service's pace makes necessary.
  _Atomic uint32_t window, cursor, failed_searches;
} vv_chunk_pool;

// For a pool that is all zeros. The descriptor stays the caller's.
bool vv_chunk_pool_map(vv_chunk_pool *pool, int fd, size_t page_size);

// NULL if none is free. `size` counts the header.
vv_chunk_header *vv_chunk_pool_take(vv_chunk_pool *pool, const vv_chunk_writer *writer,
                                    size_t *size);

// Marks the chunk for the service to read and free. Returns its number: its page's times
// VV_MOST_CHUNKS_IN_PAGE, plus its index there.
uint32_t vv_chunk_pool_complete(const vv_chunk_pool *pool, const vv_chunk_header *chunk);
