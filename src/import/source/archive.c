// Zip and tar files, read front to back so that they can come from a pipe or be cut off.
#include <archive.h>
#include <archive_entry.h>

#include "base/library.h"
#include "import/source/source.h"

// clang-format off
#define FUNCTIONS(X) X(archive_read_new) X(archive_read_support_format_zip_streamable) \
  X(archive_read_support_format_tar) X(archive_read_open) X(archive_read_next_header) \
  X(archive_read_data) X(archive_read_free) X(archive_entry_pathname) \
  X(archive_entry_filetype) X(archive_entry_is_encrypted)
// clang-format on

typedef struct {
  vv_source source;
  struct {
    FUNCTIONS(VV_FUNCTION)
  } library;
  struct archive *archive;
  bool ran_dry;  // it asked for more than the input has
} archive_source;

static la_ssize_t supply_block(struct archive *archive, void *context, const void **bytes) {
  (void)archive;
  archive_source *self = context;
  vv_text block = vv_source_block(self->source.input);
  vv_source_skip(self->source.input, block.size);
  self->ran_dry = !block.size;
  *bytes = block.data;
  return (la_ssize_t)block.size;
}

static void note_bad_data(archive_source *self) {
  self->source.state = self->ran_dry ? VV_SOURCE_TRUNCATED : VV_SOURCE_DAMAGED;
}

static size_t pull(vv_source *source, char *bytes, size_t size) {
  archive_source *self = (archive_source *)source;
  // A read that fails loses what it had decoded, so none is large.
  la_ssize_t got = self->library.archive_read_data(self->archive, bytes, VV_MIN(size, 4096));
  if (got < 0) note_bad_data(self);
  return (size_t)VV_MAX(got, 0);
}

static void release(vv_source *source) {
  archive_source *self = (archive_source *)source;
  if (self->archive) self->library.archive_read_free(self->archive);
}

vv_source *vv_source_of_archive(vv_source *input) {
  archive_source *self = vv_alloc(1, sizeof *self);
  self->source.pull = pull;
  self->source.release = release;
  self->source.input = input;
  return &self->source;
}

static void open_archive(archive_source *self) {
  static const char *const NAMES[] = {FUNCTIONS(VV_FUNCTION_NAME)};
  vv_error *failure = &self->source.failure;
  if (!vv_library_load("libarchive.so.13", NAMES, VV_LENGTH(NAMES), &self->library, failure)) {
    self->source.state = VV_SOURCE_FAILED;
    vv_fail(failure, "reading an archive needs libarchive: %s", failure->message);
    return;
  }
  self->archive = self->library.archive_read_new();
  if (!self->archive) vv_out_of_memory();
  self->library.archive_read_support_format_zip_streamable(self->archive);
  self->library.archive_read_support_format_tar(self->archive);
  if (self->library.archive_read_open(self->archive, self, NULL, supply_block, NULL)) {
    note_bad_data(self);
  }
}

const char *vv_archive_next(vv_source *archive) {
  archive_source *self = (archive_source *)archive;
  if (!self->archive) open_archive(self);
  archive->peeked.count = archive->peeked_at = 0;
  archive->ended = false;
  while (archive->state == VV_SOURCE_INTACT) {
    struct archive_entry *entry;
    int status = self->library.archive_read_next_header(self->archive, &entry);
    if (status == ARCHIVE_EOF) break;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      note_bad_data(self);
    } else if (self->library.archive_entry_is_encrypted(entry)) {
      archive->state = VV_SOURCE_FAILED;
      vv_fail(&archive->failure, "the archive needs a password; unpack it first");
    } else if (self->library.archive_entry_filetype(entry) == AE_IFREG) {
      const char *name = self->library.archive_entry_pathname(entry);
      return name ? name : "";
    }
  }
  return NULL;
}
