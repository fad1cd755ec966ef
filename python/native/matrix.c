// A result's columns as a matrix of objects, for NumPy to wrap. One of NumPy's own would first be
// cleared and then filled with None.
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
    slots[row] = made;
  }
  return true;
}

typedef struct {
  size_t count;
  PyObject *slots[];  // NULL after a failure
} matrix;

typedef struct {
  vv_py_rows *rows;
  PyObject *numbers;  // a list of the columns
  size_t slot_count;
  matrix *matrix;
  seen_numbers seen;
} filling;

static bool allocate(void *context, __attribute__((unused)) vv_error *error) {
  filling *call = context;
  seen_numbers *seen = &call->seen;
  seen->count = 1;
  while (seen->count < VV_MIN(call->rows->result->row_count, MOST_REMEMBERED)) seen->count *= 2;
  seen->by_hash = vv_pages_alloc(seen->count, sizeof *seen->by_hash);
  call->matrix = vv_pages_alloc(1 + call->slot_count, sizeof(PyObject *));
  call->matrix->count = call->slot_count;
  return true;
}

static bool fill_columns(void *context) {
  const filling *call = context;
  const vv_result *result = call->rows->result;
  PyObject **slots = call->matrix->slots;
  for (Py_ssize_t i = 0; i < PyList_Size(call->numbers); i++, slots += result->row_count) {
    size_t number = PyLong_AsSize_t(PyList_GetItem(call->numbers, i));
    if (number >= result->column_count) {
      PyErr_SetString(PyExc_IndexError, "no such column");
      return false;
    }
    if (!fill_column(call->rows, result->columns[number], call->seen, slots)) return false;
  }
  return true;
}

static void free_matrix(matrix *self) {
  for (size_t i = 0; i < self->count; i++) Py_XDECREF(self->slots[i]);
  vv_pages_free(self);
}

static void drop_matrix(PyObject *capsule) { free_matrix(PyCapsule_GetPointer(capsule, NULL)); }

PyObject *vv_py_matrix(PyObject *rows, PyObject *arguments) {
  filling call = {.rows = (vv_py_rows *)rows};
  if (!PyArg_ParseTuple(arguments, "O!", &PyList_Type, &call.numbers)) return NULL;
  call.slot_count = (size_t)PyList_Size(call.numbers) * call.rows->result->row_count;
  vv_error error;
  if (!vv_guard(allocate, &call, &error)) PyErr_NoMemory();
  bool is_filled = call.matrix && vv_py_make_objects(call.slot_count, fill_columns, &call);
  vv_pages_free(call.seen.by_hash);
  PyObject *owner = is_filled ? PyCapsule_New(call.matrix, NULL, drop_matrix) : NULL;
  if (owner) return Py_BuildValue("NN", owner, PyLong_FromVoidPtr((void *)call.matrix->slots));
  if (call.matrix) free_matrix(call.matrix);
  return NULL;
}
