#include "server/packages/deletion.h"

#include <stdio.h>

#include "server/access/audit.h"
#include "server/packages/hooks.h"
#include "server/packages/loose_blobs.h"

enum { BATCH = 200 };

typedef struct {
  const vv_device_deletion *device;
  const vv_db_rows *packages;
} deletion;

// An entry for each app, so that its admin sees it. The rows are in order of app.
static bool audit_batch(vv_db *db, const deletion *self, vv_error *error) {
  const vv_db_rows *rows = self->packages;
  for (size_t start = 0, end = 0; start < rows->count; start = end) {
    const char *app = vv_stored_from_row(vv_db_row(rows, start)).app;
    while (end < rows->count && !strcmp(app, vv_stored_from_row(vv_db_row(rows, end)).app)) end++;
    char target[96];
    snprintf(target, sizeof target, "%zu packages of device %s", end - start,
             vv_audit_device(self->device->id).text);
    vv_audit_entry entry = {"delete", target, app, .token = self->device->token};
    if (!vv_audit_write(db, &entry, error)) return false;
  }
  return true;
}

static bool delete_batch(vv_db *db, void *context, vv_error *error) {
  deletion *self = context;
  self->packages = vv_db_run(
      db, "packages_of_device",
      VV_DB_ARGS(vv_db_string(self->device->id), vv_db_string(self->device->app), vv_db_int(BATCH)),
      error);
  for (size_t i = 0; self->packages && i < self->packages->count; i++) {
    const vv_stored_package package = vv_stored_from_row(vv_db_row(self->packages, i));
    if (!vv_index_remove(db, &package, error) ||
        (package.blob && !vv_blob_doom(db, package.blob, error)) ||
        !vv_db_run(db, "delete_package", VV_DB_ARGS(vv_db_int(package.number)), error)) {
      return false;
    }
  }
  return self->packages && audit_batch(db, self, error);
}

// It removes every doomed blob, so that a second call finishes what a failed one began.
bool vv_delete_device(const vv_server *server, vv_db *db, vv_device_deletion *device,
                      vv_error *error) {
  deletion batch = {.device = device};
  do {
    if (!vv_db_transact(db, delete_batch, &batch, error)) return false;
    device->deleted += (int64_t)batch.packages->count;
  } while (batch.packages->count);
  for (bool has_more = true; has_more;) {
    if (!vv_blob_remove_doomed(server, db, &has_more, error)) return false;
  }
  return vv_db_scrub(db, error);
}
