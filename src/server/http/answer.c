#include <inttypes.h>
#include <stdio.h>

#include "server/http/exchange.h"

static const vv_pair DEFAULT_HEADERS[] = {
    {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

// A browser that opens the dashboard without a login gets the form, still as a 401.
static bool write_login_form(vv_exchange *self) {
  const vv_route *login = vv_route_find("GET", "/login");
  return self->call.status == 401 && !strcmp(self->path, "/") &&
         strstr(vv_call_header(&self->call, "Accept") ?: "", "text/html") &&
         login->handler(&self->call, &(vv_error){0});
}

static void write_error(vv_exchange *self) {
  vv_call *call = &self->call;
  const char *package_id = vv_call_header(call, "Idempotency-Key");
  call->content_type = VV_JSON_TYPE;
  call->json = (vv_json){.out = &call->output};
  vv_json_begin_object(&call->json, NULL);
  if (package_id) vv_json_string(&call->json, "package_id", package_id);
  vv_json_string(&call->json, "error", self->error.message);
  vv_json_end_object(&call->json);
}

static void set_retry_after(vv_call *call) {
  char seconds[24];
  snprintf(seconds, sizeof seconds, "%" PRId64, call->retry_after_s);
  vv_call_set_header(call, "Retry-After", seconds);
}

static bool write_refusal(void *exchange, vv_error *error) {
  (void)error;
  vv_exchange *self = exchange;
  vv_call *call = &self->call;
  vv_vec_free(&call->output);
  if (call->status != 405) self->headers.count = 0;
  if (call->status == 401) vv_call_set_header(call, "WWW-Authenticate", "Bearer");
  if (call->status == 429) set_retry_after(call);
  if (!write_login_form(self)) write_error(self);
  return true;
}

static void add_headers(const vv_exchange *self, struct MHD_Response *response) {
  VV_EACH (header, &self->headers) MHD_add_response_header(response, header->name, header->value);
  for (size_t i = 0; i < VV_LENGTH(DEFAULT_HEADERS); i++) {
    const vv_pair *header = &DEFAULT_HEADERS[i];
    if (MHD_get_response_header(response, header->name)) continue;
    MHD_add_response_header(response, header->name, header->value);
  }
  MHD_add_response_header(response, "Content-Type", self->call.content_type);
  // On localhost it would force TLS on every other server there.
  if (!self->front->is_local && vv_exchange_is_secure(self)) {
    MHD_add_response_header(response, "Strict-Transport-Security", "max-age=31536000");
  }
}

enum MHD_Result vv_exchange_answer(vv_exchange *self) {
  vv_buffer *output = &self->call.output;
  if (self->has_failed && !vv_guard(write_refusal, self, &(vv_error){0})) return MHD_NO;
  struct MHD_Response *response =
      MHD_create_response_from_buffer(output->count, output->items, MHD_RESPMEM_MUST_FREE);
  if (!response) return MHD_NO;
  *output = (vv_buffer){0};
  add_headers(self, response);
  enum MHD_Result result = MHD_queue_response(self->connection, self->call.status, response);
  MHD_destroy_response(response);
  return result;
}
