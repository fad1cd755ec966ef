#pragma once

#include "sql/engine/column.h"
#include "sql/result.h"

// Fills a result's column, which has room, from those rows of a table's. The cells of a text are
// left as numbers of the trace's strings.
void vv_copy_column(vv_result_column *column, const vv_column *source, const uint32_t *rows,
                    uint32_t count);
