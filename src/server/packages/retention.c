#include "server/packages/retention.h"

#include <stdio.h>

#include "server/access/audit.h"
#include "server/packages/hooks.h"
#include "server/packages/loose_blobs.h"
#include "server/packages/rewrite.h"
#include "server/packages/strays.h"

enum { BATCH = 200 };

typedef struct {
  vv_server *server;
  const atomic_bool *is_stopping;
  vv_db *db;
  int64_t before_ms[VV_TTL_COUNT];
  vv_stored_package last;  // that the current step has seen; only its numbers are kept
  bool has_more;           // whether the current step wants another turn
} sweep;

static bool trim(const sweep *self, const vv_stored_package *package, vv_error *error) {
  const vv_kept_files kept = {
      .trace = package->has_trace && package->received_ms >= self->before_ms[VV_TTL_TRACE],
      .log = package->has_log && package->received_ms >= self->before_ms[VV_TTL_LOG]};
  return vv_trim_package(self->server, self->db, package, kept, error);
}

static bool trim_batch(sweep *self, const char *statement, vv_ttl ttl, vv_error *error) {
  const vv_db_rows *rows =
      vv_db_run(self->db, statement,
                VV_DB_ARGS(vv_db_int(self->before_ms[ttl]), vv_db_int(self->last.received_ms),
                           vv_db_int(self->last.number), vv_db_int(BATCH)),
                error);
  for (size_t i = 0; rows && i < rows->count && !*self->is_stopping; i++) {
    self->last = vv_stored_from_row(vv_db_row(rows, i));
    self->has_more = true;
    if (trim(self, &self->last, error)) continue;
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
  return vv_audit_write(db, &(vv_audit_entry){.action = "expire", .target = target}, error);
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
         vv_db_run(self->db, "doom_abandoned_blobs", VV_DB_ARGS(vv_db_int(now_ms)), error);
}

static bool remove_doomed(void *context, vv_error *error) {
  sweep *self = context;
  return vv_blob_remove_doomed(self->server, self->db, &self->has_more, error);
}

static bool find_strays(void *context, vv_error *error) {
  const sweep *self = context;
  return vv_find_strays(self->server, self->db, error);
}

static bool scrub(void *context, vv_error *error) {
  const sweep *self = context;
  return vv_db_scrub(self->db, error);
}

// Returns with `has_more` set if the turn is this process's.
static bool claim_turn(void *context, vv_error *error) {
  sweep *self = context;
  int64_t now_ms = vv_now_ms();
  const vv_db_args turn = VV_DB_ARGS(vv_db_int(now_ms), vv_db_int(self->server->settings.sweep_ms));
  const vv_db_rows *ttls = vv_db_run(self->db, "ttls", VV_DB_NO_ARGS, error), *claim;
  if (!ttls || !(claim = vv_db_run(self->db, "claim_sweep", turn, error))) return false;
  for (vv_ttl kind = 0; kind < VV_TTL_COUNT; kind++) {
    self->before_ms[kind] = now_ms - ttls->cells[kind].integer;
  }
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
  static bool (*const STEPS[])(void *, vv_error *) = {
      expire_traces, expire_logs, expire_index, expire_records, remove_doomed, scrub, find_strays};
  sweep self = {server, .is_stopping = is_stopping};
  if (!take_step(&self, claim_turn)) return;
  for (size_t i = 0; i < VV_LENGTH(STEPS); i++) {
    self.last = (vv_stored_package){0};
    while (!*is_stopping && take_step(&self, STEPS[i])) continue;
  }
}
