#include "server/packages/loose_blobs.h"

enum { BATCH = 200 };

// Longer than any write of a blob can take.
enum { ABANDONED_AFTER_MS = 15 * 60 * 1000 };

bool vv_blob_let_loose(vv_db *db, const char *name, int64_t ms, vv_error *error) {
  return vv_db_run(db, "add_loose_blob",
                   VV_DB_ARGS(vv_db_string(name), vv_db_int(vv_now_ms() + ms)), error);
}

bool vv_blob_stage(const vv_server *server, vv_db *db, vv_text content, vv_id *name,
                   vv_error *error) {
  return vv_id_create(name, error) &&
         vv_blob_let_loose(db, name->text, ABANDONED_AFTER_MS, error) &&
         server->blobs->put(server->blobs, name->text, content, error);
}

bool vv_blob_adopt(vv_db *db, const char *name, vv_error *error) {
  const vv_db_rows *rows = vv_db_run(db, "adopt_blob", VV_DB_ARGS(vv_db_string(name)), error);
  return rows && (rows->changed || vv_fail(error, "blob %s took so long that it was swept", name));
}

bool vv_blob_doom(vv_db *db, const char *name, vv_error *error) {
  return vv_db_run(db, "doom_blob", VV_DB_ARGS(vv_db_string(name), vv_db_int(vv_now_ms())), error);
}

bool vv_blob_remove(const vv_server *server, vv_db *db, const char *name, vv_error *error) {
  return server->blobs->remove(server->blobs, name, error) &&
         vv_db_run(db, "forget_blob", VV_DB_ARGS(vv_db_string(name)), error);
}

bool vv_blob_remove_doomed(const vv_server *server, vv_db *db, bool *has_more, vv_error *error) {
  const vv_db_rows *names = vv_db_run(db, "doomed_blobs", VV_DB_ARGS(vv_db_int(BATCH)), error);
  *has_more = names && names->count == BATCH;
  for (size_t i = 0; names && i < names->count; i++) {
    if (!vv_blob_remove(server, db, names->cells[i].text.data, error)) return false;
  }
  return names;
}
