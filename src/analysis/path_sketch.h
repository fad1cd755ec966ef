// Finds the heaviest of millions of call paths without storing any. A path adds its time to the
// cell that its hash picks, so a cell may overstate a path but never understates one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

typedef struct {
  float wall, cpu;
} vv_path_cell;

// All zeros has no cells.
typedef struct {
  vv_path_cell *cells;
  uint32_t count;
  vv_path_cell bar;  // a path is heavy if it is above this in either time
} vv_path_sketch;

// Few paths should share a cell, so make one for each call.
void vv_path_sketch_create(vv_path_sketch *sketch, uint32_t cell_count);
void vv_path_sketch_free(vv_path_sketch *sketch);

VV_INLINE vv_path_cell *vv_path_cell_of(const vv_path_sketch *sketch, uint64_t path_hash) {
  return &sketch->cells[(path_hash >> 32) * sketch->count >> 32];
}

// Once all times are added: lets up to `most` cells be heavy by each time. Returns how many other
// cells have any time, and so at least how many paths are not heavy.
size_t vv_path_sketch_set_bar(vv_path_sketch *sketch, size_t most);

VV_INLINE bool vv_is_heavy(const vv_path_sketch *sketch, const vv_path_cell *cell) {
  return cell->wall > sketch->bar.wall || cell->cpu > sketch->bar.cpu;
}
