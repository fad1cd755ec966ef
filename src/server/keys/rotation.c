#include "server/keys/rotation.h"

#include "server/keys/in_use.h"
#include "server/packages/rewrite.h"

enum { BATCH = 200 };

typedef struct {
  const vv_server *server;
  int64_t key;                    // the current one's number
  int64_t last_key, last_number;  // of the package that was last tried
  bool has_more, has_failed, is_done;
} rotation;

static bool advance(vv_db *db, void *context, vv_error *error) {
  rotation *self = context;
  vv_server_keys keys;
  if (!vv_server_keys_advance(self->server, db, error) ||
      !vv_server_keys_read(self->server, db, &keys, error)) {
    return false;
  }
  self->key = keys.current_number;
  return true;
}

static bool reseal_batch(vv_db *db, rotation *self, vv_error *error) {
  const vv_db_rows *rows = vv_db_run(db, "packages_behind_key",
                                     VV_DB_ARGS(vv_db_int(self->key), vv_db_int(self->last_key),
                                                vv_db_int(self->last_number), vv_db_int(BATCH)),
                                     error);
  self->has_more = rows && rows->count;
  for (size_t i = 0; rows && i < rows->count; i++) {
    const vv_stored_package package = vv_stored_from_row(vv_db_row(rows, i));
    self->last_key = package.sealed_to;
    self->last_number = package.number;
    if (vv_reseal_package(self->server, db, &package, error)) continue;
    self->server->warn("cannot seal package %s of device %s again: %s", package.id,
                       package.device_id, error->message);
    self->has_failed = true;
  }
  return rows;
}

static bool reseal_all(rotation *self, vv_error *error) {
  self->last_key = self->last_number = 0;
  bool is_sound;
  do {
    vv_db *db = vv_db_take(self->server->pool);
    is_sound = reseal_batch(db, self, error);
    vv_db_give_back(db);
  } while (is_sound && self->has_more);
  return is_sound;
}

static bool see_if_done(vv_db *db, void *context, vv_error *error) {
  rotation *self = context;
  const vv_db_rows *behind =
      vv_db_run(db, "is_any_behind_key", VV_DB_ARGS(vv_db_int(self->key)), error);
  self->is_done = behind && !behind->count;
  return behind;
}

// A pass misses a package that the sweep changes under its hands, so there may be a second.
bool vv_rotate_key(const vv_server *server, vv_error *error) {
  rotation self = {.server = server};
  if (!vv_db_pool_transact(server->pool, advance, &self, error)) return false;
  while (!self.is_done && !self.has_failed) {
    if (!reseal_all(&self, error) ||
        !vv_db_pool_transact(server->pool, see_if_done, &self, error)) {
      return false;
    }
  }
  return self.is_done || vv_fail(error, "some packages keep an old key; rotate again");
}
