// The routes for logging in and out, and the health check.
#include <stdio.h>

#include "base/json_reader.h"
#include "server/http/exchange.h"
#include "server/keys/in_use.h"

typedef struct {
  char text[16];
} cookie_name;

// Servers on one host share their cookies, so the name tells them apart.
static cookie_name login_cookie_name(const vv_server *server) {
  cookie_name name;
  snprintf(name.text, sizeof name.text, "vivace_%.8s", server->database_id.text);
  return name;
}

const char *vv_login_cookie(const vv_exchange *self) {
  return MHD_lookup_connection_value(self->connection, MHD_COOKIE_KIND,
                                     login_cookie_name(self->call.server).text);
}

static void set_cookie(vv_call *call, const char *value, int seconds) {
  char cookie[256];
  snprintf(cookie, sizeof cookie, "%s=%s; Max-Age=%d; Path=/; HttpOnly; SameSite=Strict%s",
           login_cookie_name(call->server).text, value, seconds,
           vv_exchange_is_secure((vv_exchange *)call) ? "; Secure" : "");
  vv_call_set_header(call, "Set-Cookie", cookie);
}

bool vv_serve_session(vv_call *call, vv_error *error) {
  const char *app = call->token.app;
  const vv_db_rows *apps =
      app ? &(vv_db_rows){.count = 1, .cells = (vv_db_value[]){vv_db_string(app)}}
          : vv_db_run(call->db, "list_apps", VV_DB_NO_ARGS, error);
  vv_server_keys keys;
  if (!apps || !vv_server_keys_read(call->server, call->db, &keys, error)) return false;
  vv_json *json = &call->json;
  vv_json_begin_object(json, NULL);
  vv_json_string(json, "scope", vv_token_scope_name(call->token.scope));
  vv_json_string(json, "app", app);
  vv_json_begin_array(json, "apps");
  for (size_t i = 0; i < apps->count; i++) vv_json_text(json, NULL, apps->cells[i].text);
  vv_json_end_array(json);
  vv_json_string(json, "public_key", keys.current.public_hex);
  vv_json_string(json, "perfetto_ui", call->server->settings.perfetto_ui);
  vv_json_end_object(json);
  return true;
}

static const char *read_secret(vv_call *call, vv_error *error) {
  json_t *form = vv_json_parse(call->input, error);
  const char *secret = json_string_value(json_object_get(form, "token"));
  if (secret) secret = vv_exchange_keep((vv_exchange *)call, vv_text_trim(vv_text_of(secret)));
  json_decref(form);
  if (!secret) vv_call_refuse(call, 400, error, "the body must be {\"token\": TOKEN}");
  return secret;
}

bool vv_serve_login(vv_call *call, vv_error *error) {
  const char *secret = read_secret(call, error);
  if (!secret || !vv_token_find(call->db, secret, &call->token, error)) return false;
  if (!call->token.id) return vv_call_refuse(call, 401, error, "the token is unknown or revoked");
  if (call->token.scope != VV_SCOPE_READ) {
    return vv_call_refuse(call, 403, error, "the dashboard needs a token of scope read, not %s",
                          vv_token_scope_name(call->token.scope));
  }
  call->app = call->token.app;
  vv_secret login;
  if (!vv_exchange_audit((vv_exchange *)call, "login", error) ||
      !vv_login_create(call->db, &call->token, &login, error)) {
    return false;
  }
  set_cookie(call, login.text, VV_LOGIN_SECONDS);
  return vv_serve_session(call, error);
}

bool vv_serve_logout(vv_call *call, vv_error *error) {
  const char *cookie = vv_login_cookie((vv_exchange *)call);
  if (cookie && !vv_login_end(call->db, cookie, error)) return false;
  set_cookie(call, "", 0);
  vv_buffer_append(&call->output, vv_text_of("{}"));
  return true;
}

bool vv_serve_health(vv_call *call, vv_error *error) {
  if (!vv_db_run(call->db, "ping", VV_DB_NO_ARGS, error)) return false;
  vv_buffer_append(&call->output, vv_text_of("{\"status\": \"ok\"}"));
  return true;
}
