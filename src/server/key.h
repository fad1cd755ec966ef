// The X25519 key that packages are sealed to, in transit and at rest.
#pragma once

#include "field/seal.h"

typedef struct {
  vv_public_key public;
  uint8_t secret[crypto_box_SECRETKEYBYTES];
  char public_hex[2 * crypto_box_PUBLICKEYBYTES + 1];
} vv_server_key;

// The file holds the secret key in hex.
bool vv_server_key_read(vv_server_key *key, const char *path, vv_error *error);
// Leaves a file that is there already alone.
bool vv_server_key_create(const char *path, vv_error *error);

typedef enum { VV_UNSEALED, VV_SEAL_DAMAGED, VV_SEAL_FOREIGN } vv_unsealing;

// Appends the archive. Any result but the first fills `error`.
vv_unsealing vv_unseal(const vv_server_key *key, vv_text sealed, vv_buffer *archive,
                       vv_error *error);
