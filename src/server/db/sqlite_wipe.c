// The layout is in section 1.6 of https://www.sqlite.org/fileformat2.html.
#include "server/db/sqlite_wipe.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum { INTERIOR_INDEX = 2, INTERIOR_TABLE = 5, LEAF_INDEX = 10, LEAF_TABLE = 13 };
enum { CELL_COUNT_AT = 3, CONTENT_START_AT = 5, LEAF_HEADER = 8, INTERIOR_HEADER = 12 };
enum { LARGEST_PAGE = 65536 };

typedef struct {
  sqlite3_io_methods methods;  // first, so that a file leads here
  const sqlite3_io_methods *original;
  uint8_t page[LARGEST_PAGE];
} wiper;

static int read_u16(const uint8_t *bytes) { return bytes[0] << 8 | bytes[1]; }

// SQLite writes this file in whole pages. The first has only the schema.
static int write_wiped(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
  wiper *self = (wiper *)file->pMethods;
  const uint8_t *page = bytes;
  bool is_leaf = *page == LEAF_INDEX || *page == LEAF_TABLE;
  if (offset && (is_leaf || *page == INTERIOR_INDEX || *page == INTERIOR_TABLE)) {
    int start = (is_leaf ? LEAF_HEADER : INTERIOR_HEADER) + 2 * read_u16(page + CELL_COUNT_AT);
    int end = read_u16(page + CONTENT_START_AT) ?: LARGEST_PAGE;
    if (start < end && end <= size) {
      bytes = memcpy(self->page, page, (size_t)size);
      memset(self->page + start, 0, (size_t)(end - start));
    }
  }
  return self->original->xWrite(file, bytes, size, offset);
}

void *vv_sqlite_wipe_on_write(sqlite3 *connection) {
  sqlite3_file *file;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  wiper *self = vv_alloc(1, sizeof *self);
  self->original = file->pMethods;
  self->methods = *file->pMethods;
  self->methods.xWrite = write_wiped;
  file->pMethods = &self->methods;
  return self;
}
