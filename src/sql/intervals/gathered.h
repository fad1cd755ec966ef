// The rows of any query, gathered for an operation on intervals.
#pragma once

#include "analysis/groups.h"
#include "base/buffer.h"
#include "model/trace_time.h"
#include "sql/value.h"

enum { VV_MAX_PARTITION_COLUMNS = 4 };

typedef struct {
  int64_t id, ts;
  union {
    int64_t dur;
    double value;  // of a sample
  };
  unsigned partition_width;
  vv_value partition[VV_MAX_PARTITION_COLUMNS];
} vv_gathered_row;

typedef struct {
  int64_t value;
  vv_string partition;
} vv_recent_partition;

typedef struct {
  uint64_t serial;  // tells it from one that had its address before
  bool has_samples;
  size_t count, capacity;
  int64_t *ids, *ts;
  union {
    int64_t *durs;
    double *values;
  };
  vv_string *partitions;
  // Most rows have the same partition as a recent one, which is then a single integer or none.
  vv_recent_partition recent[512];
  vv_strings keys;   // the partition columns of a row, packed
  vv_groups groups;  // by partition, in order of time
  vv_buffer key;
} vv_gathered;

void vv_gathered_add(vv_gathered *self, const vv_gathered_row *row);
// After the last row.
void vv_gathered_group(vv_gathered *self);
// Accepts NULL.
void vv_gathered_free(void *gathered);

// One of the columns that a key holds; NULL if it has fewer.
vv_value vv_partition_value(vv_text key, unsigned column);

// Where the row's partition would be remembered, and under which value; or NULL.
VV_INLINE vv_recent_partition *vv_recent_partition_of(vv_gathered *self, const vv_gathered_row *row,
                                                      int64_t *value) {
  *value = row->partition_width ? row->partition->integer : 0;
  if (row->partition_width > (row->partition->type == VV_VALUE_INTEGER)) return NULL;
  return &self->recent[(uint64_t)*value % VV_LENGTH(self->recent)];
}

// There must be room.
VV_INLINE void vv_gathered_store(vv_gathered *self, const vv_gathered_row *row,
                                 vv_string partition) {
  size_t at = self->count++;
  self->ids[at] = row->id;
  self->ts[at] = vv_clamp_time(row->ts);
  if (self->has_samples) {
    self->values[at] = row->value;
  } else {
    self->durs[at] = vv_clamp_time(row->dur);
  }
  self->partitions[at] = partition;
}

// False if it would have to allocate.
VV_INLINE bool vv_gathered_add_quickly(vv_gathered *self, const vv_gathered_row *row) {
  int64_t value;
  const vv_recent_partition *recent = vv_recent_partition_of(self, row, &value);
  if (self->count == self->capacity || !recent || !recent->partition || recent->value != value) {
    return false;
  }
  vv_gathered_store(self, row, recent->partition);
  return true;
}
