#include "sql/engine/index.h"

// The first place from `begin` whose key is over `limit`.
VV_INLINE uint32_t first_above(vv_span rows, const vv_column *column, int64_t limit) {
  while (rows.begin < rows.end) {
    uint32_t middle = rows.begin + vv_span_count(rows) / 2;
    int64_t key = 0;
    vv_column_read(column, vv_span_at(rows, middle), &key);
    *(key > limit ? &rows.end : &rows.begin) = middle + (key <= limit);
  }
  return rows.begin;
}

// The same, for a place that is likely to be near the start.
static uint32_t first_above_nearby(vv_span rows, const vv_column *column, int64_t limit) {
  for (uint64_t step = 1; step < vv_span_count(rows); step *= 4) {
    int64_t key = 0;
    vv_column_read(column, vv_span_at(rows, rows.begin + step), &key);
    *(key > limit ? &rows.end : &rows.begin) = rows.begin + step;
  }
  return first_above(rows, column, limit);
}

vv_span vv_span_between(vv_span rows, const vv_column *column, int64_t lowest, int64_t highest) {
  if (lowest > INT64_MIN) rows.begin = first_above(rows, column, lowest - 1);
  if (highest < INT64_MAX) rows.end = first_above_nearby(rows, column, highest);
  return rows;
}

VV_INLINE void measure(vv_span rows, const vv_column *column, vv_column_index *index) {
  int64_t lowest = INT64_MAX, highest = INT64_MIN, key;
  uint32_t count = 0;
  for (uint32_t at = 0; at < rows.end; at++) {
    if (!vv_column_read(column, vv_span_at(rows, at), &key)) continue;
    lowest = VV_MIN(lowest, key);
    highest = VV_MAX(highest, key);
    count++;
  }
  index->lowest = lowest;
  index->highest = highest;
  index->count = count;
}

// False if the keys lie too far apart for it.
VV_INLINE bool build_by_counting(vv_span rows, const vv_column *column, vv_column_index *index) {
  measure(rows, column, index);
  uint64_t span = (uint64_t)index->highest - (uint64_t)index->lowest;
  if (!index->count || span >= 4 * (uint64_t)index->count + 4096) return false;
  uint32_t *sorted = index->rows = vv_pages_resize(index->rows, index->count, sizeof *sorted);
  index->starts = vv_pages_alloc(span + 3, sizeof *index->starts);
  // Filling moves each start on to the next one's place, so they are counted one place ahead.
  uint32_t *next = index->starts + 1;
  int64_t key, lowest = index->lowest;
  for (uint32_t at = 0; at < rows.end; at++) {
    if (vv_column_read(column, vv_span_at(rows, at), &key)) next[key - lowest + 1]++;
  }
  for (size_t i = 1; i <= span; i++) next[i] += next[i - 1];
  for (uint32_t at = 0; at < rows.end; at++) {
    uint32_t row = vv_span_at(rows, at);
    if (vv_column_read(column, row, &key)) sorted[next[key - lowest]++] = row;
  }
  return true;
}

static void build_by_sorting(const vv_table *table, const vv_column *column, vv_column_index *index,
                             vv_row_list *list) {
  vv_row_list_reserve(list, index->count);
  list->count = 0;
  for (uint32_t at = 0; at < table->rows.end; at++) {
    int64_t key;
    uint32_t row = vv_span_at(table->rows, at);
    if (vv_column_read(column, row, &key)) list->rows[list->count++] = row;
  }
  vv_row_list_sort(list, column, NULL, false);
  index->rows = list->rows;
  list->rows = NULL;
  vv_row_list_free(list);
}

// Most joins are on ids, so the loops are compiled once more for those alone.
void vv_index_build(vv_table *table, unsigned number, vv_row_list *scratch) {
  vv_column_index *index = &table->studies[number].index;
  const vv_column *column = &table->columns[number], ids = VV_INTEGERS(ID, column->cells);
  bool is_built = column->kind == VV_CELL_ID && !column->hop_count
                      ? build_by_counting(table->rows, &ids, index)
                      : build_by_counting(table->rows, column, index);
  if (!is_built) build_by_sorting(table, column, index, scratch);
  index->ready = true;
}

vv_span vv_index_find(const vv_table *table, unsigned column, int64_t key) {
  const vv_column_index *index = &table->studies[column].index;
  if (key < index->lowest || key > index->highest) return (vv_span){0};
  if (!index->starts) {
    return vv_span_between((vv_span){index->rows, 0, index->count}, &table->columns[column], key,
                           key);
  }
  const uint32_t *start = &index->starts[key - index->lowest];
  return (vv_span){index->rows, start[0], start[1]};
}
