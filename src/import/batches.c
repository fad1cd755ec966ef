#include "import/batches.h"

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

// The time of a batch's next event above the batch's place, so that one comparison orders both.
struct vv_batch_head {
  __int128 order;
  vv_batch *batch;
};

VV_INLINE __int128 order_of(const vv_batch *batch) {
  return (__int128)batch->next->ts * ((__int128)1 << 64) + batch->place;
}

static int by_first_event(const void *a, const void *b) {
  return VV_COMPARE(order_of(a), order_of(b));
}

void vv_batches_start_merge(vv_batches *batches) {
  vv_vec_sort(&batches->list, by_first_event);
  vv_vec_reserve(&batches->heap, batches->list.count);
}

VV_INLINE void replace_top(struct vv_batch_head *heap, size_t count, struct vv_batch_head head) {
  size_t at = 0;
  for (size_t child; (child = at * 2 + 1) < count; at = child) {
    if (child + 1 < count) child += heap[child + 1].order < heap[child].order;
    if (head.order < heap[child].order) break;
    heap[at] = heap[child];
  }
  heap[at] = head;
}

// A batch stays out of the heap until its time comes, which keeps the heap small. Returns the time
// at which the next one is due.
static int64_t start_due_batches(vv_batches *batches) {
  struct vv_batch_head *heap = batches->heap.items;
  for (; batches->started < batches->list.count; batches->started++) {
    vv_batch *batch = &batches->list.items[batches->started];
    if (batches->heap.count && batch->next->ts > heap->batch->next->ts) return batch->next->ts;
    struct vv_batch_head head = {order_of(batch), batch};
    size_t at = batches->heap.count++;
    for (; at && head.order < heap[(at - 1) / 2].order; at = (at - 1) / 2) {
      heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = head;
  }
  return INT64_MAX;
}

bool vv_batches_merge(vv_batches *batches, vv_window *window) {
  window->events.count = window->finished_slabs.count = 0;
  struct vv_batch_head *heap = batches->heap.items;
  int64_t due = start_due_batches(batches);
  for (int64_t last_ts = INT64_MIN; batches->heap.count;) {
    vv_batch *batch = heap->batch;
    const vv_event *event = batch->next;
    if (event->ts >= due) {
      due = start_due_batches(batches);
      continue;
    }
    if (window->events.count >= WINDOW_EVENTS && event->ts != last_ts) break;
    last_ts = event->ts;
    vv_vec_push(&window->events, event);
    batch->next = vv_event_after(event);
    __builtin_prefetch((const char *)event + 512);
    if (VV_LIKELY(batch->next != batch->end)) {
      replace_top(heap, batches->heap.count, (struct vv_batch_head){order_of(batch), batch});
      continue;
    }
    vv_vec_push(&window->finished_slabs, batch->slab);
    if (--batches->heap.count) {
      replace_top(heap, batches->heap.count, heap[batches->heap.count]);
    } else {
      due = start_due_batches(batches);
    }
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
