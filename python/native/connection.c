// A loaded trace with its SQL connection.
#include "module.h"
#include "sql/export/export.h"
#include "sql/lexer.h"

void vv_py_connection_stop(vv_py_connection *self) {
  self->should_stop = true;
  vv_sql_interrupt(self->sql);
}

static void release(vv_py_connection *self) {
  vv_sql *sql = self->sql;
  vv_trace *trace = self->trace;
  PyObject *borrowed = self->borrowed;
  self->borrowed = NULL;
  self->sql = NULL;
  self->trace = NULL;
  PyThreadState *caller = PyEval_SaveThread();
  vv_sql_close(sql);
  vv_trace_close(trace);
  PyEval_RestoreThread(caller);
  Py_XDECREF(borrowed);
}

bool vv_py_connection_run(vv_py_connection *self, vv_py_work *work, void *context) {
  if (self->closed || self->busy) {
    PyErr_SetString(vv_py_exception,
                    self->closed ? "the trace processor is closed"
                                 : "this process was forked while another thread was using the "
                                   "trace processor; load the trace again");
    return false;
  }
  self->busy = true;
  self->should_stop = false;
  vv_py_watch_ctrl_c(self);
  vv_error error;
  // A Ctrl-C that came before the watch began would otherwise wait for the work to end.
  bool succeeded = !PyErr_CheckSignals() && vv_py_without_gil(work, context, &error);
  vv_py_unwatch_ctrl_c(self);
  self->busy = false;
  if (self->closed) release(self);
  if (!succeeded) vv_py_raise(&error);
  return succeeded;
}

typedef struct {
  vv_py_connection *connection;
  int fd;  // or -1 to read `bytes`
  Py_buffer bytes;
} loading;

static vv_trace *read_trace(const loading *input, vv_error *error) {
  const Py_buffer *bytes = &input->bytes;
  if (input->fd >= 0) return vv_trace_load(input->fd, NULL, error);
  return input->connection->borrowed ? vv_trace_load_borrowed(bytes->buf, bytes->len, NULL, error)
                                     : vv_trace_open_memory(bytes->buf, bytes->len, error);
}

static bool load(void *context, vv_error *error) {
  const loading *input = context;
  vv_py_connection *self = input->connection;
  self->trace = read_trace(input, error);
  self->sql = self->trace ? vv_sql_open(self->trace, error) : NULL;
  return self->sql;
}

PyObject *vv_py_load(__attribute__((unused)) PyObject *module, PyObject *source) {
  loading input = {.fd = -1};
  if (PyLong_Check(source) ? (input.fd = PyObject_AsFileDescriptor(source)) < 0
                           : PyObject_GetBuffer(source, &input.bytes, PyBUF_SIMPLE)) {
    return NULL;
  }
  PyObject *self = PyType_GenericAlloc(vv_py_connection_type, 0);
  input.connection = (vv_py_connection *)self;
  // Other buffers can change, so the library copies what it may read again.
  if (self && PyBytes_CheckExact(source)) input.connection->borrowed = Py_NewRef(source);
  if (self && !vv_py_run(load, &input)) Py_CLEAR(self);
  PyBuffer_Release(&input.bytes);
  return self;
}

typedef struct {
  vv_py_connection *connection;
  const char *text;
  Py_ssize_t size;
  vv_result *result;
} querying;

static bool run_query(void *context, vv_error *error) {
  querying *call = context;
  if (!vv_sql_peek_token((vv_text){call->text, call->size}).size) {
    return vv_fail(error, "the SQL holds no statement");
  }
  vv_query *query = vv_query_start(call->connection->sql, call->text, call->size, NULL, error);
  // Starting forgets an interrupt, even one that came since this call began.
  if (call->connection->should_stop) vv_sql_interrupt(call->connection->sql);
  if (query && vv_query_last_result(query, error) != VV_STEP_FAILED) {
    call->result = vv_result_read(query, error);
  }
  vv_query_close(query);
  return call->result;
}

static PyObject *query(PyObject *object, PyObject *arguments) {
  vv_py_connection *self = (vv_py_connection *)object;
  querying call = {.connection = self};
  PyObject *sql;
  if (!PyArg_ParseTuple(arguments, "U:query", &sql)) return NULL;
  if (!(call.text = PyUnicode_AsUTF8AndSize(sql, &call.size))) return NULL;
  return vv_py_connection_run(self, run_query, &call) ? vv_py_rows_new(call.result) : NULL;
}

typedef struct {
  vv_sql *sql;
  const char *path;
  vv_py_strings tables;
  unsigned mode;
  char **names;
} exporting;

static bool list_tables(void *context, vv_error *error) {
  exporting *call = context;
  call->names = vv_sql_tables(call->sql, error);
  return call->names;
}

static PyObject *tables(PyObject *object, __attribute__((unused)) PyObject *nothing) {
  vv_py_connection *self = (vv_py_connection *)object;
  exporting call = {.sql = self->sql};
  if (!vv_py_connection_run(self, list_tables, &call)) return NULL;
  PyObject *list = PyList_New(0);
  for (char **name = call.names; list && *name; name++) {
    PyObject *text = vv_py_text(*name);
    if (!text || PyList_Append(list, text)) Py_CLEAR(list);
    Py_XDECREF(text);
  }
  free((void *)call.names);
  return list;
}

static bool write_database(void *context, vv_error *error) {
  const exporting *call = context;
  return vv_sql_export_with_mode(call->sql, call->path, call->tables.items, call->mode, error);
}

static PyObject *export_sqlite(PyObject *object, PyObject *arguments) {
  vv_py_connection *self = (vv_py_connection *)object;
  exporting call = {.sql = self->sql};
  bool written =
      PyArg_ParseTuple(arguments, "yO&I", &call.path, vv_py_to_strings, &call.tables, &call.mode) &&
      vv_py_connection_run(self, write_database, &call);
  PyMem_Free((void *)call.tables.items);
  return written ? Py_NewRef(Py_None) : NULL;
}

// The next two are for a connection that no other thread has seen yet.

static PyObject *configure(PyObject *object, PyObject *arguments) {
  vv_py_connection *self = (vv_py_connection *)object;
  PyObject *packages;
  int allows_files;
  if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &packages, &allows_files)) return NULL;
  if (allows_files) vv_sql_allow_file_access(self->sql);
  for (Py_ssize_t i = 0; i < PyTuple_Size(packages); i++) {
    vv_error error;
    const char *path = PyBytes_AsString(PyTuple_GetItem(packages, i));
    if (!path || !vv_sql_add_package(self->sql, path, &error)) return vv_py_raise(&error);
  }
  return Py_NewRef(Py_None);
}

static PyObject *warning(PyObject *object, PyObject *arguments) {
  Py_ssize_t index;
  vv_error found;
  if (!PyArg_ParseTuple(arguments, "n", &index)) return NULL;
  if (!vv_trace_warning(((vv_py_connection *)object)->trace, index, &found))
    return Py_NewRef(Py_None);
  return vv_py_text(found.message);
}

static PyObject *interrupt(PyObject *object, __attribute__((unused)) PyObject *nothing) {
  vv_py_connection *self = (vv_py_connection *)object;
  if (self->busy) vv_py_connection_stop(self);
  return Py_NewRef(Py_None);
}

// A call that is running releases the trace as it returns.
static PyObject *close_connection(PyObject *object, PyObject *nothing) {
  vv_py_connection *self = (vv_py_connection *)object;
  self->closed = true;
  if (!self->busy) release(self);
  return interrupt(object, nothing);
}

static void destroy(PyObject *object) {
  release((vv_py_connection *)object);
  vv_py_free(object);
}

static PyMethodDef methods[] = {
    {"configure", configure, METH_VARARGS, NULL},
    {"warning", warning, METH_VARARGS, NULL},
    {"query", query, METH_VARARGS, NULL},
    {"tables", tables, METH_NOARGS, NULL},
    {"export_sqlite", export_sqlite, METH_VARARGS, NULL},
    {"analyze", vv_py_analyze, METH_VARARGS, NULL},
    {"check", vv_py_check, METH_VARARGS, NULL},
    {"interrupt", interrupt, METH_NOARGS, NULL},
    {"close", close_connection, METH_NOARGS, NULL},
    {0},
};

PyType_Spec vv_py_connection_spec = {
    .name = "vivace._native.Connection",
    .basicsize = sizeof(vv_py_connection),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}},
};
