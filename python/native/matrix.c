// Fills a NumPy matrix of objects with a result's columns.
#include "base/hash.h"
#include "huge_pages.h"
#include "rows.h"

enum { MOST_REMEMBERED = 1 << 17, PREFETCH_DISTANCE = 16 };

typedef struct {
  int64_t value;
  PyObject *object;  // borrowed from the matrix
} seen_number;

// Columns such as dur and track_id repeat numbers, and sharing their objects saves time and memory.
typedef struct {
  seen_number *by_hash;
  size_t count;  // a power of two
} seen_numbers;

VV_INLINE seen_number *place_of(seen_numbers seen, int64_t value) {
  return &seen.by_hash[vv_hash_pair(value, 0) & (seen.count - 1)];
}

VV_INLINE PyObject *shared_integer(seen_numbers seen, int64_t value) {
  seen_number *place = place_of(seen, value);
  if (place->value == value && place->object) return Py_NewRef(place->object);
  *place = (seen_number){value, PyLong_FromLongLong(value)};
  return place->object;
}

// First a later number's place, and then the object that is there.
VV_INLINE void prefetch_after(seen_numbers seen, const vv_result_cell *cell) {
  __builtin_prefetch(place_of(seen, cell[2 * PREFETCH_DISTANCE].integer));
  __builtin_prefetch(place_of(seen, cell[PREFETCH_DISTANCE].integer)->object);
}

static bool fill_column(vv_py_rows *self, vv_result_column column, seen_numbers seen,
                        PyObject **slots) {
  int64_t largest = INT64_MIN;
  for (size_t row = 0, count = self->result->row_count; row < count; row++) {
    PyObject *made;
    if (column.types[row] != VV_VALUE_INTEGER) {
      made = vv_py_object_at(self, &column, row);
    } else if (column.cells[row].integer > largest) {  // so id and ts cost no search
      made = PyLong_FromLongLong(largest = column.cells[row].integer);
    } else {
      if (row + 2 * PREFETCH_DISTANCE < count) prefetch_after(seen, &column.cells[row]);
      made = shared_integer(seen, column.cells[row].integer);
    }
    if (!made) return false;
    Py_XDECREF(slots[row]);
    slots[row] = made;
  }
  return true;
}

typedef struct {
  vv_py_rows *rows;
  PyObject *numbers;  // a list of the columns
  Py_buffer slots;
} filling;

static bool fill_columns(void *context) {
  const filling *call = context;
  const vv_result *result = call->rows->result;
  PyObject **slots = (PyObject **)call->slots.buf;
  seen_numbers seen = {.count = 1};
  while (seen.count < VV_MIN(result->row_count, MOST_REMEMBERED)) seen.count *= 2;
  if (!(seen.by_hash = PyMem_Calloc(seen.count, sizeof *seen.by_hash))) return PyErr_NoMemory();
  bool filled = true;
  for (Py_ssize_t i = 0; filled && i < PyList_Size(call->numbers); i++) {
    size_t number = PyLong_AsSize_t(PyList_GetItem(call->numbers, i));
    if (number >= result->column_count) PyErr_SetString(PyExc_IndexError, "no such column");
    filled = !PyErr_Occurred() && fill_column(call->rows, result->columns[number], seen, slots);
    slots += result->row_count;
  }
  PyMem_Free(seen.by_hash);
  return filled;
}

PyObject *vv_py_fill(PyObject *rows, PyObject *arguments) {
  filling call = {.rows = (vv_py_rows *)rows};
  PyObject *matrix;
  if (!PyArg_ParseTuple(arguments, "O!O", &PyList_Type, &call.numbers, &matrix) ||
      PyObject_GetBuffer(matrix, &call.slots, PyBUF_WRITABLE | PyBUF_FORMAT | PyBUF_C_CONTIGUOUS)) {
    return NULL;
  }
  size_t count = (size_t)PyList_Size(call.numbers) * call.rows->result->row_count;
  bool fits = !strcmp(call.slots.format, "O") && (size_t)call.slots.len == count * sizeof(void *);
  if (!fits) PyErr_SetString(PyExc_ValueError, "fill needs an object for each cell");
  bool filled = fits && vv_py_make_objects(count, fill_columns, &call);
  PyBuffer_Release(&call.slots);
  return filled ? Py_NewRef(Py_None) : NULL;
}
