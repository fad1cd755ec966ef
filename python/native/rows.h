// The object that holds a query's result.
#pragma once

#include "module.h"
#include "sql/result.h"

typedef struct {
  PyObject base;
  vv_result *result;
  PyObject **texts;  // beside the result's own; each is made on first use
  PyObject *names;   // a tuple
  size_t next_row;
} vv_py_rows;

VV_INLINE PyObject *vv_py_object_at(vv_py_rows *self, const vv_result_column *column, size_t row) {
  vv_result_cell cell = column->cells[row];
  vv_value_type type = column->types[row];
  if (type == VV_VALUE_INTEGER) return PyLong_FromLongLong(cell.integer);
  if (type == VV_VALUE_REAL) return PyFloat_FromDouble(cell.real);
  if (type == VV_VALUE_NULL) return Py_NewRef(Py_None);
  PyObject **known = &self->texts[cell.integer];
  if (type == VV_VALUE_TEXT && *known) return Py_NewRef(*known);
  vv_text text = vv_result_text(self->result, cell);
  if (type == VV_VALUE_BYTES) return PyBytes_FromStringAndSize(text.data, (Py_ssize_t)text.size);
  *known = PyUnicode_FromStringAndSize(text.data, (Py_ssize_t)text.size);
  return Py_XNewRef(*known);
}

PyObject *vv_py_matrix(PyObject *rows, PyObject *arguments);
