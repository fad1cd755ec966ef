#include "service/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 1 << 20, MOST_LINKS = 40 };

static bool fail_on(const char *path, vv_error *error) {
  return vv_fail(error, "%s: %s", path, strerror(errno));
}

static bool is_still_open(const vv_trace_file *file) {
  struct stat status;
  return file->fd >= 0 &&
         (!file->inode || (!fstat(file->fd, &status) && status.st_dev == file->device &&
                           status.st_ino == file->inode));
}

// The first time, it starts the file. Later it takes it up again if the app has closed it.
static bool ensure_open(vv_trace_file *file, vv_error *error) {
  if (is_still_open(file)) return true;
  int flags = O_WRONLY | O_CLOEXEC | O_APPEND;
  if (!file->sink.size && !file->is_stream) {
    unlink(file->written_path);
    flags |= O_CREAT | (file->in_place ? O_TRUNC : O_EXCL);
  }
  struct stat status;
  file->fd = open(file->written_path, flags, 0666);
  if (file->fd < 0 || fstat(file->fd, &status)) return fail_on(file->path, error);
  file->device = status.st_dev;
  file->inode = status.st_ino;
  return true;
}

static bool write_packets(vv_trace_sink *sink, vv_text packets, vv_error *error) {
  vv_trace_file *file = (vv_trace_file *)sink;
  if (!ensure_open(file, error)) return false;
  for (vv_text rest = packets; rest.size;) {
    ssize_t written = write(file->fd, rest.data, rest.size);
    if (written < 0 && errno != EINTR) return fail_on(file->path, error);
    if (written > 0) rest = vv_text_skip(rest, (size_t)written);
  }
  sink->size += packets.size;
  return true;
}

static const char *name_in(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// realpath refuses a link whose target is yet to be made.
static void follow_links(char path[PATH_MAX]) {
  char target[PATH_MAX];
  ssize_t size;
  for (int i = 0; i < MOST_LINKS && (size = readlink(path, target, sizeof target)) > 0; i++) {
    size_t kept = *target == '/' ? 0 : (size_t)(name_in(path) - path);
    snprintf(path + kept, PATH_MAX - kept, "%.*s", (int)size, target);
  }
}

// The app may change its folder before the trace is written.
static bool resolve(const char *given, bool exists, char resolved[PATH_MAX]) {
  if (exists) return realpath(given, resolved);
  char path[PATH_MAX], folder[PATH_MAX];
  snprintf(path, sizeof path, "%s", given);
  follow_links(path);
  const char *name = name_in(path);
  snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  if (!realpath(folder, resolved) || access(resolved, W_OK)) return false;
  size_t size = strlen(resolved);
  snprintf(resolved + size, PATH_MAX - size, "/%s", name);
  return true;
}

bool vv_trace_file_init(vv_trace_file *file, const char *path, bool in_place, vv_error *error) {
  *file = (vv_trace_file){.sink.write = write_packets, .fd = -1};
  if (!*path) return vv_fail(error, "the trace's path is empty");
  struct stat status;
  bool exists = !stat(path, &status);
  if (!exists && errno != ENOENT) return fail_on(path, error);
  if (exists && S_ISDIR(status.st_mode)) return vv_fail(error, "%s: %s", path, strerror(EISDIR));
  if (exists && access(path, W_OK)) return fail_on(path, error);
  file->is_stream = exists && !S_ISREG(status.st_mode);
  file->in_place = in_place || file->is_stream;

  char *resolved = file->written_path;
  if (!resolve(path, exists, resolved)) {
    // /dev/stdout leads to a pipe that has no path.
    if (!file->is_stream) return fail_on(path, error);
    snprintf(resolved, PATH_MAX, "%s", path);
  }
  size_t size = strlen(resolved);
  if (size >= sizeof file->path) return vv_fail(error, "%s: %s", path, strerror(ENAMETOOLONG));
  memcpy(file->path, resolved, size + 1);
  if (!file->in_place) memcpy(resolved + size, VV_PARTIAL_SUFFIX, sizeof VV_PARTIAL_SUFFIX);
  return true;
}

static bool copy_from(vv_trace_file *file, int fd, const char *path, uint64_t size, char *block,
                      vv_error *error) {
  for (ssize_t count; size; size -= (uint64_t)count) {
    count = read(fd, block, VV_MIN(size, COPY_SIZE));
    if (count < 0) return fail_on(path, error);
    if (!count) return vv_fail(error, "%s: shorter than what the session wrote to it", path);
    if (!write_packets(&file->sink, (vv_text){block, (size_t)count}, error)) return false;
  }
  return true;
}

bool vv_trace_file_append(vv_trace_file *file, const char *path, uint64_t size, vv_error *error) {
  if (!size) return true;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  char *block = fd < 0 ? NULL : malloc(COPY_SIZE);
  bool copied = block ? copy_from(file, fd, path, size, block, error) : fail_on(path, error);
  free(block);
  if (fd >= 0) close(fd);
  return copied;
}

bool vv_trace_file_commit(vv_trace_file *file, vv_error *error) {
  if (!ensure_open(file, error)) return false;
  int fd = file->fd;
  file->fd = -1;
  if (close(fd) && errno != EINTR) return fail_on(file->path, error);
  return file->in_place || !rename(file->written_path, file->path) || fail_on(file->path, error);
}

void vv_trace_file_close(vv_trace_file *file) {
  if (is_still_open(file)) close(file->fd);
  file->fd = -1;
}

void vv_trace_file_discard(vv_trace_file *file) {
  vv_trace_file_close(file);
  if (!file->in_place && file->inode) unlink(file->written_path);
}

bool vv_trace_file_save(const char *path, vv_store *store, const char *drained, uint64_t limit,
                        vv_error *error) {
  vv_trace_file file;
  if (!vv_trace_file_init(&file, path, false, error)) return false;
  uint64_t drained_size = store->header->committed & ((1ull << VV_COMMITTED_SIZE_BITS) - 1);
  // A trace may be saved under the very name that `drained` is the partial file of.
  if (!file.in_place) {
    snprintf(file.written_path, PATH_MAX, "%s.%d" VV_PARTIAL_SUFFIX, file.path, (int)getpid());
  }
  file.sink.limit = limit;
  bool saved = vv_trace_file_append(&file, drained, drained_size, error) &&
               vv_store_read(store, &file.sink, true, error) && vv_trace_file_commit(&file, error);
  if (!saved) vv_trace_file_discard(&file);
  return saved;
}

void vv_path_with_word(char result[PATH_MAX], const char *path, char separator, unsigned word) {
  const char *name = name_in(path);
  const char *dot = strrchr(name, '.');
  if (!dot || dot == name) dot = name + strlen(name);
  snprintf(result, PATH_MAX, "%.*s%c%u%s", (int)(dot - path), path, separator, word, dot);
}
