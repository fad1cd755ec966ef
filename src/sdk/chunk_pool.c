#include "sdk/chunk_pool.h"

#include <errno.h>

#include "service/store.h"

enum {
  CROWDED_LAYOUT = 5 << VV_PAGE_LAYOUT_SHIFT,
  // A chunk in use and no layout: both sides leave such a page alone.
  BEING_DIVIDED = VV_CHUNK_BEING_WRITTEN,

  WINDOW_STEP_BYTES = 256 << 10,
  SHORT_SEARCH = 32,
  SHORT_SEARCHES = 8,  // for each whole one
  SEARCH_WHILE_DROPPING = 4,
};

typedef struct {
  uint32_t layout;  // for a page that is empty
  vv_chunk_header *chunk;
  size_t size;
  bool ends_page;
} chunk_request;

// Roomy chunks are of about 4 KB whatever the page, since a service stores them whole. An eighth of
// the pages is left for chunks that are on their way to it.
bool vv_chunk_pool_map(vv_chunk_pool *pool, int fd, size_t page_size) {
  if (!vv_shared_memory_map(&pool->memory, fd, page_size)) return false;
  uint32_t pages = pool->page_count = (uint32_t)(pool->memory.size / page_size);
  pool->roomy_layout = (uint32_t)(1 + __builtin_ctzl(page_size / VV_SMALLEST_PAGE))
                       << VV_PAGE_LAYOUT_SHIFT;
  pool->roomy_writers = pages * vv_page_chunk_count(pool->roomy_layout) / 2;
  pool->most_writers = pool->roomy_writers + pages * VV_MOST_CHUNKS_IN_PAGE * 3 / 8;
  return true;
}

// What another layout left in the page must not pass for headers when the service scrapes it.
static void divide_page(const vv_shared_memory *memory, uint32_t page, uint32_t layout) {
  uint32_t count = vv_page_chunk_count(layout);
  size_t size = vv_page_chunk_size(memory, count);
  for (uint32_t index = 1; index < count; index++) {
    memset(vv_page_chunk(memory, page, index, size), 0, sizeof(vv_chunk_header));
  }
  atomic_store_explicit(vv_page_word(memory, page), layout | VV_CHUNK_BEING_WRITTEN,
                        memory_order_release);
}

// Any free chunk will do, whatever its size, so idle writers can keep no page from the others.
static bool claim_in_page(const vv_shared_memory *memory, uint32_t page, chunk_request *request) {
  _Atomic uint32_t *word = vv_page_word(memory, page);
  uint32_t present = atomic_load(word), claimed, count, index;
  do {
    count = vv_page_chunk_count(present ? present : request->layout);
    for (index = 0; index < count && vv_page_chunk_state(present, index) != VV_CHUNK_FREE;) index++;
    if (index == count) return false;
    claimed = present ? present | VV_CHUNK_BEING_WRITTEN << 2 * index : BEING_DIVIDED;
  } while (!atomic_compare_exchange_weak(word, &present, claimed));
  if (!present) divide_page(memory, page, request->layout);
  request->size = vv_page_chunk_size(memory, count);
  request->chunk = vv_page_chunk(memory, page, index, request->size);
  request->ends_page = index + 1 == count;
  return true;
}

static bool search_pages(vv_chunk_pool *pool, uint32_t window, uint32_t tries,
                         chunk_request *request) {
  uint32_t first = atomic_load(&pool->cursor);
  for (uint32_t number = first; number != first + VV_MIN(tries, window); number++) {
    uint32_t page = number % window;
    if (!claim_in_page(&pool->memory, page, request)) continue;
    atomic_store_explicit(&pool->cursor, page + request->ends_page, memory_order_relaxed);
    atomic_store_explicit(&pool->failed_searches, 0, memory_order_relaxed);
    return true;
  }
  return false;
}

static void widen_window(vv_chunk_pool *pool, uint32_t window) {
  size_t page_size = pool->memory.page_size;
  uint32_t wider = VV_MIN(window + (uint32_t)(WINDOW_STEP_BYTES / page_size), pool->page_count);
  if (!atomic_compare_exchange_strong(&pool->window, &window, wider)) return;
  atomic_store(&pool->cursor, window);
  int saved_errno = errno;
  vv_store_fault_in((void *)vv_page_word(&pool->memory, window), (wider - window) * page_size);
  errno = saved_errno;
}

// Chunks come free in about the order of their use, so most searches of a full memory are short.
static void find_chunk(vv_chunk_pool *pool, bool is_dropping, chunk_request *request) {
  uint32_t window;
  while ((window = atomic_load(&pool->window)) < pool->page_count) {
    if (search_pages(pool, window, SHORT_SEARCH, request)) return;
    widen_window(pool, window);
  }
  bool is_whole = !is_dropping && atomic_fetch_add(&pool->failed_searches, 1) % SHORT_SEARCHES == 0;
  uint32_t tries = is_whole ? window : is_dropping ? SEARCH_WHILE_DROPPING : SHORT_SEARCH;
  if (!search_pages(pool, window, tries, request) && is_dropping) {
    atomic_fetch_add(&pool->cursor, tries);
  }
}

vv_chunk_header *vv_chunk_pool_take(vv_chunk_pool *pool, const vv_chunk_writer *writer,
                                    size_t *size) {
  chunk_request request = {.layout = writer->id <= pool->roomy_writers ? pool->roomy_layout
                                                                       : CROWDED_LAYOUT};
  find_chunk(pool, writer->lost, &request);
  *size = request.size;
  return request.chunk;
}

uint32_t vv_chunk_pool_complete(const vv_chunk_pool *pool, const vv_chunk_header *chunk) {
  const vv_shared_memory *memory = &pool->memory;
  uint32_t offset = (uint32_t)((const uint8_t *)chunk - memory->start);
  uint32_t page_size = (uint32_t)memory->page_size, page = offset / page_size;
  _Atomic uint32_t *word = vv_page_word(memory, page);
  uint32_t count = vv_page_chunk_count(atomic_load(word));  // 0 in a child that a signal has forked
  uint32_t index = count > 1 ? offset % page_size / vv_page_chunk_size(memory, count) : 0;
  atomic_fetch_or(word, VV_CHUNK_COMPLETE << 2 * index);
  return page * VV_MOST_CHUNKS_IN_PAGE + index;
}
