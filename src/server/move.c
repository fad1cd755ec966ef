#include "server/move.h"

#include <stdatomic.h>
#include <sys/file.h>

#include "base/parallel.h"
#include "server/blobs/owner.h"
#include "server/db/copy.h"

enum { COPIES_AT_ONCE = 8 };

typedef struct {
  const vv_server *source;
  vv_blobs *bucket;
  atomic_uint next_shelf;
} moving;

static bool copy_shelf(const moving *self, uint8_t shelf, vv_error *error) {
  vv_blobs *folder = self->source->blobs;
  vv_buffer names = {0}, content = {0};
  bool is_copied = folder->list(folder, shelf, &names, error);
  VV_EACH_NAME (name, &names) {
    if (!is_copied || !vv_is_id(name)) continue;
    content.count = 0;
    is_copied = folder->get(folder, name, &content, error) &&
                self->bucket->put(self->bucket, name, vv_buffer_text(&content), error);
  }
  vv_vec_free(&names);
  vv_vec_free(&content);
  return is_copied;
}

static bool copy_shelves(void *context, unsigned worker, vv_error *error) {
  (void)worker;
  moving *self = context;
  for (unsigned shelf; (shelf = self->next_shelf++) < VV_SHELF_COUNT;) {
    if (copy_shelf(self, (uint8_t)shelf, error)) continue;
    self->next_shelf = VV_SHELF_COUNT;  // stops the others
    return false;
  }
  return true;
}

static bool check_is_unused(vv_db *db, void *context, vv_error *error) {
  const vv_server *source = ((const moving *)context)->source;
  const vv_db_rows *id;
  if (!vv_db_run(db, "lock_out_other_starts", VV_DB_NO_ARGS, error) ||
      !(id = vv_db_run(db, "get_database_id", VV_DB_NO_ARGS, error))) {
    return false;
  }
  if (!id->count) return true;
  if (!vv_text_is(id->cells->text, source->database_id.text)) {
    return vv_fail(error, "the new database is in use already; it must be empty");
  }
  // A move that died before its last step. Only the operator knows which copy has been used since.
  return vv_fail(error,
                 "an earlier move has filled the new database; start the server on it, or if one "
                 "has run on %s since, move to an empty database",
                 source->settings.data);
}

static bool copy_rows(vv_db *db, void *context, vv_error *error) {
  const moving *self = context;
  return check_is_unused(db, context, error) && vv_db_copy(self->source->pool, db, error);
}

static bool mark_as_moved(vv_db *db, void *context, vv_error *error) {
  (void)context;
  return vv_db_run(db, "mark_as_moved", VV_DB_NO_ARGS, error);
}

// The rows come last and in one transaction, so no server can start on half of the data.
bool vv_server_move(vv_server *source, const vv_server_settings *target, vv_error *error) {
  if (flock(source->presence, LOCK_EX | LOCK_NB)) {
    return vv_fail(error, "stop the servers and workers of %s first", source->settings.data);
  }
  moving self = {source, .bucket = vv_blobs_open_s3(target->s3, error)};
  if (!self.bucket) return false;
  vv_db_pool *postgres = vv_db_pool_open(target->database, 1, error);
  bool is_moved = postgres && vv_db_pool_transact(postgres, check_is_unused, &self, error) &&
                  vv_blobs_claim(self.bucket, source->database_id.text, error) &&
                  vv_parallel(COPIES_AT_ONCE, copy_shelves, &self, error) &&
                  vv_db_pool_transact(postgres, copy_rows, &self, error) &&
                  vv_db_pool_transact(source->pool, mark_as_moved, NULL, error);
  vv_db_pool_close(postgres);
  self.bucket->close(self.bucket);
  return is_moved;
}
