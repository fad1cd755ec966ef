#include "sql/function.h"

#include "sql/engine/declare.h"
#include "sql/rewriting/rewrites.h"

enum { MAX_CALL_DEPTH = 500 };
// Each call of a table function runs a whole statement, so the planner should make few.
enum { CALL_COST = 10000, ROWS_PER_CALL = 100 };

// One run of a function's body.
typedef struct {
  sqlite3_vtab_cursor base;
  vv_sql_function *function;
  sqlite3_stmt *statement;
  int64_t row;
  bool has_row;
  const char *refusal;  // why the body was not run, or NULL
  // Of a table function. SQLite may test them against the hidden columns, even when told not to.
  sqlite3_value *arguments[VV_MAX_TABLE_PARAMETERS];
} call;

typedef struct {
  sqlite3_vtab base;
  vv_sql_function *function;
} table_function;

static int advance(call *run) {
  vv_sql *sql = run->function->sql;
  run->has_row = false;
  // A short body ends before SQLite would look for an interruption.
  run->refusal = sql->catalog.is_interrupted ? sqlite3_errstr(SQLITE_INTERRUPT)
                 : sql->call_depth == MAX_CALL_DEPTH
                     ? "functions call each other more than 500 deep"
                     : NULL;
  if (run->refusal) return SQLITE_ERROR;
  sql->call_depth++;
  int status = sqlite3_step(run->statement);
  sql->call_depth--;
  run->row++;
  run->has_row = status == SQLITE_ROW;
  return run->has_row || status == SQLITE_DONE ? SQLITE_OK : status;
}

static int bind(sqlite3_stmt *body, vv_parameter parameter, sqlite3_value *argument) {
  int slot = sqlite3_bind_parameter_index(body, parameter.name);
  if (!slot) return SQLITE_OK;
  return parameter.is_real && sqlite3_value_type(argument) == SQLITE_INTEGER
             ? sqlite3_bind_double(body, slot, sqlite3_value_double(argument))
             : sqlite3_bind_value(body, slot, argument);
}

static int begin(call *run, sqlite3_value **arguments) {
  vv_sql_function *function = run->function;
  if (!run->statement) {
    run->statement = function->idle;
    function->idle = NULL;
  }
  int status = SQLITE_OK;
  if (run->statement) {
    sqlite3_reset(run->statement);
  } else {
    status = sqlite3_prepare_v2(function->sql->db, function->body, -1, &run->statement, NULL);
    if (status == SQLITE_OK) run->statement = vv_sql_rewrite_body(function->sql, run->statement);
  }
  for (size_t i = 0; status == SQLITE_OK && i < function->parameters.count; i++) {
    status = bind(run->statement, function->parameters.items[i], arguments[i]);
  }
  run->row = 0;
  return status == SQLITE_OK ? advance(run) : status;
}

static void end(call *run) {
  if (!run->statement) return;
  sqlite3_reset(run->statement);
  sqlite3_finalize(run->function->idle);
  run->function->idle = run->statement;
}

static const char *failure_of(const call *run) {
  return run->refusal ?: sqlite3_errmsg(run->function->sql->db);
}

static void call_scalar(sqlite3_context *context, __attribute__((unused)) int count,
                        sqlite3_value **arguments) {
  call run = {.function = sqlite3_user_data(context)};
  int status = begin(&run, arguments);
  if (run.has_row) {
    sqlite3_result_value(context, sqlite3_column_value(run.statement, 0));
    status = advance(&run);
  }
  if (status != SQLITE_OK) {
    sqlite3_result_error(context, failure_of(&run), -1);
  } else if (run.has_row) {
    sqlite3_result_error(context, "a function that returns one value gave several rows", -1);
  }
  end(&run);
}

// The parameters are hidden columns after the others.
static int connect_table(sqlite3 *db, void *context, __attribute__((unused)) int count,
                         __attribute__((unused)) const char *const *words, sqlite3_vtab **result,
                         char **message) {
  vv_sql_function *function = context;
  sqlite3_str *text = sqlite3_str_new(db);
  sqlite3_str_appendf(text, "CREATE TABLE x(%.*s",
                      VV_TEXT_ARGS(vv_buffer_text(&function->column_definitions)));
  VV_EACH (parameter, &function->parameters) {
    sqlite3_str_appendf(text, ",\"%w\" HIDDEN", parameter->name);
  }
  sqlite3_str_appendall(text, ")");
  int status = vv_declare_table(db, text, sizeof(table_function), result);
  if (status == SQLITE_OK) {
    ((table_function *)*result)->function = function;
  } else {
    *message = sqlite3_mprintf("%s", sqlite3_errmsg(db));
  }
  return status;
}

static int best_index(sqlite3_vtab *table, sqlite3_index_info *request) {
  const vv_sql_function *function = ((table_function *)table)->function;
  for (size_t parameter = 0; parameter < function->parameters.count; parameter++) {
    int given = vv_find_argument(request, (int)(function->column_count + parameter));
    if (given < 0) {
      vv_discourage_plan(request);
      return SQLITE_OK;
    }
    if (!request->aConstraint[given].usable) return SQLITE_CONSTRAINT;
    request->aConstraintUsage[given].argvIndex = (int)parameter + 1;
    request->aConstraintUsage[given].omit = true;
  }
  request->estimatedCost = CALL_COST;
  request->estimatedRows = ROWS_PER_CALL;
  return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result) {
  call *run = calloc(1, sizeof *run);
  if (!run) return SQLITE_NOMEM;
  run->function = ((table_function *)table)->function;
  *result = &run->base;
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor) {
  call *run = (call *)cursor;
  end(run);
  for (size_t i = 0; i < VV_LENGTH(run->arguments); i++) sqlite3_value_free(run->arguments[i]);
  free(cursor);
  return SQLITE_OK;
}

static int reported(call *run, int status) {
  return status == SQLITE_OK ? status : vv_fail_in_table(run->base.pVtab, status, failure_of(run));
}

static int filter(sqlite3_vtab_cursor *cursor, __attribute__((unused)) int plan,
                  __attribute__((unused)) const char *description, int count,
                  sqlite3_value **arguments) {
  call *run = (call *)cursor;
  const vv_sql_function *function = run->function;
  if ((size_t)count < function->parameters.count) {
    vv_error error;
    vv_fail(&error, "%s() lacks the argument %s", function->name,
            function->parameters.items[count].name + 1);
    return vv_fail_in_table(cursor->pVtab, SQLITE_ERROR, error.message);
  }
  for (int i = 0; i < count; i++) {
    sqlite3_value_free(run->arguments[i]);
    if (!(run->arguments[i] = sqlite3_value_dup(arguments[i]))) return SQLITE_NOMEM;
  }
  return reported(run, begin(run, arguments));
}

static int next(sqlite3_vtab_cursor *cursor) {
  return reported((call *)cursor, advance((call *)cursor));
}

static int at_end(sqlite3_vtab_cursor *cursor) { return !((call *)cursor)->has_row; }

static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column) {
  const call *run = (call *)cursor;
  int parameter = column - (int)run->function->column_count;
  sqlite3_result_value(result, parameter < 0 ? sqlite3_column_value(run->statement, column)
                                             : run->arguments[parameter]);
  return SQLITE_OK;
}

static int read_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
  *rowid = ((call *)cursor)->row;
  return SQLITE_OK;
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

vv_sql_function *vv_sql_function_new(vv_sql *sql) {
  vv_vec_reserve(&sql->functions, 1);
  vv_sql_function *function = vv_alloc(1, sizeof *function);
  function->sql = sql;
  vv_vec_push(&sql->functions, function);
  return function;
}

int vv_sql_function_register(vv_sql_function *function) {
  sqlite3 *db = function->sql->db;
  // A prepared body would go on calling the table function that this one replaces.
  VV_EACH (other, &function->sql->functions) vv_sql_function_finalize(*other);
  if (function->column_count) return sqlite3_create_module(db, function->name, &MODULE, function);
  return sqlite3_create_function(db, function->name, (int)function->parameters.count,
                                 SQLITE_UTF8 | SQLITE_DETERMINISTIC, function, call_scalar, NULL,
                                 NULL);
}

void vv_sql_function_withdraw(vv_sql_function *function) {
  sqlite3 *db = function->sql->db;
  if (function->column_count) {
    sqlite3_create_module(db, function->name, NULL, NULL);
  } else {
    sqlite3_create_function(db, function->name, (int)function->parameters.count, SQLITE_UTF8, NULL,
                            NULL, NULL, NULL);
  }
  function->name = NULL;
}

void vv_sql_function_finalize(vv_sql_function *function) {
  sqlite3_finalize(function->idle);
  function->idle = NULL;
}

void vv_sql_function_free(vv_sql_function *function) {
  vv_vec_free(&function->parameters);
  vv_vec_free(&function->column_definitions);
  free(function);
}
