// POST /v1/packages. A device drops a package that is refused with 400, 413 or 422, so those are
// only for what can never be accepted.
#include <inttypes.h>

#include "server/http/call.h"
#include "server/keys/in_use.h"
#include "server/metrics.h"
#include "server/packages/hooks.h"
#include "server/packages/loose_blobs.h"
#include "server/packages/workers.h"

typedef struct {
  vv_call *call;
  vv_server_keys keys;
  vv_buffer archive;
  vv_buffer resealed;  // if it came sealed to another key than the current one
  vv_package_facts facts;
  vv_id blob;
  bool is_new;
} arrival;

// Devices keep an old key until their policy changes, but no package may rest under one.
static bool unseal(arrival *self, vv_error *error) {
  vv_call *call = self->call;
  const vv_server_key *current = &self->keys.current;
  vv_unsealing result = vv_unseal(current, call->input, &self->archive, error);
  if (result == VV_UNSEALED) return true;
  if (result == VV_SEAL_FOREIGN) {
    result = vv_unseal_with_any(&self->keys.ring, call->input, &self->archive, error);
  }
  if (result == VV_SEAL_DAMAGED) return call->status = 400, false;
  if (result == VV_SEAL_FOREIGN) {
    return vv_call_refuse(call, 409, error, "%s; server.public_key must be %s", error->message,
                          current->public_hex);
  }
  call->server->metrics->old_key_uploads++;
  return vv_seal_archive(vv_buffer_text(&self->archive), &current->public, &self->resealed, error);
}

static bool screen(arrival *self, vv_error *error) {
  vv_call *call = self->call;
  bool is_fit = vv_package_screen(vv_buffer_text(&self->archive),
                                  call->server->settings.max_unpacked_bytes, &self->facts, error);
  vv_vec_free(&self->archive);
  if (!is_fit) call->status = self->facts.is_too_large ? 413 : 422;
  return is_fit;
}

static bool check_claims(vv_call *call, const vv_package_facts *facts, vv_error *error) {
  const char *key = vv_call_header(call, "Idempotency-Key");
  if (key && strcmp(key, facts->id) != 0) {
    return vv_call_refuse(call, 422, error, "Idempotency-Key is not the package's id, %s",
                          facts->id);
  }
  if (call->app && strcmp(call->app, facts->app) != 0) {
    return vv_call_refuse(call, 403, error, "the token is for %s, and the package is of %s",
                          call->app, facts->app);
  }
  return true;
}

static bool check_quota(vv_call *call, const vv_package_facts *facts, vv_error *error) {
  int64_t quota = call->server->settings.device_packages_per_day;
  int64_t day_ago_ms = vv_now_ms() - VV_MS_PER_DAY;
  const vv_db_rows *oldest =
      vv_db_run(call->db, "arrival_at_quota",
                VV_DB_ARGS(vv_db_string(facts->device_id), vv_db_string(facts->app),
                           vv_db_int(day_ago_ms), vv_db_int(quota)),
                error);
  if (!oldest || !oldest->count) return oldest;
  call->retry_after_s += (oldest->cells->integer - day_ago_ms) / 1000;
  return vv_call_refuse(call, 429, error,
                        "the device is past its limit of %" PRId64 " packages a day", quota);
}

static bool enter(vv_db *db, void *context, vv_error *error) {
  arrival *self = context;
  const vv_package_facts *facts = &self->facts;
  const vv_db_value now = vv_db_int(vv_now_ms());
  const vv_db_rows *added = vv_db_run(
      db, "add_package",
      VV_DB_ARGS(vv_db_string(facts->id), vv_db_string(facts->app), vv_db_string(facts->device_id),
                 now, vv_db_int((int64_t)self->call->input.size), vv_db_string(self->blob.text),
                 vv_db_int(self->keys.current_number), vv_db_int(facts->has_log_lines)),
      error);
  if (!added) return false;
  if (!(self->is_new = added->count)) return vv_blob_doom(db, self->blob.text, error);
  return vv_blob_adopt(db, self->blob.text, error) &&
         vv_db_run(db, "add_job", VV_DB_ARGS(*added->cells, now), error);
}

static bool store_once(arrival *self, vv_error *error) {
  vv_call *call = self->call;
  const vv_text sealed = self->resealed.count ? vv_buffer_text(&self->resealed) : call->input;
  vv_stored_package known;
  if (!vv_stored_find(call->db, self->facts.id, NULL, &known, error)) return false;
  if (!known.id) {
    if (!check_quota(call, &self->facts, error) ||
        !vv_blob_stage(call->server, call->db, sealed, &self->blob, error) ||
        !vv_db_transact(call->db, enter, self, error)) {
      return false;
    }
    if (self->is_new) return true;
    // Another try of the same package got there first.
    if (!vv_blob_remove(call->server, call->db, self->blob.text, error) ||
        !vv_stored_find(call->db, self->facts.id, NULL, &known, error)) {
      return false;
    }
  }
  bool is_same = known.id && !strcmp(known.app, self->facts.app) &&
                 !strcmp(known.device_id, self->facts.device_id);
  return is_same ||
         vv_call_refuse(call, 409, error, "another package has the id %s", self->facts.id);
}

static bool receive(void *context, vv_error *error) {
  arrival *self = context;
  vv_call *call = self->call;
  return vv_server_keys_read(call->server, call->db, &self->keys, error) && unseal(self, error) &&
         screen(self, error) && check_claims(call, &self->facts, error) && store_once(self, error);
}

bool vv_serve_upload(vv_call *call, vv_error *error) {
  arrival self = {.call = call};
  bool is_received = vv_guard(receive, &self, error);
  vv_vec_free(&self.archive);
  vv_vec_free(&self.resealed);
  if (!is_received) return false;
  if (self.is_new) {
    call->status = 201;
    call->server->metrics->stored_bytes += call->input.size;
    vv_workers_wake(call->server->workers);
  }
  vv_json_begin_object(&call->json, NULL);
  vv_json_string(&call->json, "package_id", self.facts.id);
  vv_json_end_object(&call->json);
  return true;
}
