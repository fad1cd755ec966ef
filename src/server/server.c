#include "server/server.h"

#include <stdio.h>
#include <unistd.h>

#include "base/system.h"
#include "server/metrics.h"

static const char KEY_SETTING[] = "public_key";

// A blob under the name of the public key, which shows that a store belongs to the database.
static const char MARKER[] = "The blobs here are packages of a Vivace field server.\n";

int64_t vv_now_ms(void) { return (int64_t)(vv_read_clock(CLOCK_REALTIME) / VV_NS_PER_MS); }

static vv_path given_or_in_data(const char *given, const char *data, const char *name) {
  vv_path path = vv_path_in(data, name);
  if (given) snprintf(path.text, sizeof path.text, "%s", given);
  return path;
}

// SQLite would take a path that starts with "file:" for a URI.
vv_path vv_server_database(const vv_server_settings *settings) {
  const vv_path path = given_or_in_data(settings->database, settings->data, "vivace.sqlite");
  return vv_text_starts(vv_text_of(path.text), "file:") ? vv_path_in(".", path.text) : path;
}

bool vv_server_expect_database(const vv_server_settings *settings, vv_error *error) {
  return settings->database || !access(vv_server_database(settings).text, F_OK) ||
         vv_fail(error, "%s has no database; start 'vivace server run' on it, or give --database",
                 settings->data);
}

static vv_blobs *open_blobs(const vv_server_settings *settings, vv_error *error) {
  if (!settings->s3) return vv_blobs_open_folder(vv_path_in(settings->data, "blobs").text, error);
  const vv_s3_settings s3 = {settings->s3, getenv("AWS_REGION") ?: "us-east-1",
                             getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY"),
                             getenv("AWS_SESSION_TOKEN")};
  if (s3.access_key && s3.secret_key) return vv_blobs_open_s3(&s3, error);
  return vv_fail(error, "--s3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"), NULL;
}

typedef struct {
  vv_server *server;
  vv_path key_file;
  vv_first_tokens *tokens;
} opening;

static bool make_token(vv_db *db, vv_token_scope scope, vv_secret *secret, vv_error *error) {
  return vv_token_create(db, &(vv_token){.scope = scope, .note = "first start"}, secret, error);
}

bool vv_server_finds_store(const vv_server *server, vv_error *error) {
  vv_buffer marker = {0};
  bool is_found = server->blobs->get(server->blobs, server->key.public_hex, &marker, error);
  vv_vec_free(&marker);
  return is_found;
}

// A new database would never expire the packages of an old one.
static bool check_store_is_new(const vv_server *server, vv_error *error) {
  return !vv_server_finds_store(server, error) ||
         vv_fail(error,
                 "the database is new, but the store has the packages of another; restore that "
                 "one, give its --database, or empty the store");
}

static bool start_anew(vv_db *db, opening *self, vv_error *error) {
  vv_server *server = self->server;
  const char *public_key = server->key.public_hex;
  if (!self->tokens) return vv_fail(error, "no server has run on this database yet");
  return vv_server_key_create(self->key_file.text, error) &&
         vv_server_key_read(&server->key, self->key_file.text, error) &&
         check_store_is_new(server, error) &&
         server->blobs->put(server->blobs, public_key, vv_text_of(MARKER), error) &&
         vv_db_run(db, "add_setting",
                   VV_DB_ARGS(vv_db_string(KEY_SETTING), vv_db_string(public_key)), error) &&
         make_token(db, VV_SCOPE_UPLOAD, &self->tokens->upload, error) &&
         make_token(db, VV_SCOPE_READ, &self->tokens->read, error) &&
         make_token(db, VV_SCOPE_ADMIN, &self->tokens->admin, error);
}

// With another key or store, a server would acknowledge packages that its peers cannot read.
static bool join(opening *self, const char *public_key, vv_error *error) {
  vv_server *server = self->server;
  if (!vv_server_key_read(&server->key, self->key_file.text, error)) {
    return vv_fail(error, "%s; the database is in use, so copy the key of its first server there",
                   error->message);
  }
  if (strcmp(public_key, server->key.public_hex) != 0) {
    return vv_fail(error, "%s is not the key that this database's packages are sealed to",
                   self->key_file.text);
  }
  return vv_server_finds_store(server, error) ||
         vv_fail(error,
                 "cannot find this database's packages; is --s3 as on its other servers? (%s)",
                 error->message);
}

static bool set_up(vv_db *db, void *context, vv_error *error) {
  opening *self = context;
  const vv_db_rows *key;
  if (!vv_db_run(db, "lock_out_other_starts", VV_DB_NO_ARGS, error) ||
      !(key = vv_db_run(db, "get_setting", VV_DB_ARGS(vv_db_string(KEY_SETTING)), error)) ||
      !(key->count ? join(self, key->cells->text.data, error) : start_anew(db, self, error))) {
    return false;
  }
  for (vv_ttl kind = 0; kind < VV_TTL_COUNT; kind++) {
    int64_t ms = self->server->settings.ttl_ms[kind];
    if (ms && !vv_db_run(db, "set_ttl", VV_DB_ARGS(vv_db_int(kind), vv_db_int(ms)), error))
      return false;
  }
  return true;
}

bool vv_server_open(vv_server *server, vv_first_tokens *tokens, vv_error *error) {
  const vv_server_settings *settings = &server->settings;
  size_t threads = 2 * VV_CALLS_AT_ONCE + (size_t)settings->workers + 2;  // sweep, index
  server->metrics = vv_alloc(1, sizeof(vv_metrics));
  server->scratch = vv_path_in(settings->data, "scratch");
  if (!vv_make_folders(server->scratch.text, error) ||
      !(server->pool = vv_db_pool_open(vv_server_database(settings).text, threads, error)) ||
      !(server->blobs = open_blobs(settings, error))) {
    return false;
  }
  opening self = {server, given_or_in_data(settings->key_file, settings->data, "secret.key"),
                  tokens};
  vv_db *db = vv_db_take(server->pool);
  bool is_open = vv_db_transact(db, set_up, &self, error);
  vv_db_give_back(db);
  return is_open;
}

void vv_server_close(vv_server *server) {
  if (server->blobs) server->blobs->close(server->blobs);
  vv_db_pool_close(server->pool);
  free(server->metrics);
  sodium_memzero(&server->key, sizeof server->key);
}
