#include "field/seal.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "field/spool.h"

typedef struct {
  crypto_secretstream_xchacha20poly1305_state stream;
  vv_buffer *out;
} sealing;

bool vv_public_key_parse(vv_public_key *key, const char *hex, vv_error *error) {
  size_t size;
  if (sodium_init() < 0) return vv_fail(error, "libsodium cannot start");
  return (!sodium_hex2bin(key->bytes, sizeof key->bytes, hex, strlen(hex), NULL, &size, NULL) &&
          size == sizeof key->bytes) ||
         vv_fail(error, "server.public_key must be 64 hex digits");
}

static uint8_t *extend(vv_buffer *out, size_t size) {
  vv_vec_reserve(out, size);
  out->count += size;
  return (uint8_t *)out->items + out->count - size;
}

static bool begin_stream(sealing *self, const vv_public_key *server, vv_error *error) {
  uint8_t key[crypto_secretstream_xchacha20poly1305_KEYBYTES];
  crypto_secretstream_xchacha20poly1305_keygen(key);
  vv_buffer_append(self->out, vv_text_of(VV_SEAL_MAGIC));
  bool is_sealed = !crypto_box_seal(extend(self->out, crypto_box_SEALBYTES + sizeof key), key,
                                    sizeof key, server->bytes);
  crypto_secretstream_xchacha20poly1305_init_push(
      &self->stream, extend(self->out, crypto_secretstream_xchacha20poly1305_HEADERBYTES), key);
  sodium_memzero(key, sizeof key);
  return is_sealed || vv_fail(error, "server.public_key is not a usable key");
}

static void push_piece(sealing *self, const void *bytes, size_t size, uint8_t tag) {
  uint8_t *place = extend(self->out, size + crypto_secretstream_xchacha20poly1305_ABYTES);
  crypto_secretstream_xchacha20poly1305_push(&self->stream, place, NULL, bytes, size, NULL, 0, tag);
}

bool vv_seal_archive(vv_text archive, const vv_public_key *key, vv_buffer *out, vv_error *error) {
  sealing self = {.out = out};
  if (!begin_stream(&self, key, error)) return false;
  for (; archive.size >= VV_SEAL_PIECE; archive = vv_text_skip(archive, VV_SEAL_PIECE)) {
    push_piece(&self, archive.data, VV_SEAL_PIECE, 0);
  }
  push_piece(&self, archive.data, archive.size, crypto_secretstream_xchacha20poly1305_TAG_FINAL);
  sodium_memzero(&self.stream, sizeof self.stream);
  return true;
}

// libarchive gives whole blocks, and then what is left.
static la_ssize_t take_block(struct archive *tar, void *context, const void *bytes, size_t size) {
  (void)tar;
  push_piece(context, bytes, size,
             size < VV_SEAL_PIECE ? crypto_secretstream_xchacha20poly1305_TAG_FINAL : 0);
  return (la_ssize_t)size;
}

static bool fail_to_pack(struct archive *tar, vv_error *error) {
  return vv_fail(error, "cannot pack it: %s", archive_error_string(tar) ?: VV_OUT_OF_MEMORY);
}

static bool copy_file(struct archive *tar, int fd, const char *path, vv_error *error) {
  char block[VV_SEAL_PIECE];
  for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(fd, block, sizeof block)));) {
    if (size < 0) return vv_fail_on_path(path, error);
    if (archive_write_data(tar, block, (size_t)size) != size) return fail_to_pack(tar, error);
  }
  return true;
}

// The entries tell nothing of the device: no owner and no time.
static bool add_file(struct archive *tar, const char *folder, const char *name, vv_error *error) {
  const vv_path path = vv_path_in(folder, name);
  struct stat status;
  struct archive_entry *entry = archive_entry_new();
  int fd = open(path.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
  bool is_added = (entry && fd >= 0 && !fstat(fd, &status)) || vv_fail_on_path(path.text, error);
  if (is_added) {
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    archive_entry_set_size(entry, status.st_size);
    is_added = (!archive_write_header(tar, entry) || fail_to_pack(tar, error)) &&
               copy_file(tar, fd, path.text, error);
  }
  archive_entry_free(entry);
  if (fd >= 0) close(fd);
  return is_added;
}

static bool pack(struct archive *tar, sealing *self, const char *folder, vv_error *error) {
  if (archive_write_set_format_ustar(tar) || archive_write_add_filter_zstd(tar) ||
      archive_write_set_bytes_per_block(tar, VV_SEAL_PIECE) ||
      archive_write_set_bytes_in_last_block(tar, 1) ||
      archive_write_open(tar, self, NULL, take_block, NULL)) {
    return fail_to_pack(tar, error);
  }
  for (const char *const *name = vv_package_files; *name; name++) {
    if (!add_file(tar, folder, *name, error)) return false;
  }
  return !archive_write_close(tar) || fail_to_pack(tar, error);
}

bool vv_seal_package(const char *folder, const vv_public_key *key, vv_buffer *out,
                     vv_error *error) {
  sealing self = {.out = out};
  if (!begin_stream(&self, key, error)) return false;
  size_t start = out->count;
  struct archive *tar = archive_write_new();
  if (!tar) vv_out_of_memory();
  bool is_packed = pack(tar, &self, folder, error);
  archive_write_free(tar);
  if ((out->count - start) % (VV_SEAL_PIECE + crypto_secretstream_xchacha20poly1305_ABYTES) == 0) {
    push_piece(&self, "", 0, crypto_secretstream_xchacha20poly1305_TAG_FINAL);
  }
  sodium_memzero(&self.stream, sizeof self.stream);
  return is_packed;
}
