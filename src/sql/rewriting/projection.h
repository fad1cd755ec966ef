// Splits one SELECT in two: an inner one that gives the columns c0, c1... and an outer one over a
// table of those, in which window functions are columns too.
//
//   SELECT name, lead(ts) OVER (ORDER BY ts) - ts AS gap FROM slice WHERE depth = 0
//
// has the inputs `name, ts` and becomes `SELECT _p.c0 AS "name", _p.w0 - _p.c1 AS "gap" FROM ...`.
#pragma once

#include "base/buffer.h"
#include "sql/operators/windows.h"
#include "sql/rewriting/select.h"

typedef struct {
  vv_text expression;
  unsigned width;  // more than 1 only for a star
  bool is_shown;   // the outer SELECT names it, so its affinity matters
} vv_projected;

// Set the first three members, and leave the rest zero.
typedef struct {
  sqlite3 *db;
  bool compares_as_text;  // the whole statement does, somewhere
  vv_select select;
  bool has_marks;
  VV_VEC(vv_projected) inputs;
  VV_VEC(vv_window_call) calls;
  vv_buffer outer;
} vv_projection;

// The number of the input's first column.
unsigned vv_projection_input(vv_projection *self, vv_projected input);

// Call it before writing a column that stands for an expression. Where that may matter, it adds a
// unary plus, so that the column is compared as the expression would be.
void vv_projection_mark_computed(vv_projection *self);

// Appends the expression to `outer`. False if it has anything that is not plainly safe.
bool vv_projection_write(vv_projection *self, vv_text expression);

void vv_projection_free(vv_projection *self);
