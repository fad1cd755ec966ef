#include "server/judge/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/unicode.h"
#include "field/spool.h"

enum {
  MAX_SMALL_FILE = 4 << 20,
  MAX_WINDOW_LOG = 23,  // 8 MB, which is what zstd's level 19 uses
  // Real traces shrink about five times. A small package may shrink by any amount.
  MAX_EXPANSION = 200,
  FREE_EXPANSION = 8 << 20,
  BLOCK_SIZE = 64 << 10,
  SHOWN_NAME = 64,
};

static const char *const NAMES[VV_FILE_COUNT] = {
    VV_METADATA_FILE, VV_UPLOAD_POLICY_FILE, VV_STATS_FILE, VV_EVENTS_FILE,
    VV_PRESET_FILE,   VV_LOG_FILE,           VV_TRACE_FILE};

typedef struct {
  ZSTD_inBuffer input;
  int64_t max_bytes;  // of an upload
  bool is_upload, keeps_trace;
  vv_unpacked *package;

  ZSTD_DCtx *zstd;
  struct archive *tar;
  char *block;
  int64_t expanded;
  bool is_inside_frame, is_seen[VV_FILE_COUNT];
  vv_error stream_error;  // libarchive would put its own words in place of this
  vv_buffer name;
} unpacking;

const char *vv_package_file_name(vv_package_file file) { return NAMES[file]; }

vv_package_file vv_package_file_named(const char *name) {
  vv_package_file file = 0;
  while (file < VV_FILE_COUNT && strcmp(name, NAMES[file]) != 0) file++;
  return file;
}

static bool check_expansion(unpacking *self, int64_t bytes, vv_error *error) {
  if (!self->is_upload) return true;
  if (bytes > self->max_bytes) {
    vv_fail(error, "the package unpacks to more than %" PRId64 " bytes", self->max_bytes);
  } else if (bytes > FREE_EXPANSION && bytes / MAX_EXPANSION > (int64_t)self->input.size) {
    vv_fail(error, "the package expands more than %d times", MAX_EXPANSION);
  } else {
    return true;
  }
  self->package->is_too_large = true;
  return false;
}

static bool expand(unpacking *self, ZSTD_outBuffer *output, vv_error *error) {
  while (!output->pos && (self->is_inside_frame || self->input.pos < self->input.size)) {
    size_t wanted = ZSTD_decompressStream(self->zstd, output, &self->input);
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_frameParameter_windowTooLarge) {
      return vv_fail(error, "the package's zstd window is over %d MB", 1 << (MAX_WINDOW_LOG - 20));
    }
    if (ZSTD_isError(wanted)) {
      return vv_fail(error, "the package is not valid zstd: %s", ZSTD_getErrorName(wanted));
    }
    self->is_inside_frame = wanted;
    if (wanted && !output->pos && self->input.pos == self->input.size) {
      return vv_fail(error, "the package's zstd stream is cut off");
    }
  }
  return check_expansion(self, self->expanded += (int64_t)output->pos, error);
}

static la_ssize_t next_block(__attribute__((unused)) struct archive *tar, void *context,
                             const void **block) {
  unpacking *self = context;
  ZSTD_outBuffer output = {self->block, BLOCK_SIZE, 0};
  *block = self->block;
  return expand(self, &output, &self->stream_error) ? (la_ssize_t)output.pos : -1;
}

static bool fail_to_read(const unpacking *self, vv_error *error) {
  if (*self->stream_error.message) return vv_fail(error, "%s", self->stream_error.message);
  return vv_fail(error, "the package is not a valid tar: %s",
                 archive_error_string(self->tar) ?: "it is damaged");
}

static bool refuse_name(unpacking *self, const char *name, vv_error *error) {
  vv_append_printable(&self->name, (vv_text){name, VV_MIN(strlen(name), SHOWN_NAME)});
  return vv_fail(error,
                 strchr(name, '/') ? "'%s' is a path, and a package has only plain names"
                                   : "'%s' is not one of a package's files",
                 vv_buffer_string(&self->name));
}

static bool check_entry(unpacking *self, struct archive_entry *entry, vv_package_file file,
                        vv_error *error) {
  int64_t size = archive_entry_size(entry);
  if (self->is_seen[file]) return vv_fail(error, "%s is in the package twice", NAMES[file]);
  if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
      archive_entry_sparse_count(entry) || size < 0) {
    return vv_fail(error, "%s is not a plain file", NAMES[file]);
  }
  if (file != VV_FILE_TRACE && size > MAX_SMALL_FILE) {
    self->package->is_too_large = true;
    return vv_fail(error, "%s is larger than %d MB", NAMES[file], MAX_SMALL_FILE >> 20);
  }
  return check_expansion(self, size, error);
}

static bool read_entry(unpacking *self, struct archive_entry *entry, vv_error *error) {
  const char *name = archive_entry_pathname(entry) ?: "";
  vv_package_file file = vv_package_file_named(name);
  if (file == VV_FILE_COUNT) return refuse_name(self, name, error);
  if (!check_entry(self, entry, file, error)) return false;
  self->is_seen[file] = true;
  int64_t size = self->package->sizes[file] = archive_entry_size(entry);
  if (!size || (file == VV_FILE_TRACE && !self->keeps_trace)) return true;
  vv_buffer *content = &self->package->files[file];
  vv_vec_reserve(content, size);
  if (archive_read_data(self->tar, content->items, (size_t)size) != size) {
    return fail_to_read(self, error);
  }
  content->count = (size_t)size;
  return true;
}

// A stream's checksum comes last, and nothing may ride along behind the tar.
static bool read_padding(unpacking *self, vv_error *error) {
  const void *block;
  for (la_ssize_t size; (size = next_block(self->tar, self, &block));) {
    if (size < 0) return fail_to_read(self, error);
    if (*self->block || memcmp(self->block, self->block + 1, (size_t)size - 1) != 0) {
      return vv_fail(error, "the package goes on after the end of its tar");
    }
  }
  return true;
}

static bool read_archive(void *context, vv_error *error) {
  unpacking *self = context;
  self->block = vv_realloc(NULL, BLOCK_SIZE, 1);
  if (!(self->zstd = ZSTD_createDCtx()) || !(self->tar = archive_read_new())) vv_out_of_memory();
  ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
  if (archive_read_support_format_tar(self->tar) ||
      archive_read_open(self->tar, self, NULL, next_block, NULL)) {
    return fail_to_read(self, error);
  }
  struct archive_entry *entry;
  for (int status; (status = archive_read_next_header(self->tar, &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK) return fail_to_read(self, error);
    if (!read_entry(self, entry, error)) return false;
  }
  return read_padding(self, error);
}

static bool unpack(unpacking *self, vv_error *error) {
  bool is_read = vv_guard(read_archive, self, error);
  archive_read_free(self->tar);
  ZSTD_freeDCtx(self->zstd);
  free(self->block);
  vv_vec_free(&self->name);
  // That is no fault of the package's, so it must not become a reason to refuse it.
  if (!is_read && !strcmp(error->message, VV_OUT_OF_MEMORY)) vv_out_of_memory();
  return is_read;
}

bool vv_unpack(vv_text archive, vv_unpacked *package, vv_error *error) {
  const ZSTD_inBuffer input = {archive.data, archive.size, 0};
  return unpack(&(unpacking){input, .keeps_trace = true, .package = package}, error);
}

bool vv_unpack_without_trace(vv_text archive, vv_unpacked *package, vv_error *error) {
  const ZSTD_inBuffer input = {archive.data, archive.size, 0};
  return unpack(&(unpacking){input, .package = package}, error);
}

bool vv_unpack_upload(vv_text archive, int64_t max_bytes, vv_unpacked *package, vv_error *error) {
  const ZSTD_inBuffer input = {archive.data, archive.size, 0};
  return unpack(&(unpacking){input, max_bytes, .is_upload = true, .package = package}, error);
}

void vv_unpacked_free(vv_unpacked *package) {
  for (vv_package_file file = 0; file < VV_FILE_COUNT; file++) vv_vec_free(&package->files[file]);
}
