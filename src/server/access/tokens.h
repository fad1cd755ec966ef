// Who may do what. The database has only the hash of a token's secret.
#pragma once

#include "server/db/db.h"

typedef enum { VV_SCOPE_OPEN, VV_SCOPE_UPLOAD, VV_SCOPE_READ, VV_SCOPE_ADMIN } vv_token_scope;

// The strings are the connection's.
typedef struct {
  const char *id;
  vv_token_scope scope;
  const char *app;  // NULL for all apps
  const char *note;
} vv_token;

typedef struct {
  char id[13];
  char text[80];
} vv_secret;

const char *vv_token_scope_name(vv_token_scope scope);
bool vv_token_scope_parse(const char *name, vv_token_scope *scope, vv_error *error);

// SHA-256.
typedef struct {
  char hex[65];
} vv_digest;
vv_digest vv_digest_of(const char *text);

// Shortens each whole token in the text to its id.
void vv_drop_secrets(char *text);

// Both take all of `wanted` but the id. Check it before creating it.
bool vv_token_check(const vv_token *wanted, vv_error *error);
bool vv_token_create(vv_db *db, const vv_token *wanted, vv_secret *secret, vv_error *error);

// Of one app, or of all for NULL: id, scope, app, note, created_ms and revoked_ms.
const vv_db_rows *vv_token_list(vv_db *db, const char *app, vv_error *error);

// Goes by the id, and by the app unless that is NULL. It ends the token's logins too.
bool vv_token_revoke(vv_db *db, const vv_token *token, bool *is_known, vv_error *error);

// These leave `token` all zeros if the secret is unknown, revoked or expired.
bool vv_token_find(vv_db *db, const char *secret, vv_token *token, vv_error *error);
bool vv_login_find(vv_db *db, const char *secret, vv_token *token, vv_error *error);

// A login stands for a token in a browser, for a while.
enum { VV_LOGIN_SECONDS = 12 * 3600 };
bool vv_login_create(vv_db *db, const vv_token *token, vv_secret *secret, vv_error *error);
bool vv_login_end(vv_db *db, const char *secret, vv_error *error);
