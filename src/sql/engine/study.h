// What is worked out about a column when a query first needs it, and kept.
#pragma once

#include "sql/engine/zones.h"

typedef struct {
  bool ready;
  uint32_t *rows;  // those that are not NULL, by key and then by number
  uint32_t count;
  // If the keys lie close together, those of key k start at rows[starts[k - lowest]].
  uint32_t *starts;
  int64_t lowest, highest;
} vv_column_index;

typedef struct {
  double value;
  vv_string string;
} vv_numeric_string;

typedef struct vv_column_study {
  vv_tristate rises, saturates;
  double rows_per_key;  // 0 until it is estimated
  vv_column_index index;
  uint64_t unindexed_work;   // rows that lookups visited for want of the index
  VV_VEC(vv_zones *) zones;  // for each list of rows that scans have tested it on
  VV_VEC(vv_string) strings;
  uint32_t *ranks;
  bool has_strings, has_ranks, has_numeric_strings;
  VV_VEC(vv_numeric_string) numeric_strings;  // by value
} vv_column_study;

// Whether the column is numeric, has no NULL and never falls from one row to the next.
bool vv_column_rises(vv_table *table, unsigned column);

// Whether any key is the lowest or the highest that there can be.
bool vv_column_saturates(vv_table *table, unsigned column);

// A few hundred rows from all over the span, or all of a small one.
enum { VV_SAMPLE_SIZE = 256 };
uint32_t vv_span_sample(vv_span span, uint32_t rows[VV_SAMPLE_SIZE]);

// How many rows a lookup is likely to find, at least 1.
double vv_column_rows_per_key(vv_table *table, unsigned column);

// For a text column: by string number, a number that sorts as the string does.
const uint32_t *vv_column_ranks(vv_table *table, unsigned column);

// For a text column: its study, with `numeric_strings` filled in.
const vv_column_study *vv_column_numeric_strings(vv_table *table, unsigned column);

void vv_column_study_free(vv_column_study *study);
