// The routes for an admin token.
#include <stdio.h>

#include "base/json_reader.h"
#include "field/ledger.h"
#include "server/access/audit.h"
#include "server/http/call.h"
#include "server/packages/deletion.h"
#include "server/packages/jobs.h"
#include "server/packages/workers.h"

enum { DEFAULT_PAGE = 100, LARGEST_PAGE = 1000, LONGEST_MEMBER = 1024 };

static bool answer_with_rows(vv_call *call, const char *key, const vv_db_rows *rows) {
  if (!rows) return false;
  vv_json_begin_object(&call->json, NULL);
  vv_json_rows(&call->json, key, rows);
  vv_json_end_object(&call->json);
  return true;
}

static bool answer_with_id(vv_call *call, const char *key) {
  vv_json_begin_object(&call->json, NULL);
  vv_json_string(&call->json, key, call->path_values[0]);
  vv_json_end_object(&call->json);
  return true;
}

bool vv_serve_tokens(vv_call *call, vv_error *error) {
  return vv_call_allow_parameters(call, VV_NO_PARAMETERS, error) &&
         answer_with_rows(call, "tokens", vv_token_list(call->db, call->app, error));
}

typedef struct {
  const char *scope, *app, *note;
} token_form;

static const vv_member TOKEN_FORM[] = {VV_REQUIRED(token_form, scope, TEXT, LONGEST_MEMBER),
                                       VV_OPTIONAL(token_form, app, TEXT, LONGEST_MEMBER),
                                       VV_OPTIONAL(token_form, note, TEXT, LONGEST_MEMBER),
                                       {0}};

static bool read_wanted_token(vv_call *call, json_t *body, vv_token *wanted, vv_error *error) {
  token_form form = {.app = call->app};
  bool is_read = body && vv_schema_read(body, NULL, TOKEN_FORM, &form, error) &&
                 vv_token_scope_parse(form.scope, &wanted->scope, error);
  wanted->app = form.app;
  wanted->note = form.note;
  if (!is_read || !vv_token_check(wanted, error)) return call->status = 400, false;
  return !call->app || !strcmp(call->app, form.app) ||
         vv_call_refuse(call, 403, error, "the token is for %s alone", call->app);
}

static bool audit_new_token(const vv_call *call, const vv_token *made, const char *id,
                            vv_error *error) {
  char target[64];
  snprintf(target, sizeof target, "%s token %s", vv_token_scope_name(made->scope), id);
  return vv_audit_write(
      call->db, &(vv_audit_entry){"create", target, made->app, .token = call->token.id}, error);
}

bool vv_serve_new_token(vv_call *call, vv_error *error) {
  json_t *body = vv_json_parse(call->input, error);
  vv_token wanted = {0};
  vv_secret secret;
  bool is_made = read_wanted_token(call, body, &wanted, error) &&
                 vv_token_create(call->db, &wanted, &secret, error) &&
                 audit_new_token(call, &wanted, secret.id, error);
  json_decref(body);
  if (!is_made) return false;
  call->status = 201;
  vv_json_begin_object(&call->json, NULL);
  vv_json_string(&call->json, "id", secret.id);
  vv_json_string(&call->json, "token", secret.text);
  vv_json_end_object(&call->json);
  return true;
}

bool vv_serve_revoke_token(vv_call *call, vv_error *error) {
  vv_drop_secrets((char *)call->path_values[0]);
  const vv_token token = {.id = call->path_values[0], .app = call->app};
  bool is_known;
  if (!vv_token_revoke(call->db, &token, &is_known, error)) return false;
  return is_known ? answer_with_id(call, "id")
                  : vv_call_refuse(call, 404, error, "no token has this id");
}

bool vv_serve_audit(vv_call *call, vv_error *error) {
  int64_t before = INT64_MAX, limit = DEFAULT_PAGE;
  return vv_call_allow_parameters(call, (const char *[]){"before", "limit", NULL}, error) &&
         vv_call_number(call, "before", INT64_MAX, &before, error) &&
         vv_call_number(call, "limit", LARGEST_PAGE, &limit, error) &&
         answer_with_rows(
             call, "entries",
             vv_db_run(call->db, "list_audit",
                       VV_DB_ARGS(vv_db_int(before), vv_db_string(call->app), vv_db_int(limit)),
                       error));
}

// A mistyped id or parameter must not pass for a device that has no data, or for all apps.
bool vv_serve_delete_device(vv_call *call, vv_error *error) {
  vv_device_deletion device = {call->path_values[0], call->app, .token = call->token.id};
  if (!vv_is_id(device.id)) {
    return vv_call_refuse(call, 400, error, "a device's id is 32 hex digits, in lower case");
  }
  if (!vv_call_allow_parameters(call, VV_NO_PARAMETERS, error) || !vv_call_check_app(call, error) ||
      !vv_delete_device(call->server, call->db, &device, error)) {
    return false;
  }
  vv_json_begin_object(&call->json, NULL);
  vv_json_int(&call->json, "deleted_packages", device.deleted);
  vv_json_end_object(&call->json);
  return true;
}

bool vv_serve_retry(vv_call *call, vv_error *error) {
  vv_stored_package package;
  bool is_queued;
  if (!vv_stored_find(call->db, call->path_values[0], call->app, &package, error)) return false;
  if (!package.id) return vv_call_refuse(call, 404, error, "no package has this id");
  if (!vv_job_retry(call->db, &package, &is_queued, error)) return false;
  if (!is_queued)
    return vv_call_refuse(call, 409, error, "it is not set aside, or its trace has expired");
  vv_workers_wake(call->server->workers);
  return answer_with_id(call, "package_id");
}
