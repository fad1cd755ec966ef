#include "server/packages/strip.h"

#include <archive.h>
#include <archive_entry.h>

enum { BLOCK = 64 << 10 };

static la_ssize_t take_block(struct archive *writer, void *out, const void *bytes, size_t size) {
  (void)writer;
  vv_buffer_append(out, (vv_text){bytes, size});
  return (la_ssize_t)size;
}

static bool copy_content(struct archive *reader, struct archive *writer) {
  char block[BLOCK];
  for (la_ssize_t size; (size = archive_read_data(reader, block, sizeof block));) {
    if (size < 0 || archive_write_data(writer, block, (size_t)size) != size) return false;
  }
  return true;
}

static bool copy_entries(struct archive *reader, struct archive *writer, const char *emptied) {
  struct archive_entry *entry;
  for (int status; (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
    if (status) return false;
    bool is_emptied = !strcmp(archive_entry_pathname(entry), emptied);
    if (is_emptied) archive_entry_set_size(entry, 0);
    if (archive_write_header(writer, entry) || (!is_emptied && !copy_content(reader, writer)))
      return false;
  }
  return !archive_write_close(writer);
}

bool vv_strip_archive(vv_text archive, const char *name, vv_buffer *out, vv_error *error) {
  struct archive *reader = archive_read_new(), *writer = archive_write_new();
  if (!reader || !writer) vv_out_of_memory();
  bool is_copied =
      !archive_read_support_filter_zstd(reader) && !archive_read_support_format_tar(reader) &&
      !archive_read_open_memory(reader, archive.data, archive.size) &&
      !archive_write_set_format_ustar(writer) && !archive_write_add_filter_zstd(writer) &&
      !archive_write_set_bytes_in_last_block(writer, 1) &&
      !archive_write_open(writer, out, NULL, take_block, NULL) &&
      copy_entries(reader, writer, name);
  if (!is_copied) {
    vv_fail(error, "cannot pack it again: %s", archive_error_string(reader) ?: archive_error_string(writer) ?: "damaged");
  }
  archive_read_free(reader);
  archive_write_free(writer);
  return is_copied;
}
