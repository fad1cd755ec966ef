#include "sql/connection.h"

#include "base/parallel.h"
#include "sql/builtins.h"
#include "sql/engine/virtual_table.h"
#include "sql/function.h"
#include "sql/grouping/partials.h"
#include "sql/tables/tables.h"

static const vv_table_kind *const TABLE_KINDS[] = {
    VV_SLICE_TABLES, VV_THREAD_TABLES,  VV_TRACK_TABLES,
    VV_SCHED_TABLES, VV_ARG_TABLES,     VV_FRAME_TABLES,
    VV_TRACE_TABLES, VV_ANDROID_TABLES, NULL,
};

void vv_sql_tune_process(void) { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }

void vv_sql_expose(vv_sql *sql, const vv_table_kind *kind) {
  VV_EACH (exposed, &sql->tables) {
    if (*exposed == kind) return;
  }
  vv_virtual_table_register(sql->db, &sql->catalog, kind);
  vv_vec_push(&sql->tables, kind);
}

// VACUUM INTO attaches its file too.
static int refuse_files(__attribute__((unused)) void *context, int action, const char *subject,
                        __attribute__((unused)) const char *argument,
                        __attribute__((unused)) const char *database,
                        __attribute__((unused)) const char *view) {
  bool names_folder = action == SQLITE_PRAGMA && !sqlite3_strlike("%_store_directory", subject, 0);
  return action == SQLITE_ATTACH || names_folder ? SQLITE_DENY : SQLITE_OK;
}

static bool set_up(void *context, vv_error *error) {
  vv_sql *sql = context;
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  if (sqlite3_open_v2(":memory:", &sql->db, flags, NULL) != SQLITE_OK) {
    return vv_fail(error, "cannot start SQLite: %s", sqlite3_errmsg(sql->db));
  }
  sqlite3_set_authorizer(sql->db, refuse_files, NULL);
  sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config(sql->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
  sqlite3_limit(sql->db, SQLITE_LIMIT_WORKER_THREADS, (int)vv_worker_count());
  for (const vv_table_kind *const *list = TABLE_KINDS; *list; list++) {
    for (const vv_table_kind *kind = *list; kind->name; kind++) {
      if (!kind->in_module) vv_sql_expose(sql, kind);
    }
  }
  vv_sql_add_builtins(sql->db, sql->catalog.trace);
  return vv_partials_register(sql->db) || vv_fail(error, "out of memory");
}

vv_sql *vv_sql_open(vv_trace *trace, vv_error *error) {
  vv_sql *sql = calloc(1, sizeof *sql);
  if (!sql) {
    vv_fail(error, "out of memory");
    return NULL;
  }
  sql->catalog = (vv_catalog){.trace = trace, .kinds = TABLE_KINDS};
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
  vv_catalog_free(&sql->catalog);
  free(sql);
}

void vv_sql_interrupt(vv_sql *sql) { sqlite3_interrupt(sql->db); }

bool vv_sql_is_complete(const char *text) { return sqlite3_complete(text) == 1; }
