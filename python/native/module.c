#include "module.h"

#include "base/duration.h"
#include "sql/result.h"

PyObject *vv_py_exception;
PyTypeObject *vv_py_connection_type, *vv_py_rows_type;

PyObject *vv_py_text(const char *text) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *vv_py_raise(const vv_error *error) {
  if (PyErr_Occurred() || PyErr_CheckSignals()) return NULL;
  PyObject *message = vv_py_text(error->message);
  if (message) PyErr_SetObject(vv_py_exception, message);
  Py_XDECREF(message);
  return NULL;
}

bool vv_py_without_gil(vv_py_work *work, void *context, vv_error *error) {
  PyThreadState *caller = PyEval_SaveThread();
  bool succeeded = vv_guard(work, context, error);
  PyEval_RestoreThread(caller);
  return succeeded;
}

bool vv_py_run(vv_py_work *work, void *context) {
  vv_error error;
  bool succeeded = vv_py_without_gil(work, context, &error);
  if (!succeeded) vv_py_raise(&error);
  return succeeded;
}

int vv_py_to_strings(PyObject *tuple, void *strings) {
  vv_py_strings *list = strings;
  Py_ssize_t count = PyTuple_Size(tuple);
  if (count < 0) return false;
  list->items = (const char **)PyMem_Calloc(count + 1, sizeof(char *));
  if (!list->items) PyErr_NoMemory();
  for (; list->items && list->count < (size_t)count; list->count++) {
    PyObject *item = PyTuple_GetItem(tuple, (Py_ssize_t)list->count);
    if (PyBytes_AsStringAndSize(item, (char **)&list->items[list->count], NULL)) return false;
  }
  return list->items != NULL;
}

void vv_py_free(PyObject *object) {
  PyTypeObject *type = Py_TYPE(object);
  PyObject_Free(object);
  Py_DECREF(type);
}

static PyObject *parse_duration(__attribute__((unused)) PyObject *module, PyObject *arguments) {
  const char *text;
  int64_t ns;
  vv_error error;
  if (!PyArg_ParseTuple(arguments, "s", &text)) return NULL;
  if (!vv_parse_duration(vv_text_of(text), &ns, &error)) return vv_py_raise(&error);
  return PyLong_FromLongLong(ns);
}

static PyObject *arrow_format(__attribute__((unused)) PyObject *module, PyObject *arguments) {
  vv_kinds kinds;
  if (!PyArg_ParseTuple(arguments, "I", &kinds)) return NULL;
  return PyUnicode_FromString(vv_arrow_format(kinds));
}

static PyMethodDef functions[] = {
    {"load", vv_py_load, METH_O, NULL},
    {"compare", vv_py_compare, METH_VARARGS, NULL},
    {"parse_duration", parse_duration, METH_VARARGS, NULL},
    {"arrow_format", arrow_format, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "vivace._native", .m_size = -1,
                                 .m_methods = functions};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
  *type = (PyTypeObject *)PyType_FromSpec(spec);
  return *type && !PyModule_AddType(module, *type);
}

static bool add_exception(PyObject *module) {
  vv_py_exception = PyErr_NewExceptionWithDoc(
      "vivace.TraceProcessorException", "A trace, a query or an option is at fault.", NULL, NULL);
  return !PyModule_AddObjectRef(module, "TraceProcessorException", vv_py_exception);
}

PyMODINIT_FUNC PyInit__native(void) {  // NOLINT(bugprone-reserved-identifier)
  vv_sql_tune_process();               // this copy of SQLite is not the one behind Python's sqlite3
  PyObject *module = PyModule_Create(&definition);
  if (module && add_exception(module) &&
      add_type(module, &vv_py_connection_spec, &vv_py_connection_type) &&
      add_type(module, &vv_py_rows_spec, &vv_py_rows_type) &&
      !PyModule_AddStringConstant(module, "VERSION", VIVACE_VERSION)) {
    return module;
  }
  Py_XDECREF(module);
  return NULL;
}
