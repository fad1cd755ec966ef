// CREATE PERFETTO INDEX name ON table(column, ...), and DROP PERFETTO INDEX name ON table.
//
// Every table indexes a column by itself once lookups have paid for it, so these only check and
// keep names.
#include "sql/dialect/parts.h"
#include "sql/dialect/statements.h"
#include "sql/operators/created.h"

static bool take_names(vv_script *script, vv_text *name, vv_text *table, vv_error *error) {
  return vv_take_name(script, "a name", name, error) && vv_take_phrase(script, "ON", error) &&
         vv_take_name(script, "a table", table, error);
}

// NULL if there is none.
static vv_named_index *find_index(const vv_sql *sql, vv_text name, vv_text table) {
  VV_EACH (index, &sql->created->indexes) {
    if (index->table && vv_sql_same_name(name, vv_text_of(index->name)) &&
        vv_sql_same_name(table, vv_text_of(index->table))) {
      return index;
    }
  }
  return NULL;
}

static bool take_column(vv_script *script, vv_text table, vv_error *error) {
  vv_text column;
  if (!vv_take_name(script, "a column", &column, error)) return false;
  char *select = sqlite3_mprintf("SELECT \"%.*w\".\"%.*w\" FROM \"%.*w\"", VV_TEXT_ARGS(table),
                                 VV_TEXT_ARGS(column), VV_TEXT_ARGS(table));
  sqlite3_stmt *statement;
  int status = vv_sql_prepare_to_check(script->sql, select, &statement);
  sqlite3_free(select);
  if (status == SQLITE_OK) return sqlite3_finalize(statement) == SQLITE_OK;
  vv_fail(error, "%s", sqlite3_errmsg(script->sql->db));
  bool lacks_table = vv_text_starts(vv_text_of(error->message), "no such table");
  return vv_script_fail_at(script, lacks_table ? table.data : column.data, NULL, error);
}

bool vv_script_create_index(vv_script *script, bool may_replace, vv_error *error) {
  vv_sql *sql = script->sql;
  vv_text name, table;
  if (script->is_built_in) return true;
  if (!take_names(script, &name, &table, error) || !vv_take_phrase(script, "(", error)) {
    return false;
  }
  do {
    if (!take_column(script, table, error)) return false;
  } while (vv_sql_take(&script->rest, ","));
  if (!vv_take_phrase(script, ")", error) || !vv_take_end(script, error)) return false;
  if (find_index(sql, name, table)) {
    return may_replace || vv_fail_as_taken(script, "index", name, error);
  }
  vv_vec_push(&sql->created->indexes,
              (vv_named_index){vv_sql_keep(sql, name), vv_sql_keep(sql, table)});
  return true;
}

bool vv_script_drop_index(vv_script *script, vv_error *error) {
  vv_text name, table;
  if (!vv_sql_take(&script->rest, "INDEX")) {
    vv_fail(error, "expected INDEX");
    return vv_script_fail_at(script, vv_sql_peek_token(script->rest).data,
                             "DROP TABLE and DROP VIEW need no PERFETTO", error);
  }
  if (!take_names(script, &name, &table, error) || !vv_take_end(script, error)) return false;
  vv_named_index *index = find_index(script->sql, name, table);
  if (!index) {
    vv_fail(error, "no such index: %.*s", VV_TEXT_ARGS(name));
    return vv_script_fail_at(script, name.data, NULL, error);
  }
  index->table = NULL;
  return true;
}
