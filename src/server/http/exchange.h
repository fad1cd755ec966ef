// A request from its first line to its answer: what the files of this folder share.
#pragma once

#include <microhttpd.h>
#include <semaphore.h>

#include "server/access/audit.h"
#include "server/http/body.h"
#include "server/http/rate.h"
#include "server/http/routes.h"

// What all requests share.
typedef struct {
  vv_server *server;
  bool is_local;  // on loopback, with no proxy before it
  vv_rates token_rates, address_rates;
  // Uploads and other calls wait apart, so that neither can starve the other.
  sem_t upload_turns, other_turns;
  _Atomic size_t unsent_bytes;  // of the large answers that clients are still reading
} vv_front;

typedef struct {
  const char *name, *value;
} vv_pair;

typedef struct {
  vv_call call;  // first, so that a call leads to its exchange
  vv_front *front;
  struct MHD_Connection *connection;
  const char *method, *path;
  const vv_route *route;
  vv_arena arena;
  VV_VEC(vv_pair) parameters, headers;
  int64_t body_size;  // as declared
  vv_body body;
  size_t unsent_bytes;  // its share of the front's
  vv_audit_entry audit;
  bool has_failed;
  vv_error error;
} vv_exchange;

// libmicrohttpd's callbacks. The context is a vv_front.
enum MHD_Result vv_exchange_advance(void *context, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *bytes, size_t *size, void **state);
void vv_exchange_end(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode cause);
size_t vv_exchange_unescape(void *context, struct MHD_Connection *connection, char *text);

// The next four run under a vv_guard, and refuse as a handler does.

// All that can be checked before the body is read: the route, the token and the limits.
bool vv_exchange_admit(void *exchange, vv_error *error);
// Sets the call's token and app, which last only as long as its connection to the database.
bool vv_exchange_identify(vv_exchange *self, vv_error *error);
bool vv_exchange_read_parameters(vv_exchange *self, vv_error *error);
bool vv_exchange_audit(vv_exchange *self, const char *action, vv_error *error);

enum MHD_Result vv_exchange_answer(vv_exchange *self);

const char *vv_exchange_keep(vv_exchange *self, vv_text text);

const char *vv_exchange_address(vv_exchange *self);

// Whether the user reaches the server over TLS.
bool vv_exchange_is_secure(const vv_exchange *self);

const char *vv_login_cookie(const vv_exchange *self);
