#include "server/packages/stored.h"

vv_stored_package vv_stored_from_row(const vv_db_value *row) {
  return (vv_stored_package){row[0].integer, row[1].text.data, row[2].text.data, row[3].text.data,
                             row[4].integer, row[5].text.data, row[6].integer,   row[7].integer};
}

bool vv_stored_find(vv_db *db, const char *id, const char *app, vv_stored_package *package,
                    vv_error *error) {
  const vv_db_rows *rows =
      vv_db_run(db, "find_package", VV_DB_ARGS(vv_db_string(id), vv_db_string(app)), error);
  *package = rows && rows->count ? vv_stored_from_row(rows->cells) : (vv_stored_package){0};
  return rows;
}

bool vv_stored_read(const vv_server *server, const vv_stored_package *package, vv_buffer *archive,
                    vv_error *error) {
  vv_buffer sealed = {0};
  bool is_read = server->blobs->get(server->blobs, package->blob, &sealed, error) &&
                 vv_unseal(&server->key, vv_buffer_text(&sealed), archive, error) == VV_UNSEALED;
  vv_vec_free(&sealed);
  return is_read;
}
