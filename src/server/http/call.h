// One HTTP request, as a route's handler sees it. The routes are in routes.def.
#pragma once

#include "base/json_writer.h"
#include "server/access/tokens.h"
#include "server/server.h"

#define VV_JSON_TYPE "application/json"

typedef struct {
  vv_server *server;
  vv_db *db;
  vv_token token;  // all zeros on an open route
  // The app that the call is confined to, or NULL for all: the token's, else the parameter `app`.
  // Every statement must apply it.
  const char *app;
  const char *path_values[2];  // what stood for each {…} of the route's path
  vv_text input;               // the body

  unsigned status;           // starts as 200
  int64_t retry_after_s;     // for a 429; starts as 1
  const char *content_type;  // starts as JSON
  vv_buffer output;
  vv_json json;  // writes to `output`
} vv_call;

// One that returns false is answered {"error": MESSAGE} with the status that it refused with. If
// it did not refuse, the answer is 503 and the message goes to the operator alone. It runs under a
// vv_guard, and only once the audit has the call.
typedef bool (*vv_handler)(vv_call *call, vv_error *error);

#define vv_call_refuse(call, code, error, ...) \
  ((call)->status = (code), vv_fail(error, __VA_ARGS__))

// NULL if absent. A parameter is valid UTF-8 with no NUL, and is given once.
const char *vv_call_parameter(const vv_call *call, const char *name);
const char *vv_call_header(const vv_call *call, const char *name);

// Refuses a parameter that is neither `app` nor in `names`, which end in NULL.
bool vv_call_allow_parameters(vv_call *call, const char *const *names, vv_error *error);

#define VV_NO_PARAMETERS ((const char *[]){NULL})

// Refuses an app= that no package or valid token has, which is most likely mistyped.
bool vv_call_check_app(vv_call *call, vv_error *error);

// Leaves `value` alone if the parameter is absent, and refuses one that is not from 0 to `most`.
bool vv_call_number(vv_call *call, const char *name, int64_t most, int64_t *value, vv_error *error);

// Copies the value. It replaces a default, such as the Content-Security-Policy that allows nothing.
void vv_call_set_header(vv_call *call, const char *name, const char *value);

// Each row as an object, with the columns' names as keys.
void vv_json_rows(vv_json *json, const char *key, const vv_db_rows *rows);

#define ROUTE(method, path, scope, audit, handler) bool handler(vv_call *call, vv_error *error);
#include "server/http/routes.def"
#undef ROUTE
