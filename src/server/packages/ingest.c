// POST /v1/packages. A device drops a package that is refused with 400, 413 or 422, so those are
// only for what can never be accepted.
#include "server/http/call.h"
#include "server/metrics.h"
#include "server/packages/hooks.h"
#include "server/packages/loose_blobs.h"
#include "server/packages/workers.h"

typedef struct {
  const vv_call *call;
  vv_package_facts facts;
  vv_id blob;
  bool is_new;
} arrival;

static bool screen(vv_call *call, vv_package_facts *facts, vv_error *error) {
  const vv_server *server = call->server;
  vv_buffer archive = {0};
  vv_unsealing seal = vv_unseal(&server->key, call->input, &archive, error);
  bool is_fit =
      seal == VV_UNSEALED && vv_package_screen(vv_buffer_text(&archive),
                                               server->settings.max_unpacked_bytes, facts, error);
  vv_vec_free(&archive);
  if (is_fit) return true;
  call->status = seal == VV_SEAL_FOREIGN   ? 409
                 : seal == VV_SEAL_DAMAGED ? 400
                 : facts->is_too_large     ? 413
                                           : 422;
  return false;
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

static bool enter(vv_db *db, void *context, vv_error *error) {
  arrival *self = context;
  const vv_package_facts *facts = &self->facts;
  const vv_db_value now = vv_db_int(vv_now_ms());
  const vv_db_rows *added = vv_db_run(
      db, "add_package",
      VV_DB_ARGS(vv_db_string(facts->id), vv_db_string(facts->app), vv_db_string(facts->device_id),
                 now, vv_db_int((int64_t)self->call->input.size), vv_db_string(self->blob.text),
                 vv_db_int(facts->has_log_lines)),
      error);
  if (!added) return false;
  if (!(self->is_new = added->count)) return vv_blob_doom(db, self->blob.text, error);
  return vv_blob_adopt(db, self->blob.text, error) &&
         vv_db_run(db, "add_job", VV_DB_ARGS(*added->cells, now), error);
}

static bool store_once(vv_call *call, arrival *self, vv_error *error) {
  vv_stored_package known;
  if (!vv_stored_find(call->db, self->facts.id, NULL, &known, error)) return false;
  if (!known.id) {
    if (!vv_blob_stage(call->server, call->db, call->input, &self->blob, error) ||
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

bool vv_serve_upload(vv_call *call, vv_error *error) {
  arrival self = {.call = call};
  if (!screen(call, &self.facts, error) || !check_claims(call, &self.facts, error) ||
      !store_once(call, &self, error)) {
    return false;
  }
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
