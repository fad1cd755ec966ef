// Finding rows by key without reading them all.
#pragma once

#include "sql/engine/sort.h"
#include "sql/engine/study.h"

// The part of `rows` whose keys lie from `lowest` to `highest`. The keys must rise along `rows`.
vv_span vv_span_between(vv_span rows, const vv_column *column, int64_t lowest, int64_t highest);

// `scratch` holds the memory of a sort in the meantime, and is left empty.
void vv_index_build(vv_table *table, unsigned number, vv_row_list *scratch);

// The rows with this key, in rising order. The index must be ready.
vv_span vv_index_find(const vv_table *table, unsigned column, int64_t key);
