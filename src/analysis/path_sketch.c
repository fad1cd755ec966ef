#include "analysis/path_sketch.h"

#include "base/hash.h"
#include "base/vec.h"

// Positive floats are in the order of their bits, so the upper bits make a histogram.
enum { BIN_SHIFT = 15, BINS = 1 << (31 - BIN_SHIFT) };

void vv_path_sketch_create(vv_path_sketch *sketch, uint32_t cell_count) {
  *sketch =
      (vv_path_sketch){vv_pages_alloc(cell_count, sizeof *sketch->cells), .count = cell_count};
}

void vv_path_sketch_free(vv_path_sketch *sketch) {
  vv_pages_free(sketch->cells);
  *sketch = (vv_path_sketch){0};
}

// The top of the highest bin that no longer fits.
static float bar_for(const uint32_t *bins, size_t most) {
  uint32_t bin = BINS - 1;
  for (size_t above = 0; bin && (above += bins[bin]) <= most;) bin--;
  uint32_t bits = ((bin + 1) << BIN_SHIFT) - 1;
  float bar;
  memcpy(&bar, &bits, sizeof bar);
  return bar;
}

size_t vv_path_sketch_set_bar(vv_path_sketch *sketch, size_t most) {
  const vv_path_cell *cells = sketch->cells, *end = cells + sketch->count;
  uint32_t *wall_bins = vv_alloc(2 * (size_t)BINS, sizeof *wall_bins), *cpu_bins = wall_bins + BINS;
  for (const vv_path_cell *cell = cells; cell < end; cell++) {
    if (cell->wall > 0) wall_bins[vv_load32(&cell->wall) >> BIN_SHIFT]++;
    if (cell->cpu > 0) cpu_bins[vv_load32(&cell->cpu) >> BIN_SHIFT]++;
  }
  sketch->bar = (vv_path_cell){bar_for(wall_bins, most), bar_for(cpu_bins, most)};
  free(wall_bins);
  size_t light = 0;
  for (const vv_path_cell *cell = cells; cell < end; cell++) {
    light += cell->wall > 0 && !vv_is_heavy(sketch, cell);
  }
  return light;
}
