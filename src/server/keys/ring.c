#include "server/keys/ring.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/write_all.h"
#include "field/files.h"

enum {
  LARGEST_KEY_FILE = 1 << 20,
  KEY_DIGITS = 2 * crypto_box_SECRETKEYBYTES,
  STREAM_KEY = crypto_secretstream_xchacha20poly1305_KEYBYTES,
  BOXED_KEY = crypto_box_SEALBYTES + STREAM_KEY,
  STREAM_HEADER = crypto_secretstream_xchacha20poly1305_HEADERBYTES,
  SEALED_PIECE = VV_SEAL_PIECE + crypto_secretstream_xchacha20poly1305_ABYTES,
};

static bool parse_key(vv_text hex, vv_server_key *key) {
  if (hex.size != KEY_DIGITS ||
      sodium_hex2bin(key->secret, sizeof key->secret, hex.data, hex.size, NULL, NULL, NULL) ||
      crypto_scalarmult_base(key->public.bytes, key->secret)) {
    return false;
  }
  sodium_bin2hex(key->public_hex, sizeof key->public_hex, key->public.bytes, sizeof key->public);
  return true;
}

static bool parse_ring(vv_text file, vv_key_ring *ring) {
  ring->count = 0;
  for (vv_text rest = vv_without_bom(file); rest.size;) {
    const vv_text line = vv_text_trim(vv_text_split(&rest, '\n'));
    if (!line.size) continue;
    if (ring->count == VV_MOST_KEYS || !parse_key(line, &ring->items[ring->count])) return false;
    ring->items[ring->count++].offset = (size_t)(line.data - file.data);
  }
  return ring->count;
}

bool vv_key_ring_read(vv_key_ring *ring, const char *path, vv_error *error) {
  size_t size;
  char *file = vv_file_read(path, LARGEST_KEY_FILE, &size, error);
  if (!file) return false;
  bool is_ring = parse_ring((vv_text){file, size}, ring);
  sodium_memzero(file, size);
  free(file);
  return is_ring || vv_fail(error, "%s must hold 1 to %d keys, each a line of %d hex digits", path,
                            VV_MOST_KEYS, KEY_DIGITS);
}

const vv_server_key *vv_key_ring_find(const vv_key_ring *ring, const char *public_hex) {
  for (const vv_server_key *key = ring->items; key < ring->items + ring->count; key++) {
    if (!strcmp(key->public_hex, public_hex)) return key;
  }
  return NULL;
}

typedef struct {
  char text[KEY_DIGITS + sizeof "\n"];
} key_line;

static key_line new_key(void) {
  vv_server_key key;
  key_line line = {0};
  crypto_box_keypair(key.public.bytes, key.secret);
  sodium_bin2hex(line.text, sizeof line.text, key.secret, sizeof key.secret)[KEY_DIGITS] = '\n';
  return line;
}

bool vv_key_file_create(const char *path, vv_error *error) {
  if (!access(path, F_OK)) return true;
  vv_path folder, name;
  snprintf(folder.text, sizeof folder.text, "%s", path);
  name = folder;
  const key_line line = new_key();
  return vv_replace_durably(dirname(folder.text), basename(name.text), vv_text_of(line.text),
                            error);
}

// The last line may lack its end. Half a key would spoil the file, so a failure takes it back.
static bool append_key(int fd) {
  off_t size = lseek(fd, 0, SEEK_END);
  char last;
  if (pread(fd, &last, 1, size - 1) != 1) return false;
  const key_line line = new_key();
  if ((last == '\n' || vv_write_all(fd, vv_text_of("\n"))) &&
      vv_write_all(fd, vv_text_of(line.text)) && !fsync(fd)) {
    return true;
  }
  (void)!ftruncate(fd, size);
  return false;
}

bool vv_key_file_add(const char *path, vv_error *error) {
  int fd = open(path, O_RDWR | O_CLOEXEC);
  bool is_added = (fd >= 0 && append_key(fd)) || vv_fail_on_path(path, error);
  if (fd >= 0) close(fd);
  return is_added;
}

bool vv_key_file_erase(const char *path, const vv_server_key *key, vv_error *error) {
  char blanks[KEY_DIGITS];
  memset(blanks, ' ', sizeof blanks);
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  bool is_erased =
      (fd >= 0 && pwrite(fd, blanks, KEY_DIGITS, (off_t)key->offset) == KEY_DIGITS && !fsync(fd)) ||
      vv_fail_on_path(path, error);
  if (fd >= 0) close(fd);
  return is_erased;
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
    return vv_fail(error, "the package is sealed to another key"), VV_SEAL_FOREIGN;
  }
  crypto_secretstream_xchacha20poly1305_state stream;
  crypto_secretstream_xchacha20poly1305_init_pull(&stream, head + BOXED_KEY, stream_key);
  bool is_whole =
      pull_pieces(&stream, vv_text_skip(sealed, BOXED_KEY + STREAM_HEADER), archive, error);
  return is_whole ? VV_UNSEALED : VV_SEAL_DAMAGED;
}

vv_unsealing vv_unseal_with_any(const vv_key_ring *ring, vv_text sealed, vv_buffer *archive,
                                vv_error *error) {
  vv_unsealing result = VV_SEAL_FOREIGN;
  for (size_t i = ring->count; i-- && result == VV_SEAL_FOREIGN;) {
    result = vv_unseal(&ring->items[i], sealed, archive, error);
  }
  return result;
}
