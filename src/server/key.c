#include "server/key.h"

#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "field/files.h"

enum {
  LARGEST_KEY_FILE = 1024,
  STREAM_KEY = crypto_secretstream_xchacha20poly1305_KEYBYTES,
  BOXED_KEY = crypto_box_SEALBYTES + STREAM_KEY,
  STREAM_HEADER = crypto_secretstream_xchacha20poly1305_HEADERBYTES,
  SEALED_PIECE = VV_SEAL_PIECE + crypto_secretstream_xchacha20poly1305_ABYTES,
};

bool vv_server_key_read(vv_server_key *key, const char *path, vv_error *error) {
  size_t size, key_size;
  char *file = vv_file_read(path, LARGEST_KEY_FILE, &size, error);
  if (!file) return false;
  const vv_text hex = vv_text_trim(vv_without_bom((vv_text){file, size}));
  bool is_key =
      !sodium_hex2bin(key->secret, sizeof key->secret, hex.data, hex.size, NULL, &key_size, NULL) &&
      key_size == sizeof key->secret && !crypto_scalarmult_base(key->public.bytes, key->secret);
  sodium_memzero(file, size);
  free(file);
  sodium_bin2hex(key->public_hex, sizeof key->public_hex, key->public.bytes, sizeof key->public);
  return is_key || vv_fail(error, "%s must hold a key of 64 hex digits", path);
}

bool vv_server_key_create(const char *path, vv_error *error) {
  if (!access(path, F_OK)) return true;
  vv_server_key key;
  char hex[2 * sizeof key.secret + 1];
  crypto_box_keypair(key.public.bytes, key.secret);
  sodium_bin2hex(hex, sizeof hex, key.secret, sizeof key.secret);
  hex[sizeof hex - 1] = '\n';
  vv_path folder, name;
  snprintf(folder.text, sizeof folder.text, "%s", path);
  name = folder;
  return vv_replace_durably(dirname(folder.text), basename(name.text), (vv_text){hex, sizeof hex},
                            error);
}

static bool pull_pieces(crypto_secretstream_xchacha20poly1305_state *stream, vv_text rest,
                        vv_buffer *archive, vv_error *error) {
  vv_vec_reserve(archive, rest.size);
  for (uint8_t tag = 0; tag != crypto_secretstream_xchacha20poly1305_TAG_FINAL;) {
    size_t size = VV_MIN(rest.size, (size_t)SEALED_PIECE);
    unsigned long long plain_size;
    if (!size || crypto_secretstream_xchacha20poly1305_pull(
                     stream, (uint8_t *)archive->items + archive->count, &plain_size, &tag,
                     (const uint8_t *)rest.data, size, NULL, 0)) {
      return vv_fail(error, "the seal is broken: the package is damaged or cut short");
    }
    archive->count += plain_size;
    rest = vv_text_skip(rest, size);
  }
  return !rest.size || vv_fail(error, "bytes follow the end of the seal");
}

vv_unsealing vv_unseal(const vv_server_key *key, vv_text sealed, vv_buffer *archive,
                       vv_error *error) {
  if (!vv_text_consume(&sealed, VV_SEAL_MAGIC) || sealed.size < BOXED_KEY + STREAM_HEADER) {
    return vv_fail(error, "this is no sealed package: it lacks the VVSEAL1 header"),
           VV_SEAL_DAMAGED;
  }
  const uint8_t *head = (const uint8_t *)sealed.data;
  uint8_t stream_key[STREAM_KEY];
  if (crypto_box_seal_open(stream_key, head, BOXED_KEY, key->public.bytes, key->secret)) {
    vv_fail(error, "the package is sealed to another key; server.public_key must be %s",
            key->public_hex);
    return VV_SEAL_FOREIGN;
  }
  crypto_secretstream_xchacha20poly1305_state stream;
  crypto_secretstream_xchacha20poly1305_init_pull(&stream, head + BOXED_KEY, stream_key);
  bool is_whole =
      pull_pieces(&stream, vv_text_skip(sealed, BOXED_KEY + STREAM_HEADER), archive, error);
  return is_whole ? VV_UNSEALED : VV_SEAL_DAMAGED;
}
