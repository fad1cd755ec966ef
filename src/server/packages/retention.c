#include "server/packages/retention.h"

#include <stdio.h>

#include "field/spool.h"
#include "server/access/audit.h"
#include "server/packages/hooks.h"
#include "server/packages/loose_blobs.h"
#include "server/packages/strip.h"

enum { BATCH = 200 };

// Longer than any write of a blob can take.
enum { ABANDONED_AFTER_MS = 15 * 60 * 1000 };

// The column that these statements have after those of a vv_stored_package.
enum { LAST_COLUMN = 8 };

typedef struct {
  vv_server *server;
  vv_db *db;
  int64_t before_ms[VV_TTL_COUNT];
  vv_stored_package last;  // that the current step has seen; only its numbers are kept
  bool has_more;           // whether the current step wants another turn
} sweep;

typedef struct {
  sweep *sweep;
  vv_stored_package package;
  bool keeps_trace, keeps_log;
  const char *blob;  // that it will have
  vv_id new_blob;
  bool has_doomed_old;
  vv_buffer archive, stripped, sealed;
} trimming;

static bool audit_expiry(vv_db *db, const char *app, const char *target, vv_error *error) {
  return vv_audit_write(db, &(vv_audit_entry){"expire", target, .app = app}, error);
}

static bool stage_without(trimming *self, const char *file, vv_error *error) {
  const vv_server *server = self->sweep->server;
  self->blob = self->new_blob.text;
  return vv_stored_read(server, &self->package, &self->archive, error) &&
         vv_strip_archive(vv_buffer_text(&self->archive), file, &self->stripped, error) &&
         vv_seal_archive(vv_buffer_text(&self->stripped), &server->key.public, &self->sealed,
                         error) &&
         vv_blob_stage(server, self->sweep->db, vv_buffer_text(&self->sealed), &self->new_blob,
                       error);
}

static bool swap_blob(vv_db *db, void *context, vv_error *error) {
  trimming *self = context;
  const vv_stored_package *package = &self->package;
  const vv_db_rows *swapped = vv_db_run(
      db, "replace_blob",
      VV_DB_ARGS(vv_db_int(package->number), vv_db_string(package->blob), vv_db_string(self->blob),
                 vv_db_int(self->keeps_trace), vv_db_int(self->keeps_log)),
      error);
  if (!swapped) return false;
  bool is_staged = self->blob == self->new_blob.text;
  self->has_doomed_old = swapped->changed && self->blob != package->blob;
  if (!swapped->changed) return !is_staged || vv_blob_doom(db, self->blob, error);
  char target[128];
  snprintf(target, sizeof target, "%s of %s",
           !self->blob       ? "files"
           : self->keeps_log ? "trace"
                             : "log",
           package->id);
  return (!is_staged || vv_blob_adopt(db, self->blob, error)) &&
         (!self->has_doomed_old || vv_blob_doom(db, package->blob, error)) &&
         audit_expiry(db, package->app, target, error);
}

// The blob goes once both files have expired. Until then it is written again without the one.
static bool trim(sweep *self, const vv_db_value *row, vv_error *error) {
  const vv_stored_package package = vv_stored_from_row(row);
  trimming change = {
      self, package,
      .keeps_trace = package.has_trace && package.received_ms >= self->before_ms[VV_TTL_TRACE],
      .keeps_log = package.has_log && package.received_ms >= self->before_ms[VV_TTL_LOG]};
  bool has_log_lines = row[LAST_COLUMN].integer, is_ready = true;
  if (change.keeps_trace && !has_log_lines) {
    change.blob = package.blob;
  } else if (change.keeps_trace || change.keeps_log) {
    is_ready = stage_without(&change, change.keeps_trace ? VV_LOG_FILE : VV_TRACE_FILE, error);
  }
  vv_vec_free(&change.archive);
  vv_vec_free(&change.stripped);
  vv_vec_free(&change.sealed);
  return is_ready && vv_db_transact(self->db, swap_blob, &change, error) &&
         (!change.has_doomed_old || vv_blob_remove(self->server, self->db, package.blob, error));
}

static bool trim_batch(sweep *self, const char *statement, vv_ttl ttl, vv_error *error) {
  const vv_db_rows *rows =
      vv_db_run(self->db, statement,
                VV_DB_ARGS(vv_db_int(self->before_ms[ttl]), vv_db_int(self->last.received_ms),
                           vv_db_int(self->last.number), vv_db_int(BATCH)),
                error);
  for (size_t i = 0; rows && i < rows->count; i++) {
    self->last = vv_stored_from_row(vv_db_row(rows, i));
    self->has_more = true;
    if (trim(self, vv_db_row(rows, i), error)) continue;
    self->server->warn("cannot expire the files of package %s: %s", self->last.id, error->message);
  }
  return rows;
}

static bool expire_traces(void *context, vv_error *error) {
  return trim_batch(context, "expired_traces", VV_TTL_TRACE, error);
}

static bool expire_logs(void *context, vv_error *error) {
  return trim_batch(context, "expired_logs", VV_TTL_LOG, error);
}

static bool drop_old_rows(vv_db *db, void *context, vv_error *error) {
  sweep *self = context;
  int64_t before_ms = self->before_ms[VV_TTL_AGGREGATE];
  const vv_db_rows *rows =
      vv_db_run(db, "expire_packages", VV_DB_ARGS(vv_db_int(before_ms), vv_db_int(BATCH)), error);
  if (!rows) return false;
  if (!(self->has_more = rows->changed)) return vv_index_expire(db, before_ms, error);
  char target[64];
  snprintf(target, sizeof target, "index rows of %d packages", (int)rows->changed);
  return audit_expiry(db, NULL, target, error);
}

static bool expire_index(void *context, vv_error *error) {
  sweep *self = context;
  return vv_db_transact(self->db, drop_old_rows, self, error);
}

static bool expire_records(void *context, vv_error *error) {
  sweep *self = context;
  int64_t now_ms = vv_now_ms();
  return vv_db_run(self->db, "expire_audit", VV_DB_ARGS(vv_db_int(self->before_ms[VV_TTL_AUDIT])),
                   error) &&
         vv_db_run(self->db, "expire_logins", VV_DB_ARGS(vv_db_int(now_ms)), error) &&
         vv_db_run(self->db, "doom_abandoned_blobs",
                   VV_DB_ARGS(vv_db_int(now_ms - ABANDONED_AFTER_MS)), error);
}

static bool remove_doomed(void *context, vv_error *error) {
  sweep *self = context;
  const vv_db_rows *names =
      vv_db_run(self->db, "doomed_blobs", VV_DB_ARGS(vv_db_int(BATCH)), error);
  for (size_t i = 0; names && i < names->count; i++) {
    if (!vv_blob_remove(self->server, self->db, names->cells[i].text.data, error)) return false;
    self->has_more = true;
  }
  return names;
}

static bool scrub(void *context, vv_error *error) {
  const sweep *self = context;
  return vv_db_scrub(self->db, error);
}

// Returns with `has_more` set if the turn is this process's.
static bool claim_turn(void *context, vv_error *error) {
  sweep *self = context;
  int64_t now_ms = vv_now_ms();
  const vv_db_rows *ttls = vv_db_run(self->db, "ttls", VV_DB_NO_ARGS, error), *claim;
  if (!ttls ||
      !(claim = vv_db_run(self->db, "claim_sweep",
                          VV_DB_ARGS(vv_db_int(now_ms), vv_db_int(self->server->settings.sweep_ms)),
                          error))) {
    return false;
  }
  for (vv_ttl kind = 0; kind < VV_TTL_COUNT; kind++)
    self->before_ms[kind] = now_ms - ttls->cells[kind].integer;
  self->has_more = claim->changed;
  return true;
}

// Returns whether the step wants another turn.
static bool take_step(sweep *self, bool (*step)(void *, vv_error *)) {
  vv_error error;
  self->has_more = false;
  self->db = vv_db_take(self->server->pool);
  bool is_taken = vv_guard(step, self, &error) &&
                  (!self->has_more ||
                   vv_db_run(self->db, "note_sweep", VV_DB_ARGS(vv_db_int(vv_now_ms())), &error));
  vv_db_give_back(self->db);
  if (!is_taken) self->server->warn("cannot sweep: %s", error.message);
  return is_taken && self->has_more;
}

void vv_sweep_if_due(vv_server *server, const atomic_bool *is_stopping) {
  static bool (*const STEPS[])(void *, vv_error *) = {expire_traces,  expire_logs,   expire_index,
                                                      expire_records, remove_doomed, scrub};
  sweep self = {.server = server};
  if (!take_step(&self, claim_turn)) return;
  for (size_t i = 0; i < VV_LENGTH(STEPS); i++) {
    self.last = (vv_stored_package){0};
    while (!*is_stopping && take_step(&self, STEPS[i])) continue;
  }
}

typedef struct {
  const vv_device_deletion *device;
  const vv_db_rows *packages;
} deletion;

static bool delete_batch(vv_db *db, void *context, vv_error *error) {
  deletion *self = context;
  self->packages = vv_db_run(
      db, "packages_of_device",
      VV_DB_ARGS(vv_db_string(self->device->id), vv_db_string(self->device->app), vv_db_int(BATCH)),
      error);
  for (size_t i = 0; self->packages && i < self->packages->count; i++) {
    const vv_db_value *row = vv_db_row(self->packages, i);
    const vv_stored_package package = vv_stored_from_row(row);
    bool is_analysed = row[LAST_COLUMN].integer;
    if ((is_analysed && !vv_index_remove(db, &package, error)) ||
        (package.blob && !vv_blob_doom(db, package.blob, error)) ||
        !vv_db_run(db, "delete_package", VV_DB_ARGS(vv_db_int(package.number)), error)) {
      return false;
    }
  }
  return self->packages;
}

// It removes every doomed blob, so that a second call finishes what a failed one began.
bool vv_delete_device(vv_server *server, vv_db *db, vv_device_deletion *device, vv_error *error) {
  deletion batch = {.device = device};
  do {
    if (!vv_db_transact(db, delete_batch, &batch, error)) return false;
    device->deleted += (int64_t)batch.packages->count;
  } while (batch.packages->count);
  for (sweep rest = {server, db, .has_more = true}; rest.has_more;) {
    rest.has_more = false;
    if (!remove_doomed(&rest, error)) return false;
  }
  return vv_db_scrub(db, error);
}
