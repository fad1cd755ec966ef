#include "server/access/tokens.h"

#include <sodium.h>
#include <stdio.h>

#include "base/unicode.h"
#include "server/server.h"

enum { ID_BYTES = 6, SECRET_BYTES = 24, LONGEST_LABEL = 128 };

static const char HEX_DIGITS[] = "0123456789abcdef";
static const char *const SCOPE_NAMES[] = {"open", "upload", "read", "admin"};

const char *vv_token_scope_name(vv_token_scope scope) { return SCOPE_NAMES[scope]; }

bool vv_token_scope_parse(const char *name, vv_token_scope *scope, vv_error *error) {
  for (vv_token_scope known = VV_SCOPE_UPLOAD; name && known <= VV_SCOPE_ADMIN; known++) {
    if (!strcmp(name, SCOPE_NAMES[known])) return *scope = known, true;
  }
  return vv_fail(error, "the scope must be upload, read or admin");
}

static bool check_label(const char *label, const char *what, vv_error *error) {
  if (!label) return true;
  bool is_fit = *label && strlen(label) <= LONGEST_LABEL;
  for (vv_text rest = vv_text_of(label); rest.size;)
    is_fit &= !vv_is_control(vv_utf8_consume(&rest));
  return is_fit || vv_fail(error, "the %s must be 1 to %d bytes, with no control character", what,
                           LONGEST_LABEL);
}

// It tells its kind and its id, so that whoever finds one can have it revoked.
static void make_secret(const char *kind, vv_secret *secret) {
  uint8_t random[ID_BYTES + SECRET_BYTES];
  char hex[2 * SECRET_BYTES + 1];
  randombytes_buf(random, sizeof random);
  sodium_bin2hex(secret->id, sizeof secret->id, random, ID_BYTES);
  sodium_bin2hex(hex, sizeof hex, random + ID_BYTES, SECRET_BYTES);
  snprintf(secret->text, sizeof secret->text, "vv_%s_%s_%s", kind, secret->id, hex);
}

// A secret is too random to guess, so a fast hash is enough.
vv_digest vv_digest_of(const char *text) {
  uint8_t hash[crypto_hash_sha256_BYTES];
  vv_digest digest;
  crypto_hash_sha256(hash, (const uint8_t *)text, strlen(text));
  sodium_bin2hex(digest.hex, sizeof digest.hex, hash, sizeof hash);
  return digest;
}

void vv_drop_secrets(char *text) {
  for (char *at = text; (at = strstr(at, "vv_")); at++) {
    char *id = at + strlen("vv_");
    id += strspn(id, "abcdefghijklmnopqrstuvwxyz");
    if (*id++ != '_') continue;
    if (strspn(id, HEX_DIGITS) != 2 * ID_BYTES || id[2 * ID_BYTES] != '_') continue;
    const char *end = id + 2 * ID_BYTES + 1;
    end += strspn(end, HEX_DIGITS);
    memmove(at, id, 2 * ID_BYTES);
    memmove(at + 2 * ID_BYTES, end, strlen(end) + 1);
  }
}

bool vv_token_check(const vv_token *wanted, vv_error *error) {
  return check_label(wanted->app, "app", error) && check_label(wanted->note, "note", error);
}

bool vv_token_create(vv_db *db, const vv_token *wanted, vv_secret *secret, vv_error *error) {
  const char *scope = SCOPE_NAMES[wanted->scope];
  make_secret(scope, secret);
  const vv_digest hash = vv_digest_of(secret->text);
  return vv_db_run(
      db, "add_token",
      VV_DB_ARGS(vv_db_string(secret->id), vv_db_string(hash.hex), vv_db_string(scope),
                 vv_db_string(wanted->app), vv_db_string(wanted->note), vv_db_int(vv_now_ms())),
      error);
}

static bool read_token(const vv_db_rows *rows, vv_token *token, vv_error *error) {
  *token = (vv_token){0};
  if (!rows || !rows->count) return rows;
  const vv_db_value *row = rows->cells;
  *token = (vv_token){.id = row[0].text.data, .app = row[2].text.data, .note = row[3].text.data};
  return vv_token_scope_parse(row[1].text.data, &token->scope, error);
}

bool vv_token_find(vv_db *db, const char *secret, vv_token *token, vv_error *error) {
  const vv_digest hash = vv_digest_of(secret);
  return read_token(vv_db_run(db, "find_token", VV_DB_ARGS(vv_db_string(hash.hex)), error), token,
                    error);
}

const vv_db_rows *vv_token_list(vv_db *db, const char *app, vv_error *error) {
  return vv_db_run(db, "list_tokens", VV_DB_ARGS(vv_db_string(app)), error);
}

bool vv_token_revoke(vv_db *db, const vv_token *token, bool *is_known, vv_error *error) {
  const vv_db_rows *rows = vv_db_run(
      db, "revoke_token",
      VV_DB_ARGS(vv_db_string(token->id), vv_db_string(token->app), vv_db_int(vv_now_ms())), error);
  *is_known = rows && rows->changed;
  return rows;
}

bool vv_login_find(vv_db *db, const char *secret, vv_token *token, vv_error *error) {
  const vv_digest hash = vv_digest_of(secret);
  const vv_db_args args = VV_DB_ARGS(vv_db_string(hash.hex), vv_db_int(vv_now_ms()));
  return read_token(vv_db_run(db, "find_login", args, error), token, error);
}

bool vv_login_create(vv_db *db, const vv_token *token, vv_secret *secret, vv_error *error) {
  make_secret("login", secret);
  const vv_digest hash = vv_digest_of(secret->text);
  int64_t expires_ms = vv_now_ms() + VV_LOGIN_SECONDS * 1000;
  return vv_db_run(
      db, "add_login",
      VV_DB_ARGS(vv_db_string(hash.hex), vv_db_string(token->id), vv_db_int(expires_ms)), error);
}

bool vv_login_end(vv_db *db, const char *secret, vv_error *error) {
  const vv_digest hash = vv_digest_of(secret);
  return vv_db_run(db, "end_login", VV_DB_ARGS(vv_db_string(hash.hex)), error);
}
