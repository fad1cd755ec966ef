#include "sql/engine/virtual_table.h"

#include "sql/engine/declare.h"

// The arguments of a callback that allocates, on their way through vv_guard.
typedef struct {
  vv_virtual_table *self;
  vv_catalog *catalog;
  const char *name;
  vv_table *table;
  sqlite3_index_info *request;
  vv_scan *scan;
  const vv_plan *plan;
  sqlite3_value **values;
  int status;
} call;

VV_NOINLINE static int guarded(bool (*work)(void *context, vv_error *error), call *arguments) {
  vv_error error;
  if (vv_guard(work, arguments, &error)) return arguments->status;
  return arguments->self ? vv_fail_in_table(&arguments->self->base, SQLITE_ERROR, error.message)
                         : SQLITE_NOMEM;
}

sqlite3_str *vv_table_schema(sqlite3 *db, const vv_table *table) {
  sqlite3_str *text = sqlite3_str_new(db);
  for (unsigned i = 0; i < table->column_count; i++) {
    const vv_column *column = &table->columns[i];
    // Only then does SQLite take the first row of an ordered scan for min().
    bool is_never_null =
        !column->hop_count && (column->kind == VV_CELL_ROW || column->kind == VV_CELL_TIME);
    sqlite3_str_appendf(text, "%s\"%w\" %s%s%s", i ? "," : "CREATE TABLE x(", column->name,
                        i < table->visible_count ? "" : "HIDDEN ",
                        column->lacks_affinity ? "BLOB" : vv_type_name(column->type),
                        is_never_null ? " NOT NULL" : "");
  }
  sqlite3_str_appendall(text, ")");
  return text;
}

static bool find_table(void *context, __attribute__((unused)) vv_error *error) {
  call *arguments = context;
  arguments->table = vv_catalog_table(arguments->catalog, arguments->name);
  return true;
}

static int connect_table(sqlite3 *db, void *catalog, __attribute__((unused)) int count,
                         const char *const *words, sqlite3_vtab **result,
                         __attribute__((unused)) char **message) {
  call search = {.catalog = catalog, .name = words[0]};
  int status = guarded(find_table, &search);
  if (status != SQLITE_OK) return status;
  status =
      vv_declare_table(db, vv_table_schema(db, search.table), sizeof(vv_virtual_table), result);
  if (status == SQLITE_OK) ((vv_virtual_table *)*result)->table = search.table;
  return status;
}

static void free_cursor(vv_cursor *closed) {
  if (closed) vv_scan_free(&closed->scan);
  free(closed);
}

static int disconnect_table(sqlite3_vtab *base) {
  vv_virtual_table *self = (vv_virtual_table *)base;
  free_cursor(self->idle);
  vv_filter_free(&self->scratch);
  vv_vec_free(&self->plans);
  free(self);
  return SQLITE_OK;
}

static bool choose_plan(void *context, vv_error *error) {
  vv_virtual_table *self = ((call *)context)->self;
  sqlite3_index_info *request = ((call *)context)->request;
  if (self->table->fill && !self->table->fill(self->table, request, error)) return false;
  vv_plan plan;
  if (!vv_plan_choose(self->table, request, &self->scratch, &plan)) {
    ((call *)context)->status = SQLITE_CONSTRAINT;
    return true;
  }
  size_t number = 0;
  while (number < self->plans.count &&
         memcmp(&self->plans.items[number], &plan, sizeof plan) != 0) {
    number++;
  }
  *vv_vec_ensure(&self->plans, number) = plan;
  request->idxNum = (int)number;
  request->idxStr = vv_plan_describe(&plan);
  request->needToFreeIdxStr = true;
  return true;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *request) {
  return guarded(choose_plan, &(call){.self = (vv_virtual_table *)base, .request = request});
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
  vv_virtual_table *self = (vv_virtual_table *)base;
  vv_cursor *opened = self->idle ? self->idle : calloc(1, sizeof *opened);
  if (!opened) return SQLITE_NOMEM;
  self->idle = NULL;
  *result = &opened->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  vv_virtual_table *self = (vv_virtual_table *)base->pVtab;
  free_cursor(self->idle);
  self->idle = (vv_cursor *)base;
  vv_scan *scan = &self->idle->scan;
  if (scan->table) vv_cursor_forget(self->idle, scan->table->catalog);
  scan->table = NULL;
  vv_scan_stop(scan);
  return SQLITE_OK;
}

static bool start_scan(void *context, vv_error *error) {
  call *arguments = context;
  return vv_scan_start(arguments->scan, arguments->plan, arguments->values, error);
}

static int filter(sqlite3_vtab_cursor *base, int plan_number,
                  __attribute__((unused)) const char *description,
                  __attribute__((unused)) int count, sqlite3_value **values) {
  vv_scan *scan = &((vv_cursor *)base)->scan;
  vv_virtual_table *self = (vv_virtual_table *)base->pVtab;
  const vv_plan *plan = &self->plans.items[plan_number];
  vv_catalog *catalog = plan->table->catalog;
  // A scan that finds nothing can be long, and is one step to SQLite.
  if (catalog->is_interrupted) return SQLITE_INTERRUPT;
  scan->table = plan->table;
  catalog->latest_cursor = (vv_cursor *)base;
  if (plan->by_row_number && sqlite3_value_type(values[0]) == SQLITE_INTEGER) {
    vv_scan_start_at(scan, sqlite3_value_int64(values[0]));
    return SQLITE_OK;
  }
  return guarded(start_scan, &(call){.self = self, .scan = scan, .plan = plan, .values = values});
}

static bool resume_scan(void *context, __attribute__((unused)) vv_error *error) {
  vv_scan_resume(((call *)context)->scan);
  return true;
}

int vv_cursor_next(sqlite3_vtab_cursor *base) {
  vv_scan *scan = &((vv_cursor *)base)->scan;
  vv_scan_next(scan);
  if (VV_LIKELY(scan->row != VV_NONE || !vv_span_count(scan->deferred))) return SQLITE_OK;
  if (!scan->plan.backwards) return guarded(resume_scan, &(call){.scan = scan});
  vv_scan_resume(scan);
  return SQLITE_OK;
}

int vv_cursor_is_at_end(sqlite3_vtab_cursor *base) {
  return ((vv_cursor *)base)->scan.row == VV_NONE;
}

int vv_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int number) {
  const vv_scan *scan = &((vv_cursor *)base)->scan;
  const vv_column *column = &scan->table->columns[number];
  int64_t key;
  if (!vv_column_read(column, scan->row, &key)) {
    uint32_t row = column->emit ? vv_column_home_row(column, scan->row) : VV_NONE;
    if (row != VV_NONE) column->emit(column, row, result);
    if (vv_table_is_argument(scan->table, number)) sqlite3_result_int64(result, scan->argument);
  } else if (column->type == VV_SQL_INTEGER) {
    sqlite3_result_int64(result, key);
  } else if (column->type == VV_SQL_TEXT) {
    vv_result_string(result, column->trace, (vv_string)key);
  } else {
    sqlite3_result_double(result, vv_key_to_real(key));
  }
  return SQLITE_OK;
}

int vv_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = ((vv_cursor *)base)->scan.row + INT64_C(1);
  return SQLITE_OK;
}

// With no xCreate, the module's name is itself a table.
const sqlite3_module VV_TABLE_MODULE = {
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    VV_CURSOR_METHODS,
};

void vv_virtual_table_register(sqlite3 *db, vv_catalog *catalog, const vv_table_kind *kind) {
  if (sqlite3_create_module(db, kind->name, &VV_TABLE_MODULE, catalog) != SQLITE_OK) {
    vv_out_of_memory();
  }
}
