#include "server/packages/rewrite.h"

#include <stdio.h>

#include "field/spool.h"
#include "server/access/audit.h"
#include "server/keys/in_use.h"
#include "server/packages/loose_blobs.h"
#include "server/packages/strip.h"

typedef struct {
  const vv_server *server;
  vv_stored_package before, after;
  const char *expired;  // what the audit is to say has, or NULL
  vv_buffer sealed;     // the blob's new content, if it needs any
  bool has_changed;
} rewriting;

// `emptied` names a file to leave out, or is NULL.
static bool seal_again(rewriting *self, vv_db *db, const char *emptied, vv_error *error) {
  vv_server_keys keys;
  if (!vv_server_keys_read(self->server, db, &keys, error)) return false;
  self->after.sealed_to = keys.current_number;
  vv_buffer archive = {0}, stripped = {0};
  bool is_sealed =
      vv_stored_read(self->server, db, &self->before, &archive, error) &&
      (!emptied || vv_strip_archive(vv_buffer_text(&archive), emptied, &stripped, error)) &&
      vv_seal_archive(vv_buffer_text(emptied ? &stripped : &archive), &keys.current.public,
                      &self->sealed, error);
  vv_vec_free(&archive);
  vv_vec_free(&stripped);
  return is_sealed;
}

static bool audit_expiry(vv_db *db, const rewriting *self, vv_error *error) {
  char target[64];
  snprintf(target, sizeof target, "%s of %s", self->expired, self->before.id);
  return vv_audit_write(db, &(vv_audit_entry){"expire", target, .app = self->before.app}, error);
}

static const vv_db_rows *update_row(vv_db *db, const rewriting *self, vv_error *error) {
  const vv_stored_package *before = &self->before, *after = &self->after;
  const vv_db_value key = after->blob ? vv_db_int(after->sealed_to) : vv_db_null(VV_DB_INT);
  return vv_db_run(db, "rewrite_package",
                   VV_DB_ARGS(vv_db_int(before->number), vv_db_int(before->has_trace),
                              vv_db_int(before->has_log), vv_db_int(before->sealed_to),
                              vv_db_int(after->has_trace), vv_db_int(after->has_log), key,
                              vv_db_string(after->blob)),
                   error);
}

// The blob keeps its name, so that a backup of the database still finds it. It is written while the
// row is locked, so that it cannot come back after the deletion of its device.
static bool apply(vv_db *db, void *context, vv_error *error) {
  rewriting *self = context;
  vv_blobs *blobs = self->server->blobs;
  const vv_db_rows *rows = update_row(db, self, error);
  if (!rows || !(self->has_changed = rows->changed)) return rows;
  if (self->expired && !audit_expiry(db, self, error)) return false;
  if (!self->after.blob) return vv_blob_doom(db, self->before.blob, error);
  return !self->sealed.count ||
         blobs->put(blobs, self->after.blob, vv_buffer_text(&self->sealed), error);
}

bool vv_trim_package(const vv_server *server, vv_db *db, const vv_stored_package *package,
                     vv_kept_files kept, vv_error *error) {
  rewriting self = {server, *package, *package, .expired = kept.trace ? "log" : "trace"};
  self.after.has_trace = kept.trace;
  self.after.has_log = kept.log;
  if (!kept.trace && !kept.log) {
    self.after.blob = NULL;
    self.expired = "files";
    return vv_db_transact(db, apply, &self, error) &&
           (!self.has_changed || vv_blob_remove(server, db, package->blob, error));
  }
  bool has_nothing_to_strip = kept.trace && !package->has_log_lines;
  bool is_trimmed = (has_nothing_to_strip ||
                     seal_again(&self, db, kept.trace ? VV_LOG_FILE : VV_TRACE_FILE, error)) &&
                    vv_db_transact(db, apply, &self, error);
  vv_vec_free(&self.sealed);
  return is_trimmed;
}

bool vv_reseal_package(const vv_server *server, vv_db *db, const vv_stored_package *package,
                       vv_error *error) {
  rewriting self = {server, *package, .after = *package};
  bool is_resealed = seal_again(&self, db, NULL, error) && vv_db_transact(db, apply, &self, error);
  vv_vec_free(&self.sealed);
  return is_resealed;
}
