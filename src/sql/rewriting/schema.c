#include "sql/lexer.h"
#include "sql/rewriting/edit.h"
#include "sql/rewriting/rewrites.h"

// Tables of a WITH clause hide those of the database.
static const char COMPLETE_SCHEMA[] =
    "sqlite_master AS (SELECT * FROM main.sqlite_master UNION ALL "
    "SELECT 'table', name, name, 0, NULL FROM perfetto_tables "
    "WHERE name NOT IN (SELECT name FROM main.sqlite_master UNION SELECT name FROM "
    "sqlite_temp_master)),"
    "sqlite_schema AS (SELECT * FROM sqlite_master)";

sqlite3_stmt *vv_sql_complete_schema(sqlite3_stmt *statement) {
  vv_text rest = vv_text_of(sqlite3_sql(statement));
  if (!vv_sql_mentions(rest, "sqlite_master") && !vv_sql_mentions(rest, "sqlite_schema")) {
    return statement;
  }
  bool has_with = vv_sql_take(&rest, "WITH");
  vv_sql_take(&rest, "RECURSIVE");
  char *text = sqlite3_mprintf("WITH %s%s %s", COMPLETE_SCHEMA, has_with ? "," : "", rest.data);
  statement = vv_sql_replace(statement, text);
  sqlite3_free(text);
  return statement;
}
