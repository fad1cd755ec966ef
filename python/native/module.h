// vivace._native: what the files of the extension share. vivace/_native.pyi describes its calls.
#pragma once

// Do not use Py_RETURN_NONE: in the headers of some later versions it is wrong for 3.11.
#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "vivace/result.h"

extern PyObject *vv_py_exception;
extern PyTypeObject *vv_py_connection_type, *vv_py_rows_type;
extern PyType_Spec vv_py_connection_spec, vv_py_rows_spec;

PyObject *vv_py_text(const char *text);

// Raises the error, or what the handler of a waiting signal raises instead. Returns NULL.
PyObject *vv_py_raise(const vv_error *error);

typedef bool vv_py_work(void *context, vv_error *error);

bool vv_py_without_gil(vv_py_work *work, void *context, vv_error *error);
// The same, but it raises the error.
bool vv_py_run(vv_py_work *work, void *context);

// The strings of a tuple of bytes, which must outlive them, and then NULL. PyMem_Free the items.
typedef struct {
  const char **items;
  size_t count;
} vv_py_strings;

// A converter for PyArg_ParseTuple.
int vv_py_to_strings(PyObject *tuple, void *strings);

// Frees an object of one of the types above.
void vv_py_free(PyObject *object);

// The GIL guards the fields. While it is `busy`, the trace and its SQL belong to that call alone.
typedef struct {
  PyObject base;
  vv_trace *trace;
  vv_sql *sql;
  PyObject *borrowed;  // the bytes that the trace was loaded from, or NULL
  bool busy, closed;
  atomic_bool should_stop;
} vv_py_connection;

// As vv_py_run, for work on the connection.
bool vv_py_connection_run(vv_py_connection *self, vv_py_work *work, void *context);

// For a busy connection. Safe in a signal handler.
void vv_py_connection_stop(vv_py_connection *self);

// Between the two, Ctrl-C stops the connection, if this is the main thread.
void vv_py_watch_ctrl_c(vv_py_connection *connection);
void vv_py_unwatch_ctrl_c(const vv_py_connection *connection);

// Takes over the result, even if it fails.
PyObject *vv_py_rows_new(vv_result *result);

PyObject *vv_py_load(PyObject *module, PyObject *source);
PyObject *vv_py_analyze(PyObject *connection, PyObject *arguments);
PyObject *vv_py_check(PyObject *connection, PyObject *arguments);
PyObject *vv_py_compare(PyObject *module, PyObject *arguments);
