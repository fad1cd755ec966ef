// The rows go straight into pages at the end of the file. SQLite then creates the tables, and the
// empty root page that it gives each is replaced by the one that leads to the rows.
#include "sql/export/export.h"

#include <errno.h>

#include "sql/connection.h"
#include "sql/export/btree.h"
#include "sql/export/draft.h"
#include "sql/export/tables.h"
#include "sql/rows.h"

typedef struct {
  uint32_t number;
  vv_page page;
} root;

typedef struct {
  vv_sql *sql;
  const char *path;
  const char *const *tables;
  mode_t mode;
  vv_draft draft;
  vv_page_file file;
  vv_btree tree;
  sqlite3 *out;
  sqlite3_str *schema;
  VV_VEC(root) roots;
  // Of the table that is being copied.
  vv_rows rows;
  VV_VEC(vv_value) values;
  VV_VEC(unsigned) types;  // for each column, bit N is set if it has held the vv_value_type N
} export;

static bool fail_in_sqlite(const export *self, vv_error *error) {
  return vv_fail(error, "%s: %s", self->path, sqlite3_errmsg(self->out));
}

// A draft that fails is deleted, so it needs no journal.
static bool open_and_run(export *self, const char *statements, vv_error *error) {
  static const char SETTINGS[] = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF";
  return (!sqlite3_open_v2(self->draft.name, &self->out, SQLITE_OPEN_READWRITE, NULL) &&
          !sqlite3_exec(self->out, SETTINGS, NULL, NULL, NULL) &&
          !sqlite3_exec(self->out, statements, NULL, NULL, NULL)) ||
         fail_in_sqlite(self, error);
}

static void close_database(export *self) {
  sqlite3_close(self->out);
  self->out = NULL;
}

static bool write_first_page(export *self, vv_error *error) {
  char statements[64];
  sqlite3_snprintf(sizeof statements, statements, "PRAGMA page_size = %d; PRAGMA user_version = 0",
                   VV_PAGE_SIZE);
  if (!open_and_run(self, statements, error)) return false;
  close_database(self);
  return true;
}

static bool copy_rows(export *self, const char *table, vv_error *error) {
  size_t count = (size_t)sqlite3_column_count(self->rows.statement);
  self->types.count = 0;
  (void)vv_vec_ensure(&self->types, count);
  vv_vec_reserve(&self->values, count);
  vv_value *values = self->values.items;
  int status = SQLITE_DONE;
  while (!self->file.failure && (status = vv_rows_step(&self->rows)) == SQLITE_ROW) {
    for (size_t i = 0; i < count; i++) {
      vv_value value = vv_rows_value(&self->rows, i);
      // Copied whole, it would be read back from the stack before its parts have arrived there.
      values[i].type = value.type;
      values[i].integer = value.integer;
      values[i].size = value.size;
      self->types.items[i] |= 1u << value.type;
    }
    vv_btree_add(&self->tree, values, count);
  }
  if ((errno = self->file.failure)) return vv_draft_fail(&self->draft, error);
  if (status != SQLITE_DONE) {
    return vv_fail(error, "cannot export %s: %s", table, vv_rows_failure(&self->rows, status));
  }
  vv_vec_reserve(&self->roots, 1);
  vv_btree_finish(&self->tree, &self->roots.items[self->roots.count++].page);
  return true;
}

// A column keeps its type only if all its values are of it. SQLite would convert the others.
static const char *type_to_declare(const export *self, int column) {
  static const char *const NAMES[] = {
      [VV_VALUE_INTEGER] = "INTEGER", [VV_VALUE_REAL] = "REAL", [VV_VALUE_TEXT] = "TEXT"};
  const char *declared = sqlite3_column_decltype(self->rows.statement, column);
  for (unsigned type = VV_VALUE_INTEGER; declared && type < VV_LENGTH(NAMES); type++) {
    bool has_others = self->types.items[column] & ~(1u << type | 1u << VV_VALUE_NULL);
    if (!strcmp(declared, NAMES[type]) && !has_others) return declared;
  }
  return "";
}

static void declare_table(export *self, const char *table) {
  sqlite3_stmt *select = self->rows.statement;
  sqlite3_str_appendf(self->schema, "CREATE TABLE \"%w\"(", table);
  for (int i = 0; i < sqlite3_column_count(select); i++) {
    sqlite3_str_appendf(self->schema, "%s\"%w\" %s", i ? ", " : "", sqlite3_column_name(select, i),
                        type_to_declare(self, i));
  }
  sqlite3_str_appendall(self->schema, ");");
}

static void declare_view(export *self, const char *view, const char *table) {
  sqlite3_stmt *select = self->rows.statement;
  sqlite3_str_appendf(self->schema, "CREATE VIEW \"%w\" AS SELECT ", view);
  for (int i = 0; i < sqlite3_column_count(select); i++) {
    sqlite3_str_appendf(self->schema, "%s\"%w\"", i ? ", " : "", sqlite3_column_name(select, i));
  }
  sqlite3_str_appendf(self->schema, " FROM \"%w\";", table);
}

static bool select_all(export *self, const char *table, vv_error *error) {
  sqlite3_finalize(self->rows.statement);
  self->rows = (vv_rows){.catalog = &self->sql->catalog};
  char *select = sqlite3_mprintf("SELECT * FROM \"%w\"", table);
  if (!select) vv_out_of_memory();
  int status = sqlite3_prepare_v2(self->sql->db, select, -1, &self->rows.statement, NULL);
  sqlite3_free(select);
  return !status || vv_fail(error, "cannot export %s: %s", table, sqlite3_errmsg(self->sql->db));
}

static bool export_table(export *self, const char *table, vv_error *error) {
  if (!select_all(self, table, error)) return false;
  const char *twin = vv_twin_of(self->sql, self->tables, table);
  if (twin) {
    declare_view(self, table, twin);
    return true;
  }
  if (!copy_rows(self, table, error)) return false;
  declare_table(self, table);
  return true;
}

// The arguments come last, since reading ftrace_event adds to them.
static bool export_tables(export *self, vv_error *error) {
  const char *arguments = NULL;
  for (const char *const *table = self->tables; *table; table++) {
    if (!strcasecmp(*table, "args")) {
      arguments = *table;
    } else if (!export_table(self, *table, error)) {
      return false;
    }
  }
  // If no table has read ftrace_event by now, no row of the export refers to its arguments.
  self->sql->catalog.takes_args_as_they_are = true;
  return !arguments || export_table(self, arguments, error);
}

static bool find_roots(export *self, vv_error *error) {
  sqlite3_stmt *select;
  sqlite3_prepare_v2(self->out,
                     "SELECT rootpage FROM sqlite_master WHERE type = 'table' ORDER BY rowid", -1,
                     &select, NULL);
  size_t found = 0;
  while (found < self->roots.count && sqlite3_step(select) == SQLITE_ROW) {
    self->roots.items[found++].number = (uint32_t)sqlite3_column_int64(select, 0);
  }
  sqlite3_finalize(select);
  return found == self->roots.count || fail_in_sqlite(self, error);
}

static bool write_schema(export *self, vv_error *error) {
  if (!vv_page_file_finish(&self->file)) return vv_draft_fail(&self->draft, error);
  if (sqlite3_str_errcode(self->schema)) vv_out_of_memory();
  if (!open_and_run(self, sqlite3_str_value(self->schema), error)) return false;
  if (!find_roots(self, error)) return false;
  close_database(self);
  VV_EACH (each, &self->roots) {
    if (vv_page_file_replace(&self->file, each->number, &each->page)) continue;
    return vv_draft_fail(&self->draft, error);
  }
  return true;
}

static bool export_all(void *context, vv_error *error) {
  export *self = context;
  if (!vv_draft_open(&self->draft, self->path, self->mode, error)) return false;
  self->file.fd = self->draft.fd;
  self->tree.file = &self->file;
  sqlite3_str_appendall(self->schema, "BEGIN;");
  if (!write_first_page(self, error) || !export_tables(self, error)) return false;
  sqlite3_str_appendall(self->schema, "COMMIT");
  return write_schema(self, error) && vv_draft_publish(&self->draft, error);
}

bool vv_sql_export_with_mode(vv_sql *sql, const char *path, const char *const *tables, mode_t mode,
                             vv_error *error) {
  sql->catalog.is_interrupted = false;
  char **all = tables ? NULL : vv_sql_tables(sql, error);
  if (!tables && !all) return false;
  export self = {.sql = sql,
                 .path = path,
                 .tables = tables ?: (const char *const *)all,
                 .mode = mode,
                 .schema = sqlite3_str_new(NULL)};
  bool is_whole = vv_guard(export_all, &self, error);
  sqlite3_finalize(self.rows.statement);
  sql->catalog.takes_args_as_they_are = false;
  close_database(&self);
  vv_draft_close(&self.draft);
  sqlite3_free(sqlite3_str_finish(self.schema));
  vv_btree_free(&self.tree);
  vv_vec_free(&self.roots);
  vv_vec_free(&self.values);
  vv_vec_free(&self.types);
  free(self.file.pending);
  free(all);
  return is_whole;
}

bool vv_sql_export(vv_sql *sql, const char *path, const char *const *tables, vv_error *error) {
  return vv_sql_export_with_mode(sql, path, tables, 0666, error);
}
