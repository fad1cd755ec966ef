#include "server/http/exchange.h"

#include <errno.h>

#include "base/system.h"
#include "server/metrics.h"

// Hanging up on a client that is still sending can cost it the answer, so a refused body is read
// and dropped, unless it is larger than this or the client waits for our consent.
enum { LARGEST_DRAINED = 8 << 20 };

enum { LARGE_ANSWER = 256 << 10, MOST_UNSENT = 128 << 20 };

// Runs a step with a connection to the database, once it is the call's turn.
static void take_step(vv_exchange *self, bool (*step)(void *exchange, vv_error *error)) {
  vv_call *call = &self->call;
  bool is_upload = self->route && self->route->scope == VV_SCOPE_UPLOAD;
  sem_t *turns = is_upload ? &self->front->upload_turns : &self->front->other_turns;
  TEMP_FAILURE_RETRY(sem_wait(turns));
  call->db = vv_db_take(call->server->pool);
  self->has_failed = !vv_guard(step, self, &self->error);
  if (self->has_failed && call->status < 400) {
    call->server->warn("%s %s: %s", self->route ? self->route->method : "a request",
                       self->route ? self->route->path : "failed", self->error.message);
    vv_call_refuse(call, 503, &self->error, "the server cannot do this now; its log says why");
  }
  if (self->has_failed && self->audit.number) {
    vv_audit_note_refusal(call->db, &self->audit, call->status, &(vv_error){0});
  }
  vv_db_give_back(call->db);
  call->db = NULL;
  call->token = (vv_token){0};
  call->app = NULL;
  sem_post(turns);
}

// An answer waits in memory, since it may be a trace and the disk must not have it unsealed.
static bool reserve_answer(vv_exchange *self, vv_error *error) {
  if (self->call.output.count < LARGE_ANSWER) return true;
  self->unsent_bytes = self->call.output.count;
  return atomic_fetch_add(&self->front->unsent_bytes, self->unsent_bytes) < MOST_UNSENT ||
         vv_call_refuse(&self->call, 429, error, "too many large downloads are under way");
}

// The token is looked up again, since it may have been revoked while the body came.
static bool handle(void *exchange, vv_error *error) {
  vv_exchange *self = exchange;
  const vv_route *route = self->route;
  return vv_exchange_identify(self, error) && vv_body_map(&self->body, &self->call.input, error) &&
         (!route->audit || vv_exchange_audit(self, route->audit, error)) &&
         route->handler(&self->call, error) && reserve_answer(self, error);
}

static void take_bytes(vv_exchange *self, vv_text bytes) {
  const vv_server *server = self->call.server;
  if (self->has_failed || vv_body_append(&self->body, server->scratch.text, bytes, &self->error))
    return;
  server->warn("cannot keep a request's body: %s", self->error.message);
  vv_call_refuse(&self->call, 507, &self->error, "the server cannot write to its disk");
  self->has_failed = true;
  vv_body_free(&self->body);
}

static enum MHD_Result finish(vv_exchange *self) {
  uint64_t start = vv_awake_time();
  if (!self->has_failed) take_step(self, handle);
  vv_body_free(&self->body);
  enum MHD_Result result = vv_exchange_answer(self);
  vv_metrics *metrics = self->call.server->metrics;
  size_t route = self->route ? (size_t)(self->route - vv_routes) : VV_ROUTE_COUNT;
  metrics->answers[route][self->call.status % VV_STATUS_LIMIT]++;
  vv_histogram_add(&metrics->answering[route], vv_awake_time() - start);
  return result;
}

static enum MHD_Result begin(vv_exchange *self) {
  vv_call *call = &self->call;
  *call = (vv_call){self->front->server, .status = 200, .retry_after_s = 1,
                    .content_type = VV_JSON_TYPE, .json = {.out = &call->output}};
  // libmicrohttpd takes lengths up to 2^64.
  const char *length = vv_call_header(call, "Content-Length") ?: "0";
  if (!vv_text_to_int(vv_text_of(length), &self->body_size)) self->body_size = INT64_MAX;
  self->route = vv_route_find(self->method, self->path);
  take_step(self, vv_exchange_admit);
  bool drains = self->body_size <= LARGEST_DRAINED && !vv_call_header(call, "Expect") &&
                !vv_call_header(call, "Transfer-Encoding");
  return self->has_failed && !drains ? finish(self) : MHD_YES;
}

// It is called for the headers, for each piece of the body, and for the end.
enum MHD_Result vv_exchange_advance(void *context, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *bytes, size_t *size, void **state) {
  (void)version;
  vv_exchange *self = *state;
  if (!self) {
    if (!(*state = self = malloc(sizeof *self))) return MHD_NO;
    *self =
        (vv_exchange){.front = context, .connection = connection, .method = method, .path = path};
    return begin(self);
  }
  if (!*size) return finish(self);
  take_bytes(self, (vv_text){bytes, *size});
  *size = 0;
  return MHD_YES;
}

void vv_exchange_end(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode cause) {
  (void)context, (void)connection, (void)cause;
  vv_exchange *self = *state;
  if (!self) return;
  self->front->unsent_bytes -= self->unsent_bytes;
  vv_body_free(&self->body);
  vv_vec_free(&self->call.output);
  vv_vec_free(&self->parameters);
  vv_vec_free(&self->headers);
  vv_arena_free(&self->arena);
  free(self);
  *state = NULL;
}
