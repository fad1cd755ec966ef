// The commands that work on a server's data: those for its keys, and move.
#include <inttypes.h>
#include <stdio.h>

#include "cli/server/commands.h"
#include "server/keys/in_use.h"
#include "server/keys/rotation.h"
#include "server/move.h"

typedef struct {
  vv_server server;
  const vv_server_arguments *arguments;
} task;

typedef bool (*task_work)(task *self, vv_db *db, vv_error *error);

static bool run_on(const vv_server_settings *settings, const vv_server_arguments *arguments,
                   task_work work, vv_error *error) {
  task self = {{*settings, .warn = vv_cli_warn}, arguments};
  bool is_done = vv_server_open(&self.server, NULL, error);
  if (is_done) {
    vv_db *db = vv_db_take(self.server.pool);
    is_done = work(&self, db, error);
    vv_db_give_back(db);
  }
  vv_server_close(&self.server);
  return is_done;
}

static bool list_keys(task *self, vv_db *db, vv_error *error) {
  vv_server_keys keys;
  if (!vv_server_keys_read(&self->server, db, &keys, error)) return false;
  printf("%-64s  packages\n", "public key");
  for (size_t i = 0; i < keys.ring.count; i++) {
    const char *key = keys.ring.items[i].public_hex;
    const vv_db_rows *sealed =
        vv_db_run(db, "count_sealed_to_key", VV_DB_ARGS(vv_db_string(key)), error);
    if (!sealed) return false;
    printf("%s  %8" PRId64 "%s\n", key, sealed->cells->integer,
           strcmp(key, keys.current.public_hex) != 0 ? "" : "  current");
  }
  return true;
}

static bool add_key(task *self, vv_db *db, vv_error *error) {
  const char *path = self->server.key_file.text;
  vv_server_keys keys;
  if (!vv_server_keys_read(&self->server, db, &keys, error)) return false;
  if (keys.ring.count == VV_MOST_KEYS) {
    return vv_fail(error, "%s has %d keys; drop one first", path, VV_MOST_KEYS);
  }
  if (!vv_key_file_add(path, error) || !vv_key_ring_read(&keys.ring, path, error)) return false;
  puts(vv_vec_last(&keys.ring)->public_hex);
  return true;
}

static bool rotate_key(task *self, vv_db *db, vv_error *error) {
  return vv_rotate_key(&self->server, error) && list_keys(self, db, error);
}

static bool drop_key(task *self, vv_db *db, vv_error *error) {
  return vv_server_keys_drop(&self->server, db, self->arguments->operand, error);
}

static bool move(task *self, vv_db *db, vv_error *error) {
  (void)db;
  if (!vv_server_move(&self->server, &self->arguments->settings, error)) return false;
  const char *data = self->server.settings.data;
  printf(
      "Moved. Start the server with the same --database and --s3. Once it is well, remove\n"
      "%s/vivace.sqlite and %s/blobs, where nothing expires any more.\n",
      data, data);
  return true;
}

bool vv_server_list_keys(const vv_server_arguments *arguments, vv_error *error) {
  return run_on(&arguments->settings, arguments, list_keys, error);
}

bool vv_server_add_key(const vv_server_arguments *arguments, vv_error *error) {
  return run_on(&arguments->settings, arguments, add_key, error);
}

bool vv_server_rotate_key(const vv_server_arguments *arguments, vv_error *error) {
  return run_on(&arguments->settings, arguments, rotate_key, error);
}

bool vv_server_drop_key(const vv_server_arguments *arguments, vv_error *error) {
  return run_on(&arguments->settings, arguments, drop_key, error);
}

bool vv_server_move_data(const vv_server_arguments *arguments, vv_error *error) {
  vv_server_settings source = arguments->settings;
  if (!source.database || !source.s3) return vv_fail(error, "move needs --database and --s3");
  source.database = source.s3 = NULL;
  return run_on(&source, arguments, move, error);
}
