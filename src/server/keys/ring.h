// The X25519 keys that packages are sealed to, and their file: one secret key in hex on each line.
#pragma once

#include "field/seal.h"

enum { VV_MOST_KEYS = 16 };

typedef struct {
  vv_public_key public;
  uint8_t secret[crypto_box_SECRETKEYBYTES];
  char public_hex[2 * crypto_box_PUBLICKEYBYTES + 1];
  size_t offset;  // in the file
} vv_server_key;

// In the file's order. There is at least one.
typedef struct {
  vv_server_key items[VV_MOST_KEYS];
  size_t count;
} vv_key_ring;

bool vv_key_ring_read(vv_key_ring *ring, const char *path, vv_error *error);
// NULL if it has no such key.
const vv_server_key *vv_key_ring_find(const vv_key_ring *ring, const char *public_hex);

// Leaves a file that is there already alone.
bool vv_key_file_create(const char *path, vv_error *error);
// These change the file in place, so that it keeps its owner.
bool vv_key_file_add(const char *path, vv_error *error);
bool vv_key_file_erase(const char *path, const vv_server_key *key, vv_error *error);

typedef enum { VV_UNSEALED, VV_SEAL_DAMAGED, VV_SEAL_FOREIGN } vv_unsealing;

// Appends the archive. Any result but the first fills `error`, and a foreign seal appends nothing.
vv_unsealing vv_unseal(const vv_server_key *key, vv_text sealed, vv_buffer *archive,
                       vv_error *error);
// The same with whichever key fits.
vv_unsealing vv_unseal_with_any(const vv_key_ring *ring, vv_text sealed, vv_buffer *archive,
                                vv_error *error);
