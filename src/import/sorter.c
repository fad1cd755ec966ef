#include "import/batches.h"

struct vv_sort_key {
  int64_t ts;
  size_t offset;
};

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

// One stable counting pass over the bits from `shift` up.
static void sort_by_digit(vv_sorter *sorter, int64_t earliest, unsigned shift) {
  uint32_t starts[DIGITS] = {0};
  const struct vv_sort_key *keys = sorter->keys.items;
  struct vv_sort_key *sorted = sorter->spare.items;
  size_t count = sorter->keys.count;
  for (size_t i = 0; i < count; i++)
    starts[(uint64_t)(keys[i].ts - earliest) >> shift & (DIGITS - 1)]++;
  for (uint32_t digit = 0, total = 0; digit < DIGITS; digit++) {
    total += starts[digit];
    starts[digit] = total - starts[digit];
  }
  for (size_t i = 0; i < count; i++) {
    sorted[starts[(uint64_t)(keys[i].ts - earliest) >> shift & (DIGITS - 1)]++] = keys[i];
  }
  __auto_type unsorted = sorter->keys;
  sorter->keys = sorter->spare;
  sorter->keys.count = count;
  sorter->spare = unsorted;
}

void vv_sorter_sort(vv_sorter *sorter, const vv_buffer *events) {
  if (events->count / sizeof(vv_event) > UINT32_MAX) vv_out_of_memory();
  memset(sorter->kind_counts, 0, sizeof sorter->kind_counts);
  sorter->keys.count = sorter->spare.count = sorter->out_of_range = 0;
  sorter->size = events->count;
  vv_vec_reserve(&sorter->keys, events->count / sizeof(vv_event));

  struct vv_sort_key *keys = sorter->keys.items;
  size_t count = 0;
  int64_t earliest = INT64_MAX, latest = INT64_MIN;
  bool in_order = true;
  for (size_t offset = 0, size; offset < events->count; offset += size) {
    const vv_event *event = (const vv_event *)(events->items + offset);
    size = vv_event_size(event);
    if (VV_UNLIKELY(event->ts > VV_MAX_TIME || event->ts < -VV_MAX_TIME)) {
      sorter->out_of_range++;
      sorter->size -= size;
      continue;
    }
    in_order &= event->ts >= latest;
    earliest = VV_MIN(earliest, event->ts);
    latest = VV_MAX(latest, event->ts);
    sorter->kind_counts[event->kind]++;
    keys[count++] = (struct vv_sort_key){event->ts, offset};
  }
  sorter->keys.count = count;
  sorter->in_order = in_order;
  if (in_order) return;

  vv_vec_reserve(&sorter->spare, count);
  uint64_t span = (uint64_t)(latest - earliest);
  for (unsigned shift = 0; shift < 64 && span >> shift; shift += DIGIT_BITS) {
    sort_by_digit(sorter, earliest, shift);
  }
}

void vv_sorter_copy(const vv_sorter *sorter, const vv_buffer *events, char *batch) {
  if (sorter->in_order && !sorter->out_of_range) {
    memcpy(batch, events->items, sorter->size);
    return;
  }
  for (size_t i = 0; i < sorter->keys.count; i++) {
    const char *event = events->items + sorter->keys.items[i].offset;
    size_t size = vv_event_size((const vv_event *)event);
    // A fixed size spares the common records a branch; both buffers have room for the excess.
    memcpy(batch, event, VV_COPY_SIZE);
    if (size > VV_COPY_SIZE) memcpy(batch, event, size);
    batch += size;
  }
}

void vv_sorter_free(vv_sorter *sorter) {
  vv_vec_free(&sorter->keys);
  vv_vec_free(&sorter->spare);
}
