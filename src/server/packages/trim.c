#include "server/packages/trim.h"

#include <stdio.h>

#include "field/spool.h"
#include "server/access/audit.h"
#include "server/packages/loose_blobs.h"
#include "server/packages/strip.h"

typedef struct {
  const vv_trim *trim;
  const char *blob;  // that the package will have: its old one, `staged`, or none
  vv_id staged;
  bool has_doomed_old;
} swap;

static bool stage_copy(const vv_server *server, vv_db *db, swap *self, vv_error *error) {
  const char *expired = self->trim->keeps_trace ? VV_LOG_FILE : VV_TRACE_FILE;
  vv_buffer archive = {0}, stripped = {0}, sealed = {0};
  bool is_staged =
      vv_stored_read(server, &self->trim->package, &archive, error) &&
      vv_strip_archive(vv_buffer_text(&archive), expired, &stripped, error) &&
      vv_seal_archive(vv_buffer_text(&stripped), &server->key.public, &sealed, error) &&
      vv_blob_stage(server, db, vv_buffer_text(&sealed), &self->staged, error);
  vv_vec_free(&archive);
  vv_vec_free(&stripped);
  vv_vec_free(&sealed);
  self->blob = self->staged.text;
  return is_staged;
}

static bool audit(vv_db *db, const vv_trim *trim, vv_error *error) {
  const char *what = "files";
  if (trim->keeps_trace) what = "log";
  if (trim->keeps_log) what = "trace";
  char target[64];
  snprintf(target, sizeof target, "%s of %s", what, trim->package.id);
  return vv_audit_write(db, &(vv_audit_entry){"expire", target, .app = trim->package.app}, error);
}

// Another sweep, or the deletion of the device, may have come first.
static bool swap_blob(vv_db *db, void *context, vv_error *error) {
  swap *self = context;
  const vv_trim *trim = self->trim;
  const vv_db_rows *swapped =
      vv_db_run(db, "replace_blob",
                VV_DB_ARGS(vv_db_int(trim->package.number), vv_db_string(trim->package.blob),
                           vv_db_string(self->blob), vv_db_int(trim->keeps_trace),
                           vv_db_int(trim->keeps_log)),
                error);
  if (!swapped) return false;
  bool is_staged = self->blob == self->staged.text;
  self->has_doomed_old = swapped->changed && self->blob != trim->package.blob;
  if (!swapped->changed) return !is_staged || vv_blob_doom(db, self->blob, error);
  return (!is_staged || vv_blob_adopt(db, self->blob, error)) &&
         (!self->has_doomed_old || vv_blob_doom(db, trim->package.blob, error)) &&
         audit(db, trim, error);
}

bool vv_trim_package(const vv_server *server, vv_db *db, const vv_trim *trim, vv_error *error) {
  swap self = {.trim = trim};
  if (trim->keeps_trace && !trim->has_log_lines) {
    self.blob = trim->package.blob;
  } else if ((trim->keeps_trace || trim->keeps_log) && !stage_copy(server, db, &self, error)) {
    return false;
  }
  return vv_db_transact(db, swap_blob, &self, error) &&
         (!self.has_doomed_old || vv_blob_remove(server, db, trim->package.blob, error));
}
