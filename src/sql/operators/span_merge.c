#include "sql/operators/span_merge.h"

#include "sql/engine/index.h"

enum { FIRST_CAPACITY = 256, UNFINISHED = -1 };

// Goes through the spans of one partition, and through the gaps if its list is padded.
typedef struct {
  const vv_span_list *list;
  vv_span rest;
  uint32_t row;  // VV_NONE in a gap
  int64_t start, end;
  int64_t reach;  // the end, but the start of an unfinished span, which so counts as an instant
} walker;

VV_INLINE int64_t read_or_zero(const vv_column *column, uint32_t row) {
  int64_t key;
  return column && vv_column_read(column, row, &key) ? key : 0;
}

// False if it is empty.
VV_INLINE bool enter_gap(walker *self) {
  self->row = VV_NONE;
  self->start = self->reach;
  self->end = self->reach =
      vv_span_count(self->rest)
          ? read_or_zero(self->list->ts, vv_span_at(self->rest, self->rest.begin))
          : INT64_MAX;
  return self->start != self->end;
}

// False if no span is left.
VV_INLINE bool enter_span(walker *self) {
  if (!vv_span_count(self->rest)) return false;
  self->row = vv_span_at(self->rest, self->rest.begin++);
  self->start = read_or_zero(self->list->ts, self->row);
  int64_t dur = read_or_zero(self->list->dur, self->row);
  if (__builtin_add_overflow(self->start, dur, &self->end)) {
    self->end = dur < 0 ? INT64_MIN : INT64_MAX;
  }
  self->reach = dur == UNFINISHED ? self->start : self->end;
  return true;
}

VV_INLINE bool advance(walker *self) {
  return (self->list->is_padded && self->row != VV_NONE && enter_gap(self)) || enter_span(self);
}

VV_INLINE bool holds_start_of(const walker *self, const walker *other) {
  return other->start >= self->start && other->start < self->reach;
}

VV_INLINE bool meet(const walker *a, const walker *b) {
  if (a->row == VV_NONE && b->row == VV_NONE) return false;
  bool are_spans = a->row != VV_NONE && b->row != VV_NONE;
  return (are_spans && a->start == b->start) || holds_start_of(a, b) || holds_start_of(b, a);
}

// A gap gives way to a span that ends with it.
VV_INLINE bool ends_first(const walker *a, const walker *b) {
  return a->reach < b->reach || (a->reach == b->reach && a->row == VV_NONE && b->row != VV_NONE);
}

static void grow(vv_span_pairs *pairs) {
  if (pairs->capacity > VV_NONE / 2) vv_out_of_memory();
  uint32_t capacity = VV_MAX(2 * pairs->capacity, FIRST_CAPACITY);
  pairs->ts = vv_pages_resize(pairs->ts, capacity, sizeof *pairs->ts);
  pairs->dur = vv_pages_resize(pairs->dur, capacity, sizeof *pairs->dur);
  pairs->partition = vv_pages_resize(pairs->partition, capacity, sizeof *pairs->partition);
  for (int side = 0; side < 2; side++) {
    pairs->rows[side] = vv_pages_resize(pairs->rows[side], capacity, sizeof(uint32_t));
  }
  pairs->capacity = capacity;
}

VV_INLINE void add_pair(vv_span_pairs *pairs, const walker *a, const walker *b, int64_t partition) {
  if (pairs->count == pairs->capacity) grow(pairs);
  uint32_t at = pairs->count++;
  pairs->ts[at] = VV_MAX(a->start, b->start);
  pairs->dur[at] = (int64_t)((uint64_t)VV_MIN(a->end, b->end) - (uint64_t)pairs->ts[at]);
  pairs->partition[at] = partition;
  pairs->rows[0][at] = a->row;
  pairs->rows[1][at] = b->row;
}

static bool begin(walker *self, const vv_span_list *list, vv_span rows) {
  *self = (walker){.list = list, .rest = rows, .reach = INT64_MIN};
  return (list->is_padded && enter_gap(self)) || enter_span(self);
}

static void merge_partition(const vv_span_list lists[2], const vv_span rows[2], int64_t partition,
                            vv_span_pairs *pairs) {
  walker a, b;
  if (!begin(&a, &lists[0], rows[0]) || !begin(&b, &lists[1], rows[1])) return;
  do {
    if (meet(&a, &b)) add_pair(pairs, &a, &b, partition);
  } while (ends_first(&a, &b) ? advance(&a) : advance(&b));
}

// False if neither list has a partition left.
static bool find_lowest_partition(const vv_span_list lists[2], const vv_span rest[2],
                                  int64_t *lowest) {
  bool is_found = false;
  for (int side = 0; side < 2; side++) {
    if (!lists[side].partition || !vv_span_count(rest[side])) continue;
    int64_t first = read_or_zero(lists[side].partition, vv_span_at(rest[side], rest[side].begin));
    if (!is_found || first < *lowest) *lowest = first;
    is_found = true;
  }
  return is_found;
}

bool vv_merge_spans(const vv_span_list lists[2], const atomic_bool *is_interrupted,
                    vv_span_pairs *pairs) {
  vv_span rest[2] = {lists[0].rows, lists[1].rows};
  if (!lists[0].partition && !lists[1].partition) merge_partition(lists, rest, 0, pairs);
  for (int64_t partition = 0; !*is_interrupted && find_lowest_partition(lists, rest, &partition);) {
    // A list without partitions takes part in each of the other's.
    vv_span rows[2] = {rest[0], rest[1]};
    for (int side = 0; side < 2; side++) {
      if (!lists[side].partition) continue;
      rows[side] = vv_span_between(rest[side], lists[side].partition, INT64_MIN, partition);
      rest[side].begin = rows[side].end;
    }
    merge_partition(lists, rows, partition, pairs);
  }
  return !*is_interrupted;
}

void vv_span_pairs_free(vv_span_pairs *pairs) {
  vv_pages_free(pairs->ts);
  vv_pages_free(pairs->dur);
  vv_pages_free(pairs->partition);
  vv_pages_free(pairs->rows[0]);
  vv_pages_free(pairs->rows[1]);
}
