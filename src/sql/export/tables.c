#include "sql/export/tables.h"

#include "sql/connection.h"
#include "sql/names.h"

static bool finds_row(vv_sql *sql, const char *select, vv_text parameter) {
  sqlite3_stmt *statement;
  sqlite3_prepare_v2(sql->db, select, -1, &statement, NULL);
  sqlite3_bind_text(statement, 1, parameter.data, (int)parameter.size, SQLITE_STATIC);
  bool has_row = sqlite3_step(statement) == SQLITE_ROW;
  sqlite3_finalize(statement);
  return has_row;
}

// A table function has its parameters as hidden columns.
static bool takes_arguments(vv_sql *sql, vv_text table) {
  return finds_row(
      sql,
      "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden = 1 AND name NOT IN ('" VV_END_COLUMN
      "', '" VV_AUTO_ID_COLUMN "')",
      table);
}

typedef struct {
  vv_sql *sql;
  vv_buffer text;
  char **listed;
} listing;

static bool list_tables(void *context, vv_error *error) {
  listing *self = context;
  vv_sql_list_tables(self->sql, &self->text);
  size_t most = 1;
  VV_EACH (byte, &self->text) most += *byte == '\n';
  char **name = self->listed = vv_alloc(1, most * sizeof(char *) + self->text.count);
  char *bytes = (char *)(name + most);
  for (vv_text rest = vv_buffer_text(&self->text); rest.size;) {
    vv_text table = vv_text_split(&rest, '\n');
    if (vv_text_starts(table, "sqlite_") || takes_arguments(self->sql, table)) continue;
    *name++ = memcpy(bytes, table.data, table.size);
    bytes += table.size + 1;
  }
  return !self->sql->catalog.is_interrupted || vv_fail(error, "interrupted");
}

char **vv_sql_tables(vv_sql *sql, vv_error *error) {
  listing self = {.sql = sql};
  sql->catalog.is_interrupted = false;
  bool is_whole = vv_guard(list_tables, &self, error);
  vv_vec_free(&self.text);
  if (!is_whole) free(self.listed);
  return is_whole ? self.listed : NULL;
}

// Whether the list has the trace's own table of this name, and not one that a statement made.
static bool has_original(vv_sql *sql, const char *const *tables, const char *name) {
  const char *const *table = tables;
  while (*table && strcmp(*table, name) != 0) table++;
  return *table && !finds_row(sql,
                              "SELECT 1 FROM (SELECT name FROM sqlite_master UNION ALL "
                              "SELECT name FROM sqlite_temp_master) WHERE name = ? COLLATE NOCASE",
                              vv_text_of(name));
}

const char *vv_twin_of(vv_sql *sql, const char *const *tables, const char *table) {
  static const char *const TWINS[][2] = {
      {"slices", "slice"}, {"sched_slice", "sched"}, {"raw", "ftrace_event"}};
  for (size_t i = 0; i < VV_LENGTH(TWINS); i++) {
    if (strcmp(table, TWINS[i][0]) != 0) continue;
    return has_original(sql, tables, table) && has_original(sql, tables, TWINS[i][1]) ? TWINS[i][1]
                                                                                      : NULL;
  }
  return NULL;
}
