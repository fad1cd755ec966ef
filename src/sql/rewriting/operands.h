// Has an operation on intervals read an operand from the columns, and not through an aggregate:
//
//   SELECT _intervals(id, ts, dur) FROM slice
//
// becomes `SELECT _intervals_of('SELECT id, ts, dur FROM slice')`.
#pragma once

#include "sql/rewriting/stored_select.h"

bool vv_gathers_operand(vv_text select);

// For a SELECT that does. False leaves it as it is.
bool vv_gather_in_runs(const vv_surroundings *around, vv_text select, vv_buffer *replacement);
