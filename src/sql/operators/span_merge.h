// The heart of a span join: a merge of two lists of spans, one partition at a time.
#pragma once

#include "sql/engine/sort.h"

typedef struct {
  const vv_column *ts, *dur, *partition;  // of integers; the last two may be NULL
  vv_span rows;                           // by partition, which is not NULL, and then by `ts`
  bool is_padded;                         // the gaps between its spans take part too
} vv_span_list;

// Each array is from vv_pages_alloc. All zeros is an empty result.
typedef struct {
  int64_t *ts, *dur, *partition;
  uint32_t *rows[2];  // of the two lists; VV_NONE in a gap
  uint32_t count, capacity;
} vv_span_pairs;

bool vv_merge_spans(const vv_span_list lists[2], const atomic_bool *is_interrupted,
                    vv_span_pairs *pairs, vv_error *error);
void vv_span_pairs_free(vv_span_pairs *pairs);
