#include "server/packages/trim.h"

#include <stdio.h>

#include "field/spool.h"
#include "server/access/audit.h"
#include "server/packages/loose_blobs.h"
#include "server/packages/strip.h"

typedef struct {
  const vv_server *server;
  const vv_trim *trim;
  const char *blob;  // NULL if it goes
  vv_buffer sealed;  // its new content, if it needs any
  bool has_changed;
} trimming;

static bool seal_again(trimming *self, vv_error *error) {
  const char *expired = self->trim->keeps_trace ? VV_LOG_FILE : VV_TRACE_FILE;
  vv_buffer archive = {0}, stripped = {0};
  bool is_sealed =
      vv_stored_read(self->server, &self->trim->package, &archive, error) &&
      vv_strip_archive(vv_buffer_text(&archive), expired, &stripped, error) &&
      vv_seal_archive(vv_buffer_text(&stripped), &self->server->key.public, &self->sealed, error);
  vv_vec_free(&archive);
  vv_vec_free(&stripped);
  return is_sealed;
}

static bool audit(vv_db *db, const vv_trim *trim, vv_error *error) {
  const char *what = "files";
  if (trim->keeps_trace) what = "log";
  if (trim->keeps_log) what = "trace";
  char target[64];
  snprintf(target, sizeof target, "%s of %s", what, trim->package.id);
  return vv_audit_write(db, &(vv_audit_entry){"expire", target, .app = trim->package.app}, error);
}

// The blob keeps its name, so that a backup of the database still finds it. It is written while the
// row is locked, so that it cannot come back after the deletion of its device.
static bool apply(vv_db *db, void *context, vv_error *error) {
  trimming *self = context;
  const vv_trim *trim = self->trim;
  const vv_stored_package *package = &trim->package;
  vv_blobs *blobs = self->server->blobs;
  const vv_db_rows *rows =
      vv_db_run(db, "trim_package",
                VV_DB_ARGS(vv_db_int(package->number), vv_db_int(package->has_trace),
                           vv_db_int(package->has_log), vv_db_int(trim->keeps_trace),
                           vv_db_int(trim->keeps_log), vv_db_string(self->blob)),
                error);
  if (!rows || !(self->has_changed = rows->changed)) return rows;
  if (!audit(db, trim, error)) return false;
  if (!self->blob) return vv_blob_doom(db, package->blob, error);
  return !self->sealed.count || blobs->put(blobs, self->blob, vv_buffer_text(&self->sealed), error);
}

bool vv_trim_package(const vv_server *server, vv_db *db, const vv_trim *trim, vv_error *error) {
  trimming self = {server, trim,
                   .blob = trim->keeps_trace || trim->keeps_log ? trim->package.blob : NULL};
  bool needs_sealing = trim->keeps_log || (trim->keeps_trace && trim->has_log_lines);
  bool is_applied =
      (!needs_sealing || seal_again(&self, error)) && vv_db_transact(db, apply, &self, error);
  vv_vec_free(&self.sealed);
  return is_applied &&
         (self.blob || !self.has_changed || vv_blob_remove(server, db, trim->package.blob, error));
}
