// A query's result: as objects one row at a time, as columns of objects, and as Arrow.
#include "base/hash.h"
#include "module.h"
#include "sql/result.h"

// Columns such as track_id repeat a few numbers, and sharing their objects saves time and memory.
enum { RECENT_INTEGERS = 1024 };

typedef struct {
  PyObject base;
  vv_result *result;
  PyObject **texts;  // beside the result's own; each is made on first use
  PyObject *names;   // a tuple
  size_t next_row;
} rows;

static PyObject *interned_names(const vv_result *result) {
  PyObject *names = PyTuple_New((Py_ssize_t)result->column_count);
  for (size_t i = 0; names && i < result->column_count; i++) {
    PyObject *name = PyUnicode_InternFromString(result->columns[i].name);
    if (!name || PyTuple_SetItem(names, (Py_ssize_t)i, name)) Py_CLEAR(names);
  }
  return names;
}

PyObject *vv_py_rows_new(vv_result *result) {
  rows *self = (rows *)PyType_GenericAlloc(vv_py_rows_type, 0);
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
  rows *self = (rows *)object;
  for (size_t i = 0; self->texts && i < self->result->texts.count; i++) {
    Py_XDECREF(self->texts[i]);
  }
  PyMem_Free((void *)self->texts);
  Py_XDECREF(self->names);
  vv_result_free(self->result);
  vv_py_free(object);
}

VV_INLINE PyObject *object_at(rows *self, const vv_result_column *column, size_t row) {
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

static PyObject *next_row(PyObject *object, PyObject *row_class) {
  rows *self = (rows *)object;
  if (self->next_row == self->result->row_count) {
    PyErr_SetNone(PyExc_StopIteration);
    return NULL;
  }
  size_t number = self->next_row++;
  PyObject *row = PyObject_CallNoArgs(row_class);
  for (size_t i = 0; row && i < self->result->column_count; i++) {
    PyObject *value = object_at(self, &self->result->columns[i], number);
    PyObject *name = PyTuple_GetItem(self->names, (Py_ssize_t)i);
    if (!value || PyObject_GenericSetAttr(row, name, value)) Py_CLEAR(row);
    Py_XDECREF(value);
  }
  return row;
}

static bool fill_slots(rows *self, const vv_result_column *column, PyObject **slots) {
  struct {
    int64_t value;
    PyObject *object;  // borrowed from its slot
  } recent[RECENT_INTEGERS] = {0};
  for (size_t row = 0; row < self->result->row_count; row++) {
    int64_t value = column->cells[row].integer;
    __auto_type seen = &recent[vv_hash_pair(value, 0) % RECENT_INTEGERS];
    bool is_integer = column->types[row] == VV_VALUE_INTEGER;
    bool is_shared = is_integer && seen->value == value && seen->object;
    PyObject *made = is_shared ? Py_NewRef(seen->object) : object_at(self, column, row);
    if (!made) return false;
    if (is_integer) *seen = (__typeof__(*seen)){value, made};
    Py_XDECREF(slots[row]);
    slots[row] = made;
  }
  return true;
}

static PyObject *fill(PyObject *object, PyObject *arguments) {
  rows *self = (rows *)object;
  Py_ssize_t column;
  PyObject *array;
  Py_buffer slots;
  if (!PyArg_ParseTuple(arguments, "nO", &column, &array) ||
      PyObject_GetBuffer(array, &slots, PyBUF_WRITABLE | PyBUF_FORMAT | PyBUF_C_CONTIGUOUS)) {
    return NULL;
  }
  bool fits = (size_t)column < self->result->column_count && !strcmp(slots.format, "O") &&
              (size_t)(slots.len / slots.itemsize) == self->result->row_count;
  if (!fits) PyErr_SetString(PyExc_ValueError, "fill takes a column, and an object for each row");
  bool filled = fits && fill_slots(self, &self->result->columns[column], (PyObject **)slots.buf);
  PyBuffer_Release(&slots);
  return filled ? Py_NewRef(Py_None) : NULL;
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
    exporting call = {((rows *)object)->result, PyCapsule_GetPointer(schema, "arrow_schema"),
                      PyCapsule_GetPointer(array, "arrow_array")};
    if (vv_py_run(export_batch, &call)) both = PyTuple_Pack(2, schema, array);
  }
  Py_XDECREF(schema);
  Py_XDECREF(array);
  return both;
}

static PyObject *names(PyObject *object, __attribute__((unused)) PyObject *nothing) {
  return Py_NewRef(((rows *)object)->names);
}

static PyObject *kinds(PyObject *object, __attribute__((unused)) PyObject *nothing) {
  const vv_result *result = ((rows *)object)->result;
  PyObject *list = PyList_New((Py_ssize_t)result->column_count);
  for (size_t i = 0; list && i < result->column_count; i++) {
    PyObject *bits = PyLong_FromUnsignedLong(result->columns[i].kinds);
    if (!bits || PyList_SetItem(list, (Py_ssize_t)i, bits)) Py_CLEAR(list);
  }
  return list;
}

static Py_ssize_t length(PyObject *object) {
  return (Py_ssize_t)((rows *)object)->result->row_count;
}

static PyMethodDef methods[] = {
    {"names", names, METH_NOARGS, NULL},  {"kinds", kinds, METH_NOARGS, NULL},
    {"next_row", next_row, METH_O, NULL}, {"fill", fill, METH_VARARGS, NULL},
    {"arrow", arrow, METH_NOARGS, NULL},  {0},
};

PyType_Spec vv_py_rows_spec = {
    .name = "vivace._native.Rows",
    .basicsize = sizeof(rows),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){
            {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {Py_sq_length, length}, {0}},
};
