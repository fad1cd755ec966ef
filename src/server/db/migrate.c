// The schema's version is the number of files in migrations/ that have been applied.
#include <inttypes.h>

#include "server/db/driver.h"

extern const vv_embedded_file vv_server_migrations[];

static bool apply(vv_db *db, int64_t index, vv_error *error) {
  const vv_embedded_file *file = &vv_server_migrations[index];
  vv_buffer sql = {0};
  for (vv_text rest = file->text; rest.size;) {
    vv_db_append_line(db->pool, vv_text_trim(vv_text_split(&rest, '\n')), &sql);
  }
  bool is_applied = db->pool->driver->run_script(db, vv_buffer_string(&sql), error) &&
                    vv_db_run(db, "note_migration",
                              VV_DB_ARGS(vv_db_int(index + 1), vv_db_string(file->name)), error);
  vv_vec_free(&sql);
  return is_applied || vv_fail(error, "migration %s: %s", file->name, error->message);
}

static bool apply_missing(vv_db *db, void *context, vv_error *error) {
  (void)context;
  const vv_db_rows *rows;
  if (!vv_db_run(db, "lock_out_other_starts", VV_DB_NO_ARGS, error) ||
      !vv_db_run(db, "create_migrations", VV_DB_NO_ARGS, error) ||
      !(rows = vv_db_run(db, "schema_version", VV_DB_NO_ARGS, error))) {
    return false;
  }
  int64_t version = rows->cells->integer, known = 0;
  while (vv_server_migrations[known].name) known++;
  if (version > known) {
    return vv_fail(error,
                   "the database has schema version %" PRId64
                   ", and this vivace knows up to %" PRId64 "; run a newer one",
                   version, known);
  }
  for (; version < known; version++) {
    if (!apply(db, version, error)) return false;
  }
  return true;
}

bool vv_db_migrate(vv_db_pool *pool, vv_error *error) {
  return vv_db_pool_transact(pool, apply_missing, NULL, error);
}
