#include "server/packages/jobs.h"

#include "base/system.h"
#include "server/blobs/owner.h"
#include "server/judge/judge.h"
#include "server/keys/in_use.h"
#include "server/metrics.h"
#include "server/packages/children.h"
#include "server/packages/hooks.h"

// A strike is a failure that may be the package's doing. An outage or a worker's death is none.
enum { MOST_STRIKES = 4, FIRST_PAUSE_MS = 250, MOST_DOUBLINGS = 10 };

typedef struct {
  vv_server *server;
  vv_db *db;
  vv_stored_package package;
  int64_t claims, strikes;
  vv_buffer sealed, archive, verdict;
  const char *reason;  // for setting it aside, or NULL
  bool is_settled_here;
} job;

static bool settle(vv_db *db, void *context, vv_error *error) {
  job *self = context;
  const vv_db_value number = vv_db_int(self->package.number);
  const vv_db_value state = vv_db_string(self->reason ? "set_aside" : "analysed");
  const vv_db_rows *settled =
      vv_db_run(db, "settle_package", VV_DB_ARGS(number, state, vv_db_string(self->reason)), error);
  if (!settled || !(self->is_settled_here = settled->changed)) return settled;
  return vv_db_run(db, "end_job", VV_DB_ARGS(number), error) &&
         (self->reason ||
          vv_index_store(db, &self->package, vv_buffer_text(&self->verdict), error));
}

static bool finish(job *self, const char *reason, vv_error *error) {
  vv_metrics *metrics = self->server->metrics;
  self->reason = reason;
  if (!vv_db_transact(self->db, settle, self, error)) return false;
  metrics->jobs[reason ? VV_JOB_SET_ASIDE : VV_JOB_ANALYSED] += self->is_settled_here;
  return true;
}

// Both of these take the cause in `error`.
static bool set_aside(job *self, vv_error *error) {
  const vv_error reason = *error;
  return finish(self, reason.message, error);
}

static bool postpone(job *self, int64_t strikes, vv_error *error) {
  if (self->strikes + strikes >= MOST_STRIKES) return set_aside(self, error);
  int64_t due_ms = vv_now_ms() + (FIRST_PAUSE_MS << VV_MIN(self->claims - 1, MOST_DOUBLINGS));
  self->server->metrics->jobs[VV_JOB_POSTPONED]++;
  vv_db_run(self->db, "postpone_job",
            VV_DB_ARGS(vv_db_int(self->package.number), vv_db_int(due_ms), vv_db_int(strikes)),
            &(vv_error){0});
  return vv_fail(error, "package %s will be tried again: %s", self->package.id, error->message);
}

// A store can lack some blobs for a while, as when it restarts.
static bool seems_lost(const job *self) {
  return self->claims > MOST_DOUBLINGS &&
         vv_blobs_check_owner(self->server->blobs, self->server->database_id.text, &(vv_error){0});
}

// On failure, `is_strike` says whether that may be the package's doing.
static bool fetch(job *self, bool *is_strike, vv_error *error) {
  vv_blobs *blobs = self->server->blobs;
  vv_server_keys keys;
  if (!blobs->get(blobs, self->package.blob, &self->sealed, error)) {
    return *is_strike = seems_lost(self), false;
  }
  if (!vv_server_keys_read(self->server, self->db, &keys, error)) return *is_strike = false;
  *is_strike = vv_unseal_with_any(&keys.ring, vv_buffer_text(&self->sealed), &self->archive,
                                  error) != VV_UNSEALED;
  vv_vec_free(&self->sealed);
  return !*is_strike;
}

static bool judge(void *context, vv_error *error) {
  job *self = context;
  if (!self->package.has_trace)
    return finish(self, "its trace expired before it was judged", error);
  vv_text inputs[VV_JUDGE_INPUT_COUNT];
  bool is_strike;
  if (!fetch(self, &is_strike, error)) return postpone(self, is_strike, error);
  if (!vv_index_judge_inputs(self->db, self->package.app, inputs + VV_JUDGE_SQL, error)) {
    return postpone(self, 0, error);
  }
  inputs[VV_JUDGE_ARCHIVE] = vv_buffer_text(&self->archive);
  uint64_t start = vv_awake_time();
  vv_child_outcome outcome = vv_child_run(
      self->server->children, (vv_child_task){vv_package_judge, inputs, VV_LENGTH(inputs)},
      &self->verdict, error);
  vv_histogram_add(&self->server->metrics->judging, vv_awake_time() - start);
  if (outcome == VV_CHILD_REFUSED) return set_aside(self, error);
  if (outcome != VV_CHILD_DONE) return postpone(self, outcome == VV_CHILD_DIED, error);
  return finish(self, NULL, error) || postpone(self, !vv_db_was_unavailable(self->db), error);
}

bool vv_job_do_next(vv_server *server, vv_db *db, bool *has_found, vv_error *error) {
  int64_t now_ms = vv_now_ms();
  const vv_db_rows *claimed = vv_db_run(
      db, "claim_job", VV_DB_ARGS(vv_db_int(now_ms), vv_db_int(now_ms + server->settings.lease_ms)),
      error);
  if (!(*has_found = claimed && claimed->count)) return claimed;
  const vv_db_value *row = claimed->cells;
  job self = {server, db, .claims = row[0].integer, .strikes = row[1].integer};
  bool is_done = vv_stored_find(db, row[2].text.data, NULL, &self.package, error) &&
                 (!self.package.id || vv_guard(judge, &self, error));
  vv_vec_free(&self.sealed);
  vv_vec_free(&self.archive);
  vv_vec_free(&self.verdict);
  return is_done;
}

typedef struct {
  int64_t number;
  bool is_queued;
} retrial;

static bool requeue(vv_db *db, void *context, vv_error *error) {
  retrial *self = context;
  const vv_db_value number = vv_db_int(self->number);
  const vv_db_rows *rows = vv_db_run(db, "requeue_package", VV_DB_ARGS(number), error);
  if (!rows || !(self->is_queued = rows->changed)) return rows;
  return vv_db_run(db, "add_job", VV_DB_ARGS(number, vv_db_int(vv_now_ms())), error);
}

bool vv_job_retry(vv_db *db, const vv_stored_package *package, bool *is_queued, vv_error *error) {
  retrial self = {.number = package->number};
  bool has_run = vv_db_transact(db, requeue, &self, error);
  *is_queued = self.is_queued;
  return has_run;
}
