// The decoded events of each piece of the file, sorted on the core that decoded them. Merging the
// batches gives all events in order of time, and those at one time in the order of the file.
#pragma once

#include "base/buffer.h"
#include "import/events.h"

// Huge pages that several batches share, released with the last of them.
typedef struct {
  char *bytes;
  size_t used, size;
  uint32_t batch_count;
} vv_slab;

typedef struct {
  const vv_event *next, *end;
  uint32_t place;  // in the input
  uint32_t slab;
} vv_batch;

typedef __int128 vv_batch_head;

typedef struct {
  VV_VEC(vv_batch) list;
  VV_VEC(vv_slab) slabs;
  size_t kind_counts[VV_KIND_COUNT];
  uint32_t next_place;

  // The merge
  size_t started;  // batches that have entered the heap
  VV_VEC(vv_batch_head) heap;
} vv_batches;

// One thread's working memory for sorting. All zeros is a fresh one.
typedef struct {
  VV_VEC(struct vv_sort_key) keys, spare;
  size_t kind_counts[VV_KIND_COUNT];
  size_t size;          // of the events that will be kept
  size_t out_of_range;  // events that will not
  bool in_order;
} vv_sorter;

// A buffer of events must have this much spare room after them.
enum { VV_COPY_SIZE = 32 };

// These three make a batch. Only the second touches shared state, and needs a lock.
void vv_sorter_sort(vv_sorter *sorter, const vv_buffer *events);
char *vv_batches_add(vv_batches *batches, const vv_sorter *sorter, uint32_t place);
void vv_sorter_copy(const vv_sorter *sorter, const vv_buffer *events, char *batch);
void vv_sorter_free(vv_sorter *sorter);

// A stretch of the merged events. It never parts events that have the same time.
typedef struct {
  VV_VEC(const vv_event *) events;
  VV_VEC(uint32_t) finished_slabs;  // one entry for each batch that it used up
} vv_window;

void vv_batches_start_merge(vv_batches *batches);
// False when there are no more events.
bool vv_batches_merge(vv_batches *batches, vv_window *window);
// Once the window's events, and all earlier ones, are no longer needed.
void vv_batches_release(vv_batches *batches, const vv_window *window);
void vv_batches_free(vv_batches *batches);
