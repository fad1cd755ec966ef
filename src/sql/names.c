#include "sql/names.h"

#include "sql/function.h"
#include "sql/modules.h"
#include "sql/operators/created.h"

// Appends the first column of a statement that has at most one parameter.
static void append_rows(vv_sql *sql, const char *select, vv_text parameter, vv_buffer *names) {
  sqlite3_stmt *statement;
  if (sqlite3_prepare_v2(sql->db, select, -1, &statement, NULL) != SQLITE_OK) return;
  if (parameter.data) sqlite3_bind_text(statement, 1, parameter.data, (int)parameter.size, NULL);
  while (sqlite3_step(statement) == SQLITE_ROW) {
    vv_buffer_printf(names, "%s\n", sqlite3_column_text(statement, 0));
  }
  sqlite3_finalize(statement);
}

void vv_sql_list_tables(vv_sql *sql, vv_buffer *names) {
  vv_buffer native = {0};
  VV_EACH (table, &sql->tables) vv_buffer_printf(&native, " %s ", (*table)->name);
  VV_EACH (table, &sql->created->tables) vv_buffer_printf(&native, " %s ", (*table)->name);
  VV_EACH (function, &sql->functions) {
    if ((*function)->name) vv_buffer_printf(&native, " %s ", (*function)->name);
  }
  append_rows(sql,
              "SELECT name FROM (SELECT name, type FROM sqlite_master UNION "
              "SELECT name, type FROM sqlite_temp_master UNION "
              "SELECT name, 'table' FROM pragma_module_list WHERE instr(?, ' ' || name || ' ')) "
              "WHERE type IN ('table', 'view') AND name NOT GLOB '_*' "
              "AND name != 'perfetto_tables' GROUP BY name",
              vv_buffer_text(&native), names);
  vv_vec_free(&native);
}

void vv_sql_list_modules(const vv_sql *sql, vv_buffer *names) {
  VV_EACH (module, &sql->modules) {
    if (!strstr((*module)->name, "._")) vv_buffer_printf(names, "%s\n", (*module)->name);
  }
}

void vv_sql_list_columns(vv_sql *sql, vv_text table, vv_buffer *names) {
  append_rows(sql, "SELECT name FROM pragma_table_info(?)", table, names);
}

void vv_sql_list_typed_columns(vv_sql *sql, vv_text table, vv_buffer *names) {
  append_rows(sql, "SELECT rtrim(name || ' ' || type) FROM pragma_table_info(?)", table, names);
}

void vv_sql_list_words(vv_sql *sql, vv_buffer *names) {
  append_rows(sql, "SELECT DISTINCT name FROM pragma_function_list WHERE name GLOB '[a-z]*'",
              (vv_text){0}, names);
  vv_buffer_printf(names,
                   "INCLUDE\nPERFETTO\nMODULE\nFUNCTION\nMACRO\nRETURNS\nSPAN_JOIN\nPARTITIONED\n");
  for (int i = 0; i < sqlite3_keyword_count(); i++) {
    const char *keyword;
    int size;
    sqlite3_keyword_name(i, &keyword, &size);
    vv_buffer_printf(names, "%.*s\n", size, keyword);
  }
}
