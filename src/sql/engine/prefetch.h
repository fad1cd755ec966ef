// Asks the processor for the memory of rows that a scan is about to reach. Rows from an index or a
// sort lie far apart, as do the strings of a large trace, so each would wait for it.
#pragma once

#include "sql/engine/table.h"

enum { VV_MAX_PREFETCHED = 8, VV_PREFETCH_DISTANCE = 16, VV_STRINGS_IN_CACHE = 1 << 16 };

typedef struct {
  bool is_on;
  unsigned cell_count, far_count, text_count;
  vv_cells cells[VV_MAX_PREFETCHED];
  const vv_column *far[VV_MAX_PREFETCHED], *texts[VV_MAX_PREFETCHED];
} vv_prefetcher;

VV_INLINE void vv_prefetch_nothing(vv_prefetcher *self) {
  self->is_on = false;
  self->cell_count = self->far_count = self->text_count = 0;
}

// The column's own cells, or those of its first hop.
static inline void vv_prefetch_cells(vv_prefetcher *self, const vv_column *column) {
  vv_cells cells = column->hop_count ? column->hops[0] : column->cells;
  if (!cells.stride || self->cell_count == VV_MAX_PREFETCHED) return;
  self->cells[self->cell_count++] = cells;
  self->is_on = true;
}

// What those lead to. The hops of the catalog's tables lead to small ones.
static inline void vv_prefetch_values(vv_prefetcher *self, const vv_table *table,
                                      const vv_column *column) {
  if (!table->name && column->hop_count && column->cells.stride &&
      self->far_count < VV_MAX_PREFETCHED) {
    self->far[self->far_count++] = column;
  }
  if (column->type == VV_SQL_TEXT && column->kind == VV_CELL_HANDLE &&
      table->trace->strings.count > VV_STRINGS_IN_CACHE && self->text_count < VV_MAX_PREFETCHED) {
    self->texts[self->text_count++] = column;
  }
  self->is_on |= self->far_count || self->text_count;
}

// The cells of rows that are about to be read a column at a time.
static inline void vv_prefetch_all(const vv_prefetcher *self, vv_span rows) {
  for (unsigned i = 0; i < self->cell_count; i++) {
    for (uint32_t at = rows.begin; at < rows.end; at++) {
      __builtin_prefetch(vv_cell(self->cells[i], vv_span_at(rows, at)));
    }
  }
}

// Each step on the way to a value is fetched a few rows before the next one needs it.
VV_INLINE void vv_prefetch(const vv_prefetcher *self, vv_span rest) {
  enum { STEP = VV_PREFETCH_DISTANCE / 4 };
  if (vv_span_count(rest) <= VV_PREFETCH_DISTANCE) return;
  for (unsigned i = 0; i < self->cell_count; i++) {
    __builtin_prefetch(vv_cell(self->cells[i], vv_span_at(rest, rest.begin + 4 * STEP)));
  }
  for (unsigned i = 0; i < self->far_count; i++) {
    uint32_t row = vv_column_home_row(self->far[i], vv_span_at(rest, rest.begin + 3 * STEP));
    if (row != VV_NONE) __builtin_prefetch(vv_cell(self->far[i]->cells, row));
  }
  for (unsigned i = 0; i < self->text_count; i++) {
    const char **texts = self->texts[i]->trace->strings.texts;
    int64_t key;
    if (vv_column_read(self->texts[i], vv_span_at(rest, rest.begin + 2 * STEP), &key)) {
      __builtin_prefetch(&texts[key]);
    }
    if (vv_column_read(self->texts[i], vv_span_at(rest, rest.begin + STEP), &key)) {
      __builtin_prefetch(texts[key] - sizeof(uint32_t));
    }
  }
}
