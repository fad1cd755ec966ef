#include "service/buffer_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_header(int fd, vv_store_header *header) {
  return pread(fd, header, sizeof *header, 0) == sizeof *header &&
         !memcmp(header->magic, VV_STORE_MAGIC, sizeof header->magic);
}

// The file that a store's packets were drained into.
static void find_drained(char drained[PATH_MAX], const char *buffer_path, bool in_place) {
  vv_text trace = vv_text_of(buffer_path);
  if (vv_text_ends(trace, VV_BUFFER_SUFFIX)) trace.size -= strlen(VV_BUFFER_SUFFIX);
  snprintf(drained, PATH_MAX, "%.*s%s", VV_TEXT_ARGS(trace), in_place ? "" : VV_PARTIAL_SUFFIX);
}

// Moves `from` there if it is not NULL.
static int displace(const char *path, const char *from) {
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  unlink(path);
  if (from) rename(from, path);
  return fd;
}

static void keep_as_old(vv_buffer_file *buffer, const vv_trace_file *trace) {
  vv_store_header header = {0};
  read_header(buffer->fd, &header);
  char old[PATH_MAX], drained[PATH_MAX], old_drained[PATH_MAX];
  snprintf(old, sizeof old, "%s.old" VV_BUFFER_SUFFIX, trace->path);
  find_drained(drained, buffer->path, header.writes_in_place);
  find_drained(old_drained, old, header.writes_in_place);
  vv_buffer_file_close_displaced(buffer);
  buffer->displaced[0] = displace(old, buffer->path);
  buffer->displaced[1] = displace(old_drained, header.committed ? drained : NULL);
}

void vv_buffer_file_create(vv_buffer_file *buffer, const vv_trace_file *trace) {
  *buffer = (vv_buffer_file){.fd = -1, .displaced = {-1, -1}};
  snprintf(buffer->path, sizeof buffer->path, "%s" VV_BUFFER_SUFFIX, trace->path);
  for (int tries = 0; tries < 3 && !trace->is_stream && !buffer->is_taken; tries++) {
    buffer->fd = open(buffer->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (buffer->fd < 0) return;
    buffer->is_taken = flock(buffer->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    // Its last owner may have removed it between our opening and locking it.
    struct stat opened, named;
    bool is_ours = !buffer->is_taken && !fstat(buffer->fd, &opened) &&
                   !lstat(buffer->path, &named) && opened.st_ino == named.st_ino &&
                   S_ISREG(opened.st_mode) && opened.st_uid == geteuid();
    if (is_ours && !opened.st_size) return;
    if (is_ours) keep_as_old(buffer, trace);
    close(buffer->fd);
    buffer->fd = -1;
  }
}

void vv_buffer_file_close_displaced(vv_buffer_file *buffer) {
  for (size_t i = 0; i < VV_LENGTH(buffer->displaced); i++) {
    if (buffer->displaced[i] >= 0) close(buffer->displaced[i]);
    buffer->displaced[i] = -1;
  }
}

static int open_abandoned(const char *path, vv_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) {
    vv_fail(error, "%s: %s", path, strerror(errno));
  } else if (flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK) {
    vv_fail(error, "%s: its session is still recording", path);
    close(fd);
    return -1;
  }
  return fd;
}

bool vv_recover(const char *buffer_path, const char *trace_path, vv_error *error) {
  int fd = open_abandoned(buffer_path, error);
  if (fd < 0) return false;
  vv_store *store = vv_store_open(fd, error);
  if (!store) return vv_fail(error, "%s: %s", buffer_path, error->message);
  char drained[PATH_MAX];
  find_drained(drained, buffer_path, store->header->writes_in_place);
  bool recovered = vv_trace_file_save(trace_path, store, drained, 0, error);
  if (!recovered && vv_text_starts(vv_text_of(error->message), drained)) {
    vv_fail(error, "%s; the buffer continues that file, so keep the two together", error->message);
  }
  vv_store_release(store);
  return recovered;
}

static void recover_relative(const char *buffer_path, uint64_t family) {
  vv_error ignored;
  vv_store_header header;
  int fd = open_abandoned(buffer_path, &ignored);
  if (fd < 0) return;
  bool is_relative = read_header(fd, &header) && header.family == family && header.has_trace;
  close(fd);
  char path[PATH_MAX];
  find_drained(path, buffer_path, true);
  if (!is_relative || !vv_recover(buffer_path, path, &ignored)) return;
  unlink(buffer_path);
  find_drained(path, buffer_path, false);
  unlink(path);
}

void vv_recover_family(const char *trace_path, uint64_t family) {
  char path[PATH_MAX];
  int folder_size = (int)(strrchr(trace_path, '/') + 1 - trace_path);
  snprintf(path, sizeof path, "%.*s", folder_size, trace_path);
  DIR *folder = opendir(path);
  if (!folder) return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (!vv_text_ends(vv_text_of(entry->d_name), VV_BUFFER_SUFFIX)) continue;
    snprintf(path, sizeof path, "%.*s%s", folder_size, trace_path, entry->d_name);
    recover_relative(path, family);
  }
  closedir(folder);
}
