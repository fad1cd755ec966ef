#include "server/server.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/system.h"
#include "server/blobs/owner.h"
#include "server/keys/in_use.h"
#include "server/metrics.h"

// Beside its workers' and its calls', a process needs these for the sweep and for the index.
enum { MORE_CONNECTIONS = 2 };

int64_t vv_now_ms(void) { return (int64_t)(vv_read_clock(CLOCK_REALTIME) / VV_NS_PER_MS); }

static vv_path given_or_in_data(const char *given, const char *data, const char *name) {
  vv_path path = vv_path_in(data, name);
  if (given) snprintf(path.text, sizeof path.text, "%s", given);
  return path;
}

// SQLite would take a path that starts with "file:" for a URI.
static vv_path database_of(const vv_server_settings *settings) {
  const vv_path path = given_or_in_data(settings->database, settings->data, "vivace.sqlite");
  return vv_text_starts(vv_text_of(path.text), "file:") ? vv_path_in(".", path.text) : path;
}

bool vv_server_expect_database(const vv_server_settings *settings, vv_error *error) {
  return settings->database || !access(database_of(settings).text, F_OK) ||
         vv_fail(error, "%s has no database; start 'vivace server run' on it, or give --database",
                 settings->data);
}

static vv_blobs *open_blobs(const vv_server_settings *settings, vv_error *error) {
  return settings->s3 ? vv_blobs_open_s3(settings->s3, error)
                      : vv_blobs_open_folder(vv_path_in(settings->data, "blobs").text, error);
}

static bool show_presence(vv_server *server, vv_error *error) {
  const char *folder = server->scratch.text;
  if (!vv_make_folders(folder, error)) return false;
  if ((server->presence = open(folder, O_RDONLY | O_CLOEXEC)) < 0) {
    return vv_fail_on_path(folder, error);
  }
  return !flock(server->presence, LOCK_SH | LOCK_NB) ||
         vv_fail(error, "%s is being moved", server->settings.data);
}

typedef struct {
  vv_server *server;
  vv_first_tokens *tokens;
} opening;

static bool make_token(vv_db *db, vv_token_scope scope, vv_secret *secret, vv_error *error) {
  return vv_token_create(db, &(vv_token){.scope = scope, .note = "first start"}, secret, error);
}

// The store is claimed last, since a rollback would not take that back.
static bool start_anew(vv_db *db, const opening *self, vv_error *error) {
  vv_server *server = self->server;
  const char *id = server->database_id.text;
  if (!self->tokens) return vv_fail(error, "no server has run on this database yet");
  return vv_id_create(&server->database_id, error) &&
         vv_db_run(db, "set_database_id", VV_DB_ARGS(vv_db_string(id)), error) &&
         vv_server_keys_begin(server, db, error) &&
         make_token(db, VV_SCOPE_UPLOAD, &self->tokens->upload, error) &&
         make_token(db, VV_SCOPE_READ, &self->tokens->read, error) &&
         make_token(db, VV_SCOPE_ADMIN, &self->tokens->admin, error) &&
         vv_blobs_claim(server->blobs, id, error);
}

// With another key or store, a server would acknowledge packages that its peers cannot read.
static bool join(vv_db *db, vv_server *server, const char *id, vv_error *error) {
  snprintf(server->database_id.text, sizeof server->database_id.text, "%s", id);
  return vv_server_keys_read(server, db, &(vv_server_keys){0}, error) &&
         (vv_blobs_check_owner(server->blobs, id, error) ||
          vv_fail(error,
                  "cannot find this database's packages; is --s3 as on its other servers? (%s)",
                  error->message));
}

// Files that outlived their incident would be in no list.
static bool check_ttls(const vv_db_value *ttls, vv_error *error) {
  int64_t files_ms = VV_MAX(ttls[VV_TTL_TRACE].integer, ttls[VV_TTL_LOG].integer);
  int64_t aggregate_ms = ttls[VV_TTL_AGGREGATE].integer;
  return files_ms <= aggregate_ms ||
         vv_fail(error, "--aggregate-days (%g) must be at least --trace-days and --log-days (%g)",
                 (double)aggregate_ms / VV_MS_PER_DAY, (double)files_ms / VV_MS_PER_DAY);
}

static bool set_ttls(vv_db *db, const vv_server *server, vv_error *error) {
  const vv_server_settings *settings = &server->settings;
  for (vv_ttl kind = 0; kind < VV_TTL_COUNT; kind++) {
    const vv_db_args ttl = VV_DB_ARGS(vv_db_int(kind), vv_db_int(settings->ttl_ms[kind]));
    if (settings->ttl_ms[kind] && !vv_db_run(db, "set_ttl", ttl, error)) return false;
  }
  const vv_db_rows *ttls = vv_db_run(db, "ttls", VV_DB_NO_ARGS, error);
  return ttls && check_ttls(ttls->cells, error);
}

static bool set_up(vv_db *db, void *context, vv_error *error) {
  const opening *self = context;
  const vv_db_rows *id;
  return vv_db_run(db, "lock_out_other_starts", VV_DB_NO_ARGS, error) &&
         set_ttls(db, self->server, error) &&
         (id = vv_db_run(db, "get_database_id", VV_DB_NO_ARGS, error)) &&
         (id->count ? join(db, self->server, id->cells->text.data, error)
                    : start_anew(db, self, error));
}

static bool check_is_not_moved(vv_db *db, void *context, vv_error *error) {
  (void)context;
  const vv_db_rows *moved = vv_db_run(db, "is_moved", VV_DB_NO_ARGS, error);
  return moved && (!moved->count ||
                   vv_fail(error, "this server's data has been moved; give --database and --s3"));
}

vv_db_pool *vv_server_open_database(const vv_server_settings *settings, size_t connections,
                                    vv_error *error) {
  vv_db_pool *pool = vv_db_pool_open(database_of(settings).text, connections, error);
  if (!pool || vv_db_pool_transact(pool, check_is_not_moved, NULL, error)) return pool;
  vv_db_pool_close(pool);
  return NULL;
}

bool vv_server_open(vv_server *server, vv_first_tokens *tokens, vv_error *error) {
  const vv_server_settings *settings = &server->settings;
  size_t connections = 2 * VV_CALLS_AT_ONCE + (size_t)settings->workers + MORE_CONNECTIONS;
  server->metrics = vv_alloc(1, sizeof(vv_metrics));
  server->scratch = vv_path_in(settings->data, "scratch");
  server->key_file = given_or_in_data(settings->key_file, settings->data, "secret.key");
  return (tokens || vv_server_expect_database(settings, error)) && show_presence(server, error) &&
         (server->pool = vv_server_open_database(settings, connections, error)) &&
         (server->blobs = open_blobs(settings, error)) &&
         vv_db_pool_transact(server->pool, set_up, &(opening){server, tokens}, error);
}

void vv_server_close(vv_server *server) {
  if (server->blobs) server->blobs->close(server->blobs);
  vv_db_pool_close(server->pool);
  if (server->presence > 0) close(server->presence);
  free(server->metrics);
}
