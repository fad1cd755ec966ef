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
  VV_VEC(int64_t) ids, ts, durs;
  VV_VEC(double) values;
  VV_VEC(vv_string) partitions;
  vv_strings keys;   // the partition columns of a row, packed
  vv_groups groups;  // by partition, in order of time
  vv_buffer key;
} vv_gathered;

bool vv_gathering_register(sqlite3 *db);

// NULL if there were no rows.
const vv_gathered *vv_gathered_in(sqlite3_value *value);

// Gives one of the columns that a key holds.
void vv_result_partition(sqlite3_context *result, vv_text key, unsigned column);
