// The stretches in which each slice of a thread was the innermost.
#include "analysis/groups.h"
#include "sql/tables/tables.h"

typedef struct {
  int64_t ts, dur;
  uint32_t slice, root;
} stretch;

typedef struct {
  int64_t since;  // the slice has been the innermost from here on
  uint32_t root;  // VV_NONE if it takes no part
} progress;

typedef struct {
  stretch *stretches;
  uint32_t count;
  progress *slices;
} flattener;

static void end_stretch(flattener *self, uint32_t slice, int64_t end) {
  progress at = self->slices[slice];
  if (end <= at.since) return;
  self->stretches[self->count++] = (stretch){at.since, end - at.since, slice, at.root};
}

static void enter(flattener *self, const vv_trace *trace, uint32_t slice) {
  const vv_slices *slices = &trace->slices;
  uint32_t parent = slices->parent[slice];
  uint32_t root = parent == VV_NONE ? slice : self->slices[parent].root;
  if (slices->dur[slice] <= 0 || vv_slice_utid(trace, slice) == VV_NONE) root = VV_NONE;
  self->slices[slice] = (progress){slices->ts[slice], root};
  if (root == VV_NONE || parent == VV_NONE) return;
  end_stretch(self, parent, slices->ts[slice]);
  int64_t *since = &self->slices[parent].since;
  *since = VV_MAX(*since, slices->ts[slice] + slices->dur[slice]);
}

static void flattened(vv_table *table) {
  const vv_slices *slices = &table->trace->slices;
  flattener self = {.stretches = VV_TABLE_ALLOC(table, stretch, 2 * (size_t)slices->count),
                    .slices = VV_TABLE_ALLOC(table, progress, slices->count)};
  for (uint32_t slice = 0; slice < slices->count; slice++) enter(&self, table->trace, slice);
  for (uint32_t slice = 0; slice < slices->count; slice++) {
    if (self.slices[slice].root == VV_NONE) continue;
    end_stretch(&self, slice, slices->ts[slice] + slices->dur[slice]);
  }
  vv_column slice = VV_IDS(VV_FIELD(self.stretches, slice));
  vv_table_set_rows(table, self.count);
  vv_table_add(table, "slice_id", slice);
  vv_table_add(table, "ts", VV_TIMES(VV_FIELD(self.stretches, ts)));
  vv_table_add(table, "dur", VV_INT64S(VV_FIELD(self.stretches, dur)));
  vv_table_borrow(table, slice, "_slice", "depth, name");
  vv_table_add(table, "root_id", VV_IDS(VV_FIELD(self.stretches, root)));
  vv_table_borrow(table, slice, "_slice",
                  "track_id, utid, tid, thread_name, upid, pid, process_name");
}

const vv_table_kind VV_FLAT_SLICE_TABLES[] = {{"_slice_flattened", flattened, true}, {0}};
