#include "sql/export/page_file.h"

#include <endian.h>
#include <fcntl.h>

#include "base/memory.h"
#include "base/write_all.h"

enum {
  PAGES_PER_WRITE = 32,
  KEPT_IN_CACHE = 64 << 20,
  PAGE_COUNT_OFFSET = 28,                    // in the file's header
  LOCK_PAGE = (1 << 30) / VV_PAGE_SIZE + 1,  // SQLite locks its bytes, so it holds nothing
};

uint32_t vv_page_after(uint32_t number) { return number + 1 + (number + 1 == LOCK_PAGE); }

uint32_t vv_page_file_last(const vv_page_file *file) { return 1 + file->appended; }

static off_t offset_of(uint32_t number) { return (off_t)(number - 1) * VV_PAGE_SIZE; }

static bool write_at(int fd, off_t offset, const void *bytes, size_t size) {
  return lseek(fd, offset, SEEK_SET) >= 0 && vv_write_all(fd, (vv_text){bytes, size});
}

static void write_pending(vv_page_file *file) {
  off_t offset = offset_of(vv_page_file_last(file) + 1 - (uint32_t)file->pending_count);
  size_t size = file->pending_count * VV_PAGE_SIZE;
  if (!file->failure && !write_at(file->fd, offset, file->pending, size)) file->failure = errno;
  // The disk takes these while the next are made, which leaves the final sync little to wait for.
  sync_file_range(file->fd, offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
  // What it has taken by now need not fill the system's cache.
  if (offset > KEPT_IN_CACHE)
    posix_fadvise(file->fd, 0, offset - KEPT_IN_CACHE, POSIX_FADV_DONTNEED);
  file->pending_count = 0;
}

static void add(vv_page_file *file, const vv_page *page) {
  if (!file->pending) file->pending = vv_alloc(PAGES_PER_WRITE, sizeof *page);
  file->pending[file->pending_count++] = *page;
  file->appended++;
  if (vv_page_file_last(file) % PAGES_PER_WRITE == 0) write_pending(file);
}

uint32_t vv_page_file_append(vv_page_file *file, const vv_page *page) {
  if (vv_page_file_last(file) + 1 == LOCK_PAGE) add(file, page);
  add(file, page);
  return vv_page_file_last(file);
}

bool vv_page_file_finish(vv_page_file *file) {
  write_pending(file);
  uint32_t count = htobe32(vv_page_file_last(file));
  errno = file->failure;
  return !errno && write_at(file->fd, PAGE_COUNT_OFFSET, &count, sizeof count);
}

bool vv_page_file_replace(const vv_page_file *file, uint32_t number, const vv_page *page) {
  return write_at(file->fd, offset_of(number), page, sizeof *page);
}
