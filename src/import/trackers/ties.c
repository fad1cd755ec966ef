#include "import/trackers/ties.h"

struct vv_ranked_event {
  int64_t rank;
  uint32_t position;
  uint32_t outer_begin;  // for a begin: the one that was open on its thread before it
  const vv_event *event;
};

static const int64_t EARLY_END = INT64_MIN, AS_WRITTEN = 0;

static const vv_chrome_event *as_json(const vv_event *event) {
  const vv_chrome_event *chrome = (const vv_chrome_event *)event;
  bool is_chrome = event->kind == VV_KIND_CHROME || event->kind == VV_KIND_FULL_CHROME;
  return is_chrome && chrome->flags & VV_CHROME_FROM_JSON ? chrome : NULL;
}

static uint64_t thread_key(const vv_chrome_event *event) {
  return vv_hash_pair((uint64_t)event->pid, (uint64_t)event->tid);
}

// An end that follows its own begin closes a slice of no length, and must stay after it.
static int64_t rank_of_end(vv_tie_breaker *self, const vv_chrome_event *end) {
  uint32_t position = vv_map_get(&self->open_begins, thread_key(end));
  if (position == VV_NONE) return EARLY_END;
  const struct vv_ranked_event *begin = &self->ranked.items[position];
  if (end->name && end->name != as_json(begin->event)->name) return EARLY_END;
  vv_map_put(&self->open_begins, thread_key(end), begin->outer_begin);
  return AS_WRITTEN;
}

static uint32_t stream_of(const vv_importer *importer, const vv_event *event) {
  if (event->kind >= VV_FIRST_USER_KIND) return event->kind < VV_FIRST_PACKET_KIND;
  size_t stream = vv_kernel_stream(event->cpu, event->kind);
  return 2 + (stream < importer->stream_ranks.count ? importer->stream_ranks.items[stream] : 0);
}

static struct vv_ranked_event rank(vv_tie_breaker *self, const vv_importer *importer,
                                   const vv_event *event) {
  struct vv_ranked_event ranked = {AS_WRITTEN, (uint32_t)self->ranked.count, VV_NONE, event};
  const vv_chrome_event *json = importer->has_complete_events ? as_json(event) : NULL;
  if (!json) {
    uint32_t stream = stream_of(importer, event);
    if (stream != self->last_stream) ranked.rank = 1 + (int64_t)stream;
    return ranked;
  }
  if (event->detail == 'X') ranked.rank = -json->dur;
  if (event->detail == 'E') ranked.rank = rank_of_end(self, json);
  if (event->detail == 'B') {
    uint32_t *open = vv_map_at(&self->open_begins, thread_key(json));
    ranked.outer_begin = *open;
    *open = ranked.position;
  }
  return ranked;
}

static int by_rank(const void *left, const void *right) {
  const struct vv_ranked_event *a = left, *b = right;
  return a->rank != b->rank ? VV_COMPARE(a->rank, b->rank) : VV_COMPARE(a->position, b->position);
}

static void order_group(vv_tie_breaker *self, const vv_importer *importer, const vv_event **events,
                        size_t count) {
  self->ranked.count = 0;
  bool in_order = true;
  for (size_t i = 0; i < count; i++) {
    vv_vec_push(&self->ranked, rank(self, importer, events[i]));
    in_order &= !i || self->ranked.items[i - 1].rank <= self->ranked.items[i].rank;
  }
  if (!in_order) vv_vec_sort(&self->ranked, by_rank);
  for (size_t i = 0; i < count; i++) {
    const vv_chrome_event *json = as_json(events[i] = self->ranked.items[i].event);
    if (json && json->event.detail == 'B') vv_map_take(&self->open_begins, thread_key(json));
  }
}

void vv_break_ties(vv_tie_breaker *breaker, const vv_importer *importer, vv_window *window) {
  if (!importer->has_complete_events && !importer->stream_ranks.count) return;
  const vv_event **events = window->events.items;
  size_t count = window->events.count;
  for (size_t first = 0, end; first < count; first = end) {
    for (end = first + 1; end < count && events[end]->ts == events[first]->ts;) end++;
    if (end - first == 1) continue;
    if (first) breaker->last_stream = stream_of(importer, events[first - 1]);
    order_group(breaker, importer, events + first, end - first);
  }
  breaker->last_stream = stream_of(importer, events[count - 1]);
}

void vv_tie_breaker_free(vv_tie_breaker *breaker) {
  vv_vec_free(&breaker->ranked);
  vv_map_free(&breaker->open_begins);
}
