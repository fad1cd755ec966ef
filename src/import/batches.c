#include "import/batches.h"

#include "base/keyset.h"

enum { FIRST_SLAB = 1 << 20, LARGEST_SLAB = 8 << 20, WINDOW_EVENTS = 16 << 10 };

char *vv_batches_add(vv_batches *batches, const vv_sorter *sorter, uint32_t place) {
  size_t needed = sorter->size + VV_COPY_SIZE;
  vv_slab *slab = batches->slabs.count ? vv_vec_last(&batches->slabs) : NULL;
  if (!slab || slab->size - slab->used < needed) {
    // Just under a whole number of huge pages, which leaves room for the allocator's header.
    size_t size = (slab ? LARGEST_SLAB : FIRST_SLAB) - 4096;
    vv_vec_push(&batches->slabs, (vv_slab){0});
    slab = vv_vec_last(&batches->slabs);
    slab->size = VV_MAX(size, needed);
    slab->bytes = vv_pages_alloc(slab->size, 1);
  }
  char *bytes = slab->bytes + slab->used;
  vv_vec_push(&batches->list, (vv_batch){.next = (const vv_event *)bytes,
                                         .end = (const vv_event *)(bytes + sorter->size),
                                         .place = place,
                                         .slab = (uint32_t)batches->slabs.count - 1});
  slab->used += needed;
  slab->batch_count++;
  for (size_t kind = 0; kind < VV_KIND_COUNT; kind++) {
    batches->kind_counts[kind] += sorter->kind_counts[kind];
  }
  return bytes;
}

// A batch in the heap: the time of its next event, its place, and its index in the list. So one
// comparison orders it.
VV_INLINE vv_batch_head head_of(const vv_batch *batch, uint32_t index) {
  return (vv_batch_head)batch->next->ts * ((vv_batch_head)1 << 64) | vv_pack(batch->place, index);
}

VV_INLINE int64_t time_of(vv_batch_head head) { return (int64_t)(head >> 64); }

static int by_first_event(const void *a, const void *b) {
  return VV_COMPARE(head_of(a, 0), head_of(b, 0));
}

void vv_batches_start_merge(vv_batches *batches) {
  vv_vec_sort(&batches->list, by_first_event);
  vv_vec_reserve(&batches->heap, batches->list.count);
}

// Returns the new top, which the next round needs sooner than memory can give it back.
VV_INLINE vv_batch_head replace_top(vv_batch_head *heap, size_t count, vv_batch_head head) {
  vv_batch_head top = head;
  size_t at = 0;
  for (size_t child; (child = at * 2 + 1) < count; at = child) {
    if (child + 1 < count) child += heap[child + 1] < heap[child];
    if (head < heap[child]) break;
    if (!at) top = heap[child];
    heap[at] = heap[child];
  }
  heap[at] = head;
  return top;
}

// A batch stays out of the heap until its time comes, which keeps the heap small. Returns the time
// at which the next one is due.
static int64_t start_due_batches(vv_batches *batches) {
  vv_batch_head *heap = batches->heap.items;
  for (; batches->started < batches->list.count; batches->started++) {
    vv_batch_head head =
        head_of(&batches->list.items[batches->started], (uint32_t)batches->started);
    if (batches->heap.count && time_of(head) > time_of(*heap)) return time_of(head);
    size_t at = batches->heap.count++;
    for (; at && head < heap[(at - 1) / 2]; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = head;
  }
  return INT64_MAX;
}

// Merges until a batch is used up, another is due, or the window is full.
static void merge_started_batches(vv_batches *batches, vv_window *window, int64_t due) {
  vv_batch_head *heap = batches->heap.items;
  vv_batch *list = batches->list.items;
  size_t batch_count = batches->heap.count;
  const vv_event **out = window->events.items + window->events.count;
  const vv_event **full = window->events.items + VV_MAX(WINDOW_EVENTS, window->events.count + 1);
  for (vv_batch_head top = *heap; time_of(top) < due && out < full;) {
    vv_batch *batch = &list[(uint32_t)top];
    __builtin_prefetch((const char *)batch->next + 512);
    batch->next = vv_event_after(*out++ = batch->next);
    if (VV_UNLIKELY(batch->next == batch->end)) {
      vv_vec_push(&window->finished_slabs, batch->slab);
      replace_top(heap, --batches->heap.count, heap[batch_count - 1]);
      break;
    }
    top = replace_top(heap, batch_count, head_of(batch, (uint32_t)top));
  }
  window->events.count = (size_t)(out - window->events.items);
}

bool vv_batches_merge(vv_batches *batches, vv_window *window) {
  window->events.count = window->finished_slabs.count = 0;
  vv_vec_reserve(&window->events, WINDOW_EVENTS);
  for (int64_t due; due = start_due_batches(batches), batches->heap.count;) {
    if (window->events.count >= WINDOW_EVENTS &&
        time_of(*batches->heap.items) != (*vv_vec_last(&window->events))->ts) {
      break;
    }
    vv_vec_reserve(&window->events, 1);
    merge_started_batches(batches, window, due);
  }
  return window->events.count > 0;
}

void vv_batches_release(vv_batches *batches, const vv_window *window) {
  VV_EACH (index, &window->finished_slabs) {
    vv_slab *slab = &batches->slabs.items[*index];
    if (--slab->batch_count) continue;
    vv_pages_free(slab->bytes);
    slab->bytes = NULL;
  }
}

void vv_batches_free(vv_batches *batches) {
  VV_EACH (slab, &batches->slabs) vv_pages_free(slab->bytes);
  vv_vec_free(&batches->slabs);
  vv_vec_free(&batches->list);
  vv_vec_free(&batches->heap);
}
