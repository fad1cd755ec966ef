// A package as it travels: a tar in zstd, encrypted so that only the server can read it.
#pragma once

#include <sodium.h>

#include "base/buffer.h"

#define VV_SEAL_MAGIC "VVSEAL1\n"

// The plain bytes in each piece of the stream but the last.
enum { VV_SEAL_PIECE = 64 << 10 };

typedef struct {
  uint8_t bytes[crypto_box_PUBLICKEYBYTES];
} vv_public_key;

bool vv_public_key_parse(vv_public_key *key, const char *hex, vv_error *error);

// Appends an archive that is packed already.
bool vv_seal_archive(vv_text archive, const vv_public_key *key, vv_buffer *out, vv_error *error);

// Appends the package in this folder.
bool vv_seal_package(const char *folder, const vv_public_key *key, vv_buffer *out, vv_error *error);
