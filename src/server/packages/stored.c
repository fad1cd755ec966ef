#include "server/packages/stored.h"

#include "server/keys/in_use.h"

vv_stored_package vv_stored_from_row(const vv_db_value *row) {
  return (vv_stored_package){.number = row[0].integer,
                             .id = row[1].text.data,
                             .app = row[2].text.data,
                             .device_id = row[3].text.data,
                             .received_ms = row[4].integer,
                             .blob = row[5].text.data,
                             .sealed_to = row[6].integer,
                             .has_trace = row[7].integer,
                             .has_log = row[8].integer,
                             .has_log_lines = row[9].integer};
}

bool vv_stored_find(vv_db *db, const char *id, const char *app, vv_stored_package *package,
                    vv_error *error) {
  const vv_db_rows *rows =
      vv_db_run(db, "find_package", VV_DB_ARGS(vv_db_string(id), vv_db_string(app)), error);
  *package = rows && rows->count ? vv_stored_from_row(rows->cells) : (vv_stored_package){0};
  return rows;
}

bool vv_stored_read(const vv_server *server, vv_db *db, const vv_stored_package *package,
                    vv_buffer *archive, vv_error *error) {
  vv_buffer sealed = {0};
  vv_server_keys keys;
  bool is_read =
      server->blobs->get(server->blobs, package->blob, &sealed, error) &&
      vv_server_keys_read(server, db, &keys, error) &&
      vv_unseal_with_any(&keys.ring, vv_buffer_text(&sealed), archive, error) == VV_UNSEALED;
  vv_vec_free(&sealed);
  return is_read;
}
