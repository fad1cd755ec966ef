// The memory that a producer shares with a service: pages, each divided into chunks (wire/chunk.h).
// A page starts with a word that holds its layout and the state of each chunk.
#pragma once

#include "wire/chunk.h"

enum {
  VV_PAGE_HEADER_SIZE = 8,
  VV_SMALLEST_PAGE = 4 << 10,
  VV_LARGEST_PAGE = 32 << 10,
  VV_LARGEST_SHARED_MEMORY = 32 << 20,
  VV_PAGE_LAYOUT_SHIFT = 28,
};

// The producer takes a chunk from free to complete, and the service back to free.
typedef enum {
  VV_CHUNK_FREE,
  VV_CHUNK_BEING_WRITTEN,
  VV_CHUNK_BEING_READ,
  VV_CHUNK_COMPLETE,
} vv_chunk_state;

typedef struct {
  uint8_t *start;  // NULL while there is none
  size_t size, page_size;
} vv_shared_memory;

VV_INLINE bool vv_shared_sizes_fit(size_t size, size_t page_size) {
  return page_size >= VV_SMALLEST_PAGE && page_size <= VV_LARGEST_PAGE &&
         !(page_size & (page_size - 1)) && size && size <= VV_LARGEST_SHARED_MEMORY &&
         size % page_size == 0;
}

// A file whose size nobody can change, so that neither side can make the other fault; or -1.
int vv_shared_memory_create(size_t size);

// False unless the sizes fit. The descriptor stays the caller's.
bool vv_shared_memory_map(vv_shared_memory *memory, int fd, size_t page_size);
void vv_shared_memory_unmap(vv_shared_memory *memory);

VV_INLINE _Atomic uint32_t *vv_page_word(const vv_shared_memory *memory, size_t page) {
  return (_Atomic uint32_t *)(memory->start + page * memory->page_size);
}

// 0 for a page that is not divided.
VV_INLINE uint32_t vv_page_chunk_count(uint32_t word) {
  static const uint8_t COUNTS[8] = {0, 1, 2, 4, 7, 14};
  return COUNTS[word >> VV_PAGE_LAYOUT_SHIFT & 7];
}

VV_INLINE vv_chunk_state vv_page_chunk_state(uint32_t word, uint32_t chunk) {
  return (vv_chunk_state)(word >> 2 * chunk & 3);
}

VV_INLINE size_t vv_page_chunk_size(const vv_shared_memory *memory, uint32_t count) {
  return (uint32_t)(memory->page_size - VV_PAGE_HEADER_SIZE) / count & ~3u;
}

VV_INLINE vv_chunk_header *vv_page_chunk(const vv_shared_memory *memory, size_t page,
                                         uint32_t chunk, size_t chunk_size) {
  return (vv_chunk_header *)(memory->start + page * memory->page_size + VV_PAGE_HEADER_SIZE +
                             chunk * chunk_size);
}

// Frees a chunk that has been read, and with the last one its page.
void vv_page_free_chunk(const vv_shared_memory *memory, size_t page, uint32_t chunk,
                        size_t chunk_size);
