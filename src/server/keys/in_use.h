// The database names the keys that packages at rest may be sealed to; new ones get the latest. The
// file is read for each use, so that a rotation needs no restart.
#pragma once

#include "server/keys/ring.h"
#include "server/server.h"

typedef struct {
  vv_key_ring ring;
  vv_server_key current;
  int64_t current_number;  // its row's
} vv_server_keys;

// Fails if the file lacks a key that the database names.
bool vv_server_keys_read(const vv_server *server, vv_db *db, vv_server_keys *keys, vv_error *error);

// For a first start. It makes the file if there is none.
bool vv_server_keys_begin(const vv_server *server, vv_db *db, vv_error *error);

// Makes the file's last key the current one, unless it is already. Call it in a transaction.
bool vv_server_keys_advance(const vv_server *server, vv_db *db, vv_error *error);

// Takes an older key out of the database and the file. It refuses while a package may need it.
bool vv_server_keys_drop(const vv_server *server, vv_db *db, const char *public_hex,
                         vv_error *error);
