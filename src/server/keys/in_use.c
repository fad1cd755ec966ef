#include "server/keys/in_use.h"

#include <stdio.h>

#include "server/access/audit.h"

// The columns of the statement list_keys.
enum { NUMBER, PUBLIC_KEY };

// The database comes first: a key is in the file before it is there.
bool vv_server_keys_read(const vv_server *server, vv_db *db, vv_server_keys *keys,
                         vv_error *error) {
  const char *path = server->key_file.text;
  const vv_db_rows *used = vv_db_run(db, "list_keys", VV_DB_NO_ARGS, error);
  if (!used) return false;
  if (!vv_key_ring_read(&keys->ring, path, error)) {
    return vv_fail(error, "%s; copy the key file of this database's first server there",
                   error->message);
  }
  for (size_t i = 0; i < used->count; i++) {
    const vv_db_value *row = vv_db_row(used, i);
    const vv_server_key *key = vv_key_ring_find(&keys->ring, row[PUBLIC_KEY].text.data);
    if (!key) {
      return vv_fail(error, "%s lacks the key %s, which this database's packages are sealed to",
                     path, row[PUBLIC_KEY].text.data);
    }
    keys->current = *key;
    keys->current_number = row[NUMBER].integer;
  }
  return used->count || vv_fail(error, "the database names no key");
}

static const char *last_key(const vv_key_ring *ring) {
  return ring->items[ring->count - 1].public_hex;
}

bool vv_server_keys_begin(const vv_server *server, vv_db *db, vv_error *error) {
  vv_key_ring ring;
  return vv_key_file_create(server->key_file.text, error) &&
         vv_key_ring_read(&ring, server->key_file.text, error) &&
         vv_db_run(db, "add_key", VV_DB_ARGS(vv_db_string(last_key(&ring))), error);
}

static bool audit(vv_db *db, const char *action, const char *public_hex, vv_error *error) {
  char target[sizeof "key " + sizeof(vv_server_key){0}.public_hex];
  snprintf(target, sizeof target, "key %s", public_hex);
  return vv_audit_write(db, &(vv_audit_entry){.action = action, .target = target}, error);
}

// The file's other keys become known too, as replaced ones, so that they can be dropped.
bool vv_server_keys_advance(const vv_server *server, vv_db *db, vv_error *error) {
  vv_server_keys keys;
  if (!vv_server_keys_read(server, db, &keys, error)) return false;
  const char *next = last_key(&keys.ring);
  if (!strcmp(next, keys.current.public_hex)) return true;
  bool is_new = false;
  VV_EACH (key, &keys.ring) {
    const vv_db_rows *added =
        vv_db_run(db, "add_key", VV_DB_ARGS(vv_db_string(key->public_hex)), error);
    if (!added) return false;
    is_new = added->changed;
  }
  return is_new ? audit(db, "rotate", next, error)
                : vv_fail(error, "the file's last key is an old one; add a new key");
}

// A restore, or a rotation that was broken off, can leave a blob with a later key than its row
// says, even one that the database has never seen. So a rotation must have replaced the key, and
// all must be at the current one. A foreign key holds an upload under way to that.
bool vv_server_keys_drop(const vv_server *server, vv_db *db, const char *public_hex,
                         vv_error *error) {
  vv_server_keys keys;
  if (!vv_server_keys_read(server, db, &keys, error)) return false;
  const vv_server_key *key = vv_key_ring_find(&keys.ring, public_hex);
  if (!key) return vv_fail(error, "the file has no such key; see 'vivace server key list'");
  const vv_db_rows *behind =
      vv_db_run(db, "is_any_behind_key", VV_DB_ARGS(vv_db_int(keys.current_number)), error);
  if (!behind) return false;
  if (behind->count) {
    return vv_fail(error, "some packages are sealed to an old key; run 'vivace server key rotate'");
  }
  const vv_db_rows *dropped =
      vv_db_run(db, "drop_key", VV_DB_ARGS(vv_db_string(public_hex)), error);
  if (!dropped) return false;
  if (!dropped->changed) {
    return vv_fail(error, "no rotation has replaced this key; rotate to a newer one first");
  }
  return audit(db, "drop", public_hex, error) &&
         vv_key_file_erase(server->key_file.text, key, error);
}
