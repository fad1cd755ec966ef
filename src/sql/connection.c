#include "sql/connection.h"

#include <stdarg.h>

#include "base/embedded.h"
#include "sql/builtins.h"
#include "sql/engine/virtual_table.h"
#include "sql/function.h"
#include "sql/intervals/operations.h"
#include "sql/lexer.h"
#include "sql/modules.h"
#include "sql/operators/created.h"
#include "sql/operators/relatives.h"
#include "sql/rewriting/partials.h"
#include "sql/rewriting/rewrites.h"
#include "sql/script.h"
#include "sql/tables/tables.h"

// How often SQLite looks whether it is interrupted, in steps of its machine.
enum { STEPS_BETWEEN_CHECKS = 1000 };
// SQLite adds up about so many in the time that a rewrite takes.
enum { LEAST_ROWS_TO_FOLD = 10000 };

extern const vv_embedded_file VV_SQL_PRELUDE[];

static const vv_table_kind *const TABLE_KINDS[] = {
    VV_SLICE_TABLES,    VV_THREAD_TABLES,  VV_TRACK_TABLES,      VV_SCHED_TABLES,
    VV_ARG_TABLES,      VV_FRAME_TABLES,   VV_TRACE_TABLES,      VV_ANDROID_TABLES,
    VV_RELATIVE_TABLES, VV_KERNEL_TABLES,  VV_CLOCK_TABLES,      VV_COUNTER_TABLES,
    VV_CYCLE_TABLES,    VV_SETTING_TABLES, VV_FLAT_SLICE_TABLES, NULL,
};

void vv_sql_tune_process(void) { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }

void vv_sql_expose(vv_sql *sql, const vv_table_kind *kind) {
  VV_EACH (exposed, &sql->tables) {
    if (*exposed == kind) return;
  }
  vv_virtual_table_register(sql->db, &sql->catalog, kind);
  vv_vec_push(&sql->tables, kind);
}

bool vv_sql_withdraw(vv_sql *sql, vv_text name) {
  if (vv_sql_has_table(sql, name)) return false;
  VV_EACH (table, &sql->tables) {
    if (!vv_sql_same_name(name, vv_text_of((*table)->name))) continue;
    sqlite3_create_module(sql->db, (*table)->name, NULL, NULL);
    *table = sql->tables.items[--sql->tables.count];
    return true;
  }
  return vv_created_withdraw(sql, name);
}

char *vv_sql_keep(vv_sql *sql, vv_text text) {
  return memcpy(vv_arena_alloc(&sql->memory, text.size + 1), text.data, text.size);
}

void vv_sql_append_formatted(vv_buffer *out, char *text) {
  if (!text) vv_out_of_memory();
  vv_buffer_append(out, vv_text_of(text));
  sqlite3_free(text);
}

sqlite3_stmt *vv_sql_prepare_search(sqlite3 *db, const char *select, vv_text wanted) {
  sqlite3_stmt *search;
  sqlite3_prepare_v2(db, select, -1, &search, NULL);
  if (search) sqlite3_bind_text(search, 1, wanted.data, (int)wanted.size, SQLITE_STATIC);
  return search;
}

bool vv_sql_has_table(vv_sql *sql, vv_text name) {
  sqlite3_stmt *search =
      vv_sql_prepare_search(sql->db,
                            "SELECT 1 FROM (SELECT name, type FROM sqlite_master UNION ALL "
                            "SELECT name, type FROM sqlite_temp_master) "
                            "WHERE name = ? COLLATE NOCASE AND type IN ('table', 'view')",
                            name);
  bool is_found = search && sqlite3_step(search) == SQLITE_ROW;
  sqlite3_finalize(search);
  return is_found;
}

int vv_sql_prepare_to_check(vv_sql *sql, const char *text, sqlite3_stmt **statement) {
  bool was_checking = sql->is_checking;
  sql->is_checking = true;
  int status = sqlite3_prepare_v2(sql->db, text, -1, statement, NULL);
  sql->is_checking = was_checking;
  return status;
}

int vv_sql_finish_statement(vv_sql *sql, sqlite3_stmt *statement) {
  statement = vv_sql_keep_row_values_whole(sql, statement);
  while (sqlite3_step(statement) == SQLITE_ROW) continue;
  return sqlite3_finalize(statement);
}

int vv_sql_run(vv_sql *sql, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!text) vv_out_of_memory();
  sqlite3_stmt *statement;
  int status = sqlite3_prepare_v2(sql->db, text, -1, &statement, NULL);
  sqlite3_free(text);
  return statement ? vv_sql_finish_statement(sql, statement) : status;
}

// VACUUM INTO attaches its file too. All our text is in UTF-8, so the encoding cannot change.
static int authorize(void *context, int action, const char *subject, const char *argument,
                     __attribute__((unused)) const char *database,
                     __attribute__((unused)) const char *view) {
  const vv_sql *sql = context;
  vv_text pragma = vv_text_of(action == SQLITE_PRAGMA && subject ? subject : "");
  if (argument && vv_sql_is_among(pragma, "encoding")) return SQLITE_IGNORE;
  bool touches_files = action == SQLITE_ATTACH ||
                       vv_sql_is_among(pragma, "temp_store_directory data_store_directory");
  return touches_files && !sql->allows_files ? SQLITE_DENY : SQLITE_OK;
}

// sqlite3_interrupt would be lost between two statements, and would last for as long as any other
// query has rows left.
static int is_interrupted(void *context) { return ((vv_sql *)context)->catalog.is_interrupted; }

static bool run_prelude(vv_sql *sql, vv_error *error) {
  vv_script script = vv_script_of(sql, (vv_source){VV_SQL_PRELUDE->name, VV_SQL_PRELUDE->text});
  script.is_built_in = true;
  script.kept = script.source;
  return vv_script_run_all(&script, error);
}

static bool set_up(void *context, vv_error *error) {
  vv_sql *sql = context;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(":memory:", &sql->db, flags, NULL) != SQLITE_OK) {
    return vv_fail(error, "cannot start SQLite: %s", sqlite3_errmsg(sql->db));
  }
  sqlite3_set_authorizer(sql->db, authorize, sql);
  sqlite3_progress_handler(sql->db, STEPS_BETWEEN_CHECKS, is_interrupted, sql);
  sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config(sql->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
  // Otherwise SQLite would move each sort or temporary table of over 2 MB to a file.
  if (vv_sql_run(sql, "PRAGMA temp_store = MEMORY") != SQLITE_OK) vv_out_of_memory();
  for (const vv_table_kind *const *list = TABLE_KINDS; *list; list++) {
    for (const vv_table_kind *kind = *list; kind->name; kind++) {
      if (!kind->in_module) vv_sql_expose(sql, kind);
    }
  }
  vv_sql_add_builtins(sql);
  if (!vv_sql_add_interval_operations(sql)) vv_out_of_memory();
  vv_created_set_up(sql);
  vv_modules_set_up(sql);
  if (!vv_partials_register(sql->db)) vv_out_of_memory();
  return run_prelude(sql, error);
}

vv_sql *vv_sql_open(vv_trace *trace, vv_error *error) {
  vv_sql *sql = calloc(1, sizeof *sql);
  if (!sql) {
    vv_fail(error, "out of memory");
    return NULL;
  }
  sql->catalog = (vv_catalog){.trace = trace, .kinds = TABLE_KINDS};
  sql->least_rows_to_fold = LEAST_ROWS_TO_FOLD;
  if (vv_guard(set_up, sql, error)) return sql;
  vv_sql_close(sql);
  return NULL;
}

void vv_sql_close(vv_sql *sql) {
  if (!sql) return;
  VV_EACH (function, &sql->functions) vv_sql_function_finalize(*function);
  sqlite3_close(sql->db);
  VV_EACH (function, &sql->functions) vv_sql_function_free(*function);
  vv_vec_free(&sql->functions);
  vv_vec_free(&sql->modules);
  vv_vec_free(&sql->tables);
  vv_vec_free(&sql->macros);
  vv_strings_free(&sql->macro_names);
  vv_created_free(sql);
  vv_catalog_free(&sql->catalog);
  vv_arena_free(&sql->memory);
  free(sql);
}

void vv_sql_interrupt(vv_sql *sql) { sql->catalog.is_interrupted = true; }

void vv_sql_allow_file_access(vv_sql *sql) { sql->allows_files = true; }

bool vv_sql_is_complete(const char *text) { return sqlite3_complete(text) == 1; }
