#include "sql/operators/span_merge.h"

#include "sql/engine/index.h"

enum { FIRST_CAPACITY = 256, UNFINISHED = -1 };

// A span or a gap.
typedef struct {
  uint32_t row;  // VV_NONE for a gap
  int64_t start, end;
  int64_t reach;  // the end, but the start of an unfinished span, which so counts as an instant
} stretch;

// Goes through the spans of one partition, and through the gaps if its list is padded.
typedef struct {
  const vv_span_list *list;
  vv_span rest;
  stretch at;
  int64_t covered;  // the furthest reach so far
} walker;

typedef struct {
  const vv_span_list *lists;
  const atomic_bool *is_interrupted;
  int64_t partition;
  vv_span_pairs *pairs;
  vv_tristate overlaps[2];  // what was last found of each list
  VV_VEC(stretch) open[2];  // those of each list that a later one of the other may meet
} merger;

VV_INLINE int64_t read_or_zero(const vv_column *column, uint32_t row) {
  int64_t key;
  return column && vv_column_read(column, row, &key) ? key : 0;
}

// False if it is empty.
VV_INLINE bool enter_gap(walker *self) {
  int64_t end = vv_span_count(self->rest)
                    ? read_or_zero(self->list->ts, vv_span_at(self->rest, self->rest.begin))
                    : INT64_MAX;
  self->at = (stretch){VV_NONE, self->covered, end, end};
  return self->covered < end;
}

// False if no span is left.
VV_INLINE bool enter_span(walker *self) {
  if (!vv_span_count(self->rest)) return false;
  stretch *span = &self->at;
  span->row = vv_span_at(self->rest, self->rest.begin++);
  span->start = read_or_zero(self->list->ts, span->row);
  int64_t dur = read_or_zero(self->list->dur, span->row);
  if (__builtin_add_overflow(span->start, dur, &span->end)) {
    span->end = dur < 0 ? INT64_MIN : INT64_MAX;
  }
  span->reach = dur == UNFINISHED ? span->start : span->end;
  self->covered = VV_MAX(self->covered, span->reach);
  return true;
}

VV_INLINE bool advance(walker *self) {
  return (self->list->is_padded && self->at.row != VV_NONE && enter_gap(self)) || enter_span(self);
}

static bool begin(walker *self, const vv_span_list *list, vv_span rows) {
  *self = (walker){.list = list, .rest = rows, .covered = INT64_MIN};
  return advance(self);
}

VV_INLINE bool holds_start_of(stretch self, stretch other) {
  return other.start >= self.start && other.start < self.reach;
}

VV_INLINE bool meet(stretch a, stretch b) {
  if (a.row == VV_NONE && b.row == VV_NONE) return false;
  bool are_spans = a.row != VV_NONE && b.row != VV_NONE;
  return (are_spans && a.start == b.start) || holds_start_of(a, b) || holds_start_of(b, a);
}

// A gap gives way to a span that ends with it.
VV_INLINE bool ends_first(stretch a, stretch b) {
  return a.reach < b.reach || (a.reach == b.reach && a.row == VV_NONE && b.row != VV_NONE);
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

VV_INLINE void add_if_they_meet(merger *self, stretch a, stretch b) {
  if (!meet(a, b)) return;
  vv_span_pairs *pairs = self->pairs;
  if (pairs->count == pairs->capacity) grow(pairs);
  uint32_t at = pairs->count++;
  pairs->ts[at] = VV_MAX(a.start, b.start);
  pairs->dur[at] = (int64_t)((uint64_t)VV_MIN(a.end, b.end) - (uint64_t)pairs->ts[at]);
  pairs->partition[at] = self->partition;
  pairs->rows[0][at] = a.row;
  pairs->rows[1][at] = b.row;
}

static bool has_overlaps(walker side) {
  for (int64_t covered = side.covered; enter_span(&side); covered = side.covered) {
    if (side.at.start < covered) return true;
  }
  return false;
}

// A list without partitions has the same rows each time, so it is checked once.
static bool side_overlaps(merger *self, int side, const walker *rows) {
  if (rows->list->partition || !self->overlaps[side]) {
    self->overlaps[side] = has_overlaps(*rows) ? VV_YES : VV_NO;
  }
  return self->overlaps[side] == VV_YES;
}

static void meet_open_stretches(merger *self, int side, stretch next) {
  size_t kept = 0;
  VV_EACH (other, &self->open[!side]) {
    if (other->reach <= next.start && other->start != next.start) continue;
    add_if_they_meet(self, side ? *other : next, side ? next : *other);
    self->open[!side].items[kept++] = *other;
  }
  self->open[!side].count = kept;
  vv_vec_push(&self->open[side], next);
}

// Finds every pair that meets, in order of the later start.
static void sweep(merger *self, walker sides[2]) {
  self->open[0].count = self->open[1].count = 0;
  for (bool has_more[2] = {true, true}; (has_more[0] || has_more[1]) && !*self->is_interrupted;) {
    int side = !has_more[0] || (has_more[1] && sides[1].at.start < sides[0].at.start);
    meet_open_stretches(self, side, sides[side].at);
    has_more[side] = advance(&sides[side]);
  }
}

// Perfetto forbids overlaps within a list. Without any, this pairs instants just as it does.
static void merge_partition(merger *self, const vv_span rows[2]) {
  walker sides[2], *a = &sides[0], *b = &sides[1];
  if (!begin(a, &self->lists[0], rows[0]) || !begin(b, &self->lists[1], rows[1])) return;
  if (side_overlaps(self, 0, a) || side_overlaps(self, 1, b)) {
    sweep(self, sides);
    return;
  }
  do {
    add_if_they_meet(self, a->at, b->at);
  } while (ends_first(a->at, b->at) ? advance(a) : advance(b));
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

static bool merge_all(void *context, vv_error *error) {
  merger *self = context;
  const vv_span_list *lists = self->lists;
  vv_span rest[2] = {lists[0].rows, lists[1].rows};
  if (!lists[0].partition && !lists[1].partition) merge_partition(self, rest);
  while (!*self->is_interrupted && find_lowest_partition(lists, rest, &self->partition)) {
    // A list without partitions takes part in each of the other's.
    vv_span rows[2] = {rest[0], rest[1]};
    for (int side = 0; side < 2; side++) {
      if (!lists[side].partition) continue;
      rows[side] = vv_span_between(rest[side], lists[side].partition, INT64_MIN, self->partition);
      rest[side].begin = rows[side].end;
    }
    merge_partition(self, rows);
  }
  return !*self->is_interrupted || vv_fail(error, "%s", sqlite3_errstr(SQLITE_INTERRUPT));
}

bool vv_merge_spans(const vv_span_list lists[2], const atomic_bool *is_interrupted,
                    vv_span_pairs *pairs, vv_error *error) {
  merger self = {.lists = lists, .is_interrupted = is_interrupted, .pairs = pairs};
  bool succeeded = vv_guard(merge_all, &self, error);
  vv_vec_free(&self.open[0]);
  vv_vec_free(&self.open[1]);
  return succeeded;
}

void vv_span_pairs_free(vv_span_pairs *pairs) {
  vv_pages_free(pairs->ts);
  vv_pages_free(pairs->dur);
  vv_pages_free(pairs->partition);
  vv_pages_free(pairs->rows[0]);
  vv_pages_free(pairs->rows[1]);
}
