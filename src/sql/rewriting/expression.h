// Copies an expression, and lets the caller write something else for its calls and columns.
#pragma once

#include "base/buffer.h"

typedef struct {
  vv_buffer *out;
  void *context;
  // `rest` begins with the arguments' parenthesis. What is left in it is copied in turn.
  bool (*write_call)(void *context, vv_text name, vv_text *rest);
  bool (*write_column)(void *context, vv_text name);
  bool has_comparison;  // among all that has been copied
} vv_expression_writer;

// False if a callback is, or the expression has anything that is not plainly safe.
bool vv_write_expression(vv_expression_writer *writer, vv_text expression);
