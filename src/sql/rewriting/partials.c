#include "sql/rewriting/partials.h"

#include "sql/engine/declare.h"

static const char POINTER_TYPE[] = "vv_partials";

// The hash table is emptied at this size. If that comes too soon to have saved much, keys are
// nearly unique and the remaining rows pass through as they are.
enum { MEMORY_LIMIT = 96 << 20, LEAST_ROWS_PER_GROUP = 2 };
// It is also emptied if the first rows have this many keys.
enum { TRIAL_ROWS = 50000, TOO_MANY_KEYS = 47000 };

typedef struct {
  sqlite3_vtab_cursor base;
  vv_folder folder;
  size_t group;  // the current one
  bool is_drained, is_passing_through, has_ended;
  int status;  // of the source's last step
} cursor;

static bool step_source(cursor *self, vv_error *error) {
  vv_runs *source = &self->folder.source;
  self->status = vv_runs_step(source);
  self->is_drained = self->status != SQLITE_ROW;
  if (self->status == SQLITE_ROW || self->status == SQLITE_DONE) return true;
  return vv_fail(error, "%s", sqlite3_errmsg(sqlite3_db_handle(source->statement)));
}

static bool is_full(const vv_folder *folder) {
  return folder->memory >= MEMORY_LIMIT ||
         (folder->row_count <= TRIAL_ROWS && folder->group_count >= TOO_MANY_KEYS);
}

static bool fill(cursor *self, vv_error *error) {
  while (!is_full(&self->folder)) {
    if (!step_source(self, error)) return false;
    if (self->is_drained) break;
    if (!vv_folder_add(&self->folder)) return vv_fail(error, "integer overflow");
  }
  vv_folder_finish(&self->folder);
  return true;
}

static bool advance(void *context, vv_error *error) {
  cursor *self = context;
  vv_folder *folder = &self->folder;
  if (++self->group < folder->group_count) return true;
  if (!self->is_passing_through) {
    self->is_passing_through = folder->row_count < LEAST_ROWS_PER_GROUP * folder->group_count;
    vv_folder_empty(folder);
    self->group = 0;
  }
  if (!self->is_drained && !(self->is_passing_through ? step_source : fill)(self, error)) {
    return false;
  }
  self->has_ended = self->is_drained && !folder->group_count;
  return true;
}

static int next(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  vv_error error;
  if (vv_guard(advance, self, &error)) return SQLITE_OK;
  int status = self->status == SQLITE_INTERRUPT ? SQLITE_INTERRUPT : SQLITE_ERROR;
  return vv_fail_in_table(base->pVtab, status, error.message);
}

static int filter(sqlite3_vtab_cursor *base, __attribute__((unused)) int number,
                  __attribute__((unused)) const char *description, int count,
                  sqlite3_value **values) {
  cursor *self = (cursor *)base;
  const vv_partials *plan = count ? sqlite3_value_pointer(values[0], POINTER_TYPE) : NULL;
  self->has_ended = true;
  if (!plan) return SQLITE_OK;
  self->folder.source = (vv_runs){.catalog = plan->catalog, .statement = plan->source};
  self->folder.folds = plan->folds;
  self->folder.width = plan->count;
  return next(base);
}

static int at_end(sqlite3_vtab_cursor *base) { return ((cursor *)base)->has_ended; }

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const cursor *self = (cursor *)base;
  if ((unsigned)column >= self->folder.width) return SQLITE_OK;
  if (!self->is_passing_through) {
    vv_folder_result(&self->folder, self->group, column, result);
    return SQLITE_OK;
  }
  sqlite3_value *value = sqlite3_column_value(self->folder.source.statement, column);
  if (self->folder.folds[column] == VV_FOLD_COUNT) {
    sqlite3_result_int(result, sqlite3_value_type(value) != SQLITE_NULL);
  } else {
    sqlite3_result_value(result, value);
  }
  return SQLITE_OK;
}

static int read_rowid(__attribute__((unused)) sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = 0;
  return SQLITE_OK;
}

static int open_cursor(__attribute__((unused)) sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  *result = calloc(1, sizeof(cursor));
  return *result ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  cursor *self = (cursor *)base;
  sqlite3_reset(self->folder.source.statement);
  vv_folder_free(&self->folder);
  free(self);
  return SQLITE_OK;
}

static int best_index(__attribute__((unused)) sqlite3_vtab *table, sqlite3_index_info *request) {
  int term = vv_find_argument(request, VV_MAX_PARTIAL_COLUMNS);
  if (term < 0) return SQLITE_OK;
  if (!request->aConstraint[term].usable) return SQLITE_CONSTRAINT;
  request->aConstraintUsage[term].argvIndex = 1;
  request->aConstraintUsage[term].omit = true;
  return SQLITE_OK;
}

static int connect_table(sqlite3 *db, __attribute__((unused)) void *context,
                         __attribute__((unused)) int count,
                         __attribute__((unused)) const char *const *words, sqlite3_vtab **result,
                         __attribute__((unused)) char **message) {
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendall(text, "CREATE TABLE x(");
  for (int i = 0; i < VV_MAX_PARTIAL_COLUMNS; i++) sqlite3_str_appendf(text, "c%d,", i);
  sqlite3_str_appendall(text, "plan HIDDEN)");
  return vv_declare_table(db, text, sizeof **result, result);
}

static const sqlite3_module MODULE = {
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = vv_free_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next,
    .xEof = at_end,
    .xColumn = read_column,
    .xRowid = read_rowid,
};

bool vv_partials_register(sqlite3 *db) {
  return sqlite3_create_module(db, "_partials", &MODULE, NULL) == SQLITE_OK;
}

static void free_partials(void *partials) {
  sqlite3_finalize(((vv_partials *)partials)->source);
  free(partials);
}

bool vv_partials_bind(sqlite3_stmt *statement, vv_partials *partials) {
  vv_partials *copy = vv_alloc(1, sizeof *copy);
  *copy = *partials;
  partials->source = NULL;
  int slot = sqlite3_bind_parameter_index(statement, ":_partials");
  return sqlite3_bind_pointer(statement, slot, copy, POINTER_TYPE, free_partials) == SQLITE_OK;
}
