// A query's result: as objects one row at a time, and as Arrow.
#include "rows.h"

static PyObject *interned_names(const vv_result *result) {
  PyObject *names = PyTuple_New((Py_ssize_t)result->column_count);
  for (size_t i = 0; names && i < result->column_count; i++) {
    PyObject *name = PyUnicode_InternFromString(result->columns[i].name);
    if (!name || PyTuple_SetItem(names, (Py_ssize_t)i, name)) Py_CLEAR(names);
  }
  return names;
}

PyObject *vv_py_rows_new(vv_result *result) {
  vv_py_rows *self = (vv_py_rows *)PyType_GenericAlloc(vv_py_rows_type, 0);
  if (!self) {
    vv_result_free(result);
    return NULL;
  }
  self->result = result;
  self->texts = PyMem_Calloc(result->texts.count, sizeof(PyObject *));
  self->names = self->texts ? interned_names(result) : PyErr_NoMemory();
  if (!self->names) Py_CLEAR(self);
  return (PyObject *)self;
}

static void destroy(PyObject *object) {
  vv_py_rows *self = (vv_py_rows *)object;
  for (size_t i = 0; self->texts && i < self->result->texts.count; i++) {
    Py_XDECREF(self->texts[i]);
  }
  PyMem_Free((void *)self->texts);
  Py_XDECREF(self->names);
  vv_result_free(self->result);
  vv_py_free(object);
}

static PyObject *next_row(PyObject *object, PyObject *row_class) {
  vv_py_rows *self = (vv_py_rows *)object;
  if (self->next_row == self->result->row_count) {
    PyErr_SetNone(PyExc_StopIteration);
    return NULL;
  }
  size_t number = self->next_row++;
  PyObject *row = PyObject_CallNoArgs(row_class);
  for (size_t i = 0; row && i < self->result->column_count; i++) {
    PyObject *value = vv_py_object_at(self, &self->result->columns[i], number);
    PyObject *name = PyTuple_GetItem(self->names, (Py_ssize_t)i);
    if (!value || PyObject_GenericSetAttr(row, name, value)) Py_CLEAR(row);
    Py_XDECREF(value);
  }
  return row;
}

// Arrow's PyCapsule interface: a consumer that takes a struct over clears its `release`.

static void drop_schema(PyObject *capsule) {
  struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, "arrow_schema");
  if (schema->release) schema->release(schema);
  free(schema);
}

static void drop_array(PyObject *capsule) {
  struct ArrowArray *array = PyCapsule_GetPointer(capsule, "arrow_array");
  if (array->release) array->release(array);
  free(array);
}

static PyObject *empty_capsule(size_t size, const char *name, PyCapsule_Destructor drop) {
  void *memory = calloc(1, size);
  PyObject *capsule = memory ? PyCapsule_New(memory, name, drop) : PyErr_NoMemory();
  if (!capsule) free(memory);
  return capsule;
}

typedef struct {
  vv_result *result;
  struct ArrowSchema *schema;
  struct ArrowArray *array;
} exporting;

static bool export_batch(void *context, vv_error *error) {
  const exporting *call = context;
  return vv_result_to_arrow(call->result, call->schema, call->array, error);
}

static PyObject *arrow(PyObject *object, __attribute__((unused)) PyObject *nothing) {
  PyObject *schema = empty_capsule(sizeof(struct ArrowSchema), "arrow_schema", drop_schema);
  PyObject *array =
      schema ? empty_capsule(sizeof(struct ArrowArray), "arrow_array", drop_array) : NULL;
  PyObject *both = NULL;
  if (array) {
    exporting call = {((vv_py_rows *)object)->result, PyCapsule_GetPointer(schema, "arrow_schema"),
                      PyCapsule_GetPointer(array, "arrow_array")};
    if (vv_py_run(export_batch, &call)) both = PyTuple_Pack(2, schema, array);
  }
  Py_XDECREF(schema);
  Py_XDECREF(array);
  return both;
}

static PyObject *names(PyObject *object, __attribute__((unused)) PyObject *nothing) {
  return Py_NewRef(((vv_py_rows *)object)->names);
}

static PyObject *kinds(PyObject *object, __attribute__((unused)) PyObject *nothing) {
  const vv_result *result = ((vv_py_rows *)object)->result;
  PyObject *list = PyList_New((Py_ssize_t)result->column_count);
  for (size_t i = 0; list && i < result->column_count; i++) {
    PyObject *bits = PyLong_FromUnsignedLong(result->columns[i].kinds);
    if (!bits || PyList_SetItem(list, (Py_ssize_t)i, bits)) Py_CLEAR(list);
  }
  return list;
}

// A column with no value has the kind that its table declares, so the kinds alone do not tell.
static bool holds_only_text(const vv_result *result, const vv_result_column *column) {
  return (column->kinds & ~VV_HAS_NULL) == VV_HAS_TEXT &&
         memchr(column->types, VV_VALUE_TEXT, result->row_count);
}

static PyObject *text_columns(PyObject *object, __attribute__((unused)) PyObject *nothing) {
  const vv_result *result = ((vv_py_rows *)object)->result;
  PyObject *list = PyList_New(0);
  for (size_t i = 0; list && i < result->column_count; i++) {
    if (!holds_only_text(result, &result->columns[i])) continue;
    PyObject *number = PyLong_FromSize_t(i);
    if (!number || PyList_Append(list, number)) Py_CLEAR(list);
    Py_XDECREF(number);
  }
  return list;
}

static Py_ssize_t length(PyObject *object) {
  return (Py_ssize_t)((vv_py_rows *)object)->result->row_count;
}

static PyMethodDef methods[] = {
    {"names", names, METH_NOARGS, NULL},
    {"kinds", kinds, METH_NOARGS, NULL},
    {"next_row", next_row, METH_O, NULL},
    {"matrix", vv_py_matrix, METH_VARARGS, NULL},
    {"text_columns", text_columns, METH_NOARGS, NULL},
    {"arrow", arrow, METH_NOARGS, NULL},
    {0},
};

PyType_Spec vv_py_rows_spec = {
    .name = "vivace._native.Rows",
    .basicsize = sizeof(vv_py_rows),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){
            {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {Py_sq_length, length}, {0}},
};
