// The rows of any query, gathered for an operation on intervals. Each of these aggregates gives a
// pointer, which only the table functions of operations.h can take:
//
//     _intervals(id, ts, dur, partition...)     _samples(id, ts, value, partition...)
#pragma once

#include <sqlite3.h>

#include "analysis/groups.h"
#include "base/buffer.h"

enum { VV_MAX_PARTITION_COLUMNS = 4 };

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
  vv_recent_partition recent[512];
  vv_strings keys;   // the partition columns of a row, packed
  vv_groups groups;  // by partition, in order of time
  vv_buffer key;
} vv_gathered;

bool vv_gathering_register(sqlite3 *db);

// NULL if there were no rows.
const vv_gathered *vv_gathered_in(sqlite3_value *value);

// False unless that column of the key is an integer.
bool vv_partition_integer(vv_text key, unsigned column, int64_t *integer);

// Gives one of the columns that a key holds.
void vv_result_partition(sqlite3_context *result, vv_text key, unsigned column);
