// Both dialects have the same tables and columns in the same order, so it needs to know of none.
#include "server/db/copy.h"

#include "server/db/driver.h"

enum { BATCH = 500 };

typedef struct {
  vv_db_pool *source;
  vv_db *target;
  vv_buffer sql;
  int64_t last_rowid;
  bool has_more;
} copying;

static const char *statement_on(copying *self, const char *start, const char *table,
                                const char *end) {
  self->sql.count = 0;
  vv_buffer_printf(&self->sql, "%s %s %s", start, table, end);
  return vv_buffer_string(&self->sql);
}

static bool copy_batch(copying *self, vv_db *source, const char *table, vv_error *error) {
  const char *select =
      statement_on(self, "SELECT *, rowid FROM", table, "WHERE rowid > $1 ORDER BY rowid LIMIT $2");
  const vv_db_rows *rows = vv_db_run_sql(
      source, select, VV_DB_ARGS(vv_db_int(self->last_rowid), vv_db_int(BATCH)), error);
  if (!rows || !(self->has_more = rows->count)) return rows;
  size_t columns = rows->width - 1;
  self->last_rowid = vv_db_row(rows, rows->count - 1)[columns].integer;
  return vv_postgres_copy_in(self->target, statement_on(self, "COPY", table, "FROM STDIN"), rows,
                             columns, error);
}

// The schema puts rows of its own into some tables.
static bool copy_table(copying *self, const char *table, vv_error *error) {
  self->last_rowid = INT64_MIN;
  self->has_more = true;
  bool is_sound = vv_db_run_sql(self->target, statement_on(self, "DELETE FROM", table, ""),
                                VV_DB_NO_ARGS, error);
  while (is_sound && self->has_more) {
    vv_db *source = vv_db_take(self->source);
    is_sound = copy_batch(self, source, table, error);
    vv_db_give_back(source);
  }
  return (is_sound && vv_db_run_sql(self->target, statement_on(self, "ANALYZE", table, ""),
                                    VV_DB_NO_ARGS, error)) ||
         vv_fail(error, "table %s: %s", table, error->message);
}

bool vv_db_copy(vv_db_pool *sqlite, vv_db *postgres, vv_error *error) {
  copying self = {sqlite, .target = postgres};
  vv_db *source = vv_db_take(sqlite);
  const vv_db_rows *tables = vv_db_run(source, "list_tables", VV_DB_NO_ARGS, error);
  bool is_copied = tables;
  for (size_t i = 0; is_copied && i < tables->count; i++) {
    const vv_db_value *name = vv_db_row(tables, i), *last_number = name + 1;
    is_copied = copy_table(&self, name->text.data, error) &&
                (last_number->is_null ||
                 vv_db_run(postgres, "set_last_number", VV_DB_ARGS(*name, *last_number), error));
  }
  vv_db_give_back(source);
  vv_vec_free(&self.sql);
  return is_copied;
}
