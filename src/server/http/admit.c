#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "server/http/exchange.h"

enum { LARGEST_FORM = 16 << 10, LARGEST_ADMIN_FORM = 1 << 20 };

// Addresses share these, so that any number of them takes bounded memory.
enum { ADDRESS_SLOTS = 1 << 16 };

// A page elsewhere could point its own name at 127.0.0.1.
static bool check_host(vv_exchange *self, vv_error *error) {
  const char *host = vv_call_header(&self->call, "Host");
  if (!host || !self->front->is_local) return true;
  const char *port = strchrnul(strrchr(host, ']') ?: host, ':');
  const char *name = vv_exchange_keep(self, vv_text_between(host, port));
  struct in_addr address;
  return !strcasecmp(name, "localhost") || !strcmp(name, "[::1]") ||
         (inet_pton(AF_INET, name, &address) &&
          ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET) ||
         vv_call_refuse(&self->call, 421, error,
                        "this server answers only as localhost; a proxy needs --behind-proxy");
}

static bool check_origin(vv_exchange *self, vv_error *error) {
  const char *origin = vv_call_header(&self->call, "Origin"),
             *proxy = self->call.server->settings.proxy_url;
  if (!origin) return true;
  vv_text rest = vv_text_of(origin);
  bool is_own =
      proxy ? !strcasecmp(origin, proxy)
            : vv_text_consume(&rest, vv_exchange_is_secure(self) ? "https://" : "http://") &&
                  !strcasecmp(rest.data, vv_call_header(&self->call, "Host") ?: "");
  return is_own ||
         vv_call_refuse(&self->call, 403, error, "pages of %s may not call this server", origin);
}

static bool refuse_unknown_route(vv_exchange *self, vv_error *error) {
  vv_call *call = &self->call;
  vv_buffer *methods = &call->output;
  for (const vv_route *route = vv_routes; route < vv_routes + VV_ROUTE_COUNT; route++) {
    if (!vv_route_matches(route, self->path)) continue;
    vv_buffer_printf(methods, "%s%s", methods->count ? ", " : "", route->method);
  }
  if (!methods->count) return vv_call_refuse(call, 404, error, "there is no route %s", self->path);
  vv_call_set_header(call, "Allow", vv_buffer_string(methods));
  return vv_call_refuse(call, 405, error, "%s takes only %s", self->path, methods->items);
}

static const char *bearer_token(vv_exchange *self) {
  static const char SCHEME[] = "Bearer ";
  const char *header = vv_call_header(&self->call, "Authorization");
  if (!header || strncasecmp(header, SCHEME, strlen(SCHEME)) != 0) return NULL;
  return vv_exchange_keep(self, vv_text_trim(vv_text_of(header + strlen(SCHEME))));
}

// A cookie goes with whatever request a page makes, so one that changes something must show that
// it came from our own page.
static bool find_token(vv_exchange *self, vv_error *error) {
  vv_call *call = &self->call;
  const char *secret = bearer_token(self), *cookie = vv_login_cookie(self);
  call->token = (vv_token){0};
  if (secret) return vv_token_find(call->db, secret, &call->token, error);
  if (!cookie) return true;
  if (self->route && strcmp(self->route->method, "GET") != 0 && !vv_call_header(call, "Origin")) {
    return vv_call_refuse(call, 403, error, "with a login's cookie, this needs an Origin header");
  }
  return vv_login_find(call->db, cookie, &call->token, error);
}

// Whoever has no token learns nothing, not even which routes there are.
bool vv_exchange_identify(vv_exchange *self, vv_error *error) {
  vv_call *call = &self->call;
  const vv_token *token = &call->token;
  if (self->route && self->route->scope == VV_SCOPE_OPEN) return true;
  if (!find_token(self, error)) return false;
  if (!token->id) {
    return vv_call_refuse(call, 401, error, "%s",
                          bearer_token(self)
                              ? "the token is unknown or revoked"
                              : "this needs a token, as in Authorization: Bearer TOKEN");
  }
  call->app = token->app ?: vv_call_parameter(call, "app");
  return true;
}

// All of an app's devices share a token, and one that runs wild must not use up that token's rate.
// Its id is inside the seal, so its address stands for it.
static bool check_address_rate(vv_exchange *self, vv_error *error) {
  vv_call *call = &self->call;
  if (call->token.scope != VV_SCOPE_UPLOAD || self->front->is_local) return true;
  const char *address = vv_exchange_address(self);
  uint64_t slot = vv_hash_bytes(address, strlen(address)) % ADDRESS_SLOTS;
  int64_t rate = call->server->settings.address_uploads_per_second;
  return vv_rates_allow(&self->front->address_rates, slot, rate) ||
         vv_call_refuse(call, 429, error,
                        "the address is past its rate limit of %" PRId64 " a second", rate);
}

static bool check_token_rate(vv_exchange *self, vv_error *error) {
  vv_call *call = &self->call;
  const vv_server_settings *settings = &call->server->settings;
  int64_t rate = call->token.scope == VV_SCOPE_UPLOAD ? settings->uploads_per_second
                                                      : settings->reads_per_second;
  uint64_t id = 0;
  vv_text_to_hex(vv_text_of(call->token.id), &id);
  return vv_rates_allow(&self->front->token_rates, id, rate) ||
         vv_call_refuse(call, 429, error,
                        "the token is past its rate limit of %" PRId64 " a second", rate);
}

static bool check_rights(vv_exchange *self, vv_error *error) {
  vv_call *call = &self->call;
  const char *app = vv_call_parameter(call, "app");
  if (call->token.scope != self->route->scope) {
    vv_call_refuse(call, 403, error, "this needs a token of scope %s, not %s",
                   vv_token_scope_name(self->route->scope), vv_token_scope_name(call->token.scope));
  } else if (app && strcmp(app, call->app) != 0) {
    vv_call_refuse(call, 403, error, "the token is for %s alone", call->app);
  } else {
    return true;
  }
  // Every device has an upload token, so those must not be able to fill the audit.
  if (self->route->audit && call->token.scope != VV_SCOPE_UPLOAD) {
    vv_exchange_audit(self, self->route->audit, &(vv_error){0});
  }
  return false;
}

static bool check_size(vv_exchange *self, vv_error *error) {
  vv_call *call = &self->call;
  const vv_server *server = call->server;
  bool is_upload = self->route->scope == VV_SCOPE_UPLOAD;
  int64_t most = is_upload ? server->settings.max_package_bytes : LARGEST_FORM;
  if (self->route->scope == VV_SCOPE_ADMIN) most = LARGEST_ADMIN_FORM;
  if (vv_call_header(call, "Transfer-Encoding")) {
    return vv_call_refuse(call, 411, error, "a body needs a Content-Length");
  }
  if (self->body_size > most) {
    return vv_call_refuse(call, 413, error,
                          "the body has %" PRId64 " bytes, and the size limit is %" PRId64,
                          self->body_size, most);
  }
  // The rest of the disk is for the database, so that judging, reading and deleting go on.
  if (is_upload &&
      vv_free_bytes(server->scratch.text) - 2 * self->body_size < server->settings.min_free_bytes) {
    return vv_call_refuse(call, 507, error, "the server's disk is full");
  }
  return true;
}

bool vv_exchange_admit(void *exchange, vv_error *error) {
  vv_exchange *self = exchange;
  const vv_token *token = &self->call.token;
  if (!check_host(self, error) || !check_origin(self, error) ||
      !vv_exchange_read_parameters(self, error) || !vv_exchange_identify(self, error) ||
      (token->id && !(check_address_rate(self, error) && check_token_rate(self, error)))) {
    return false;
  }
  if (!self->route) return refuse_unknown_route(self, error);
  vv_route_read_values(self->route, self->path, &self->arena, self->call.path_values);
  return (!token->id || check_rights(self, error)) && check_size(self, error);
}
