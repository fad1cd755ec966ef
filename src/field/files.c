#include "field/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/write_all.h"

vv_path vv_path_in(const char *folder, const char *name) {
  vv_path path;
  if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= PATH_MAX) *path.text = '\0';
  return path;
}

bool vv_fail_on_path(const char *path, vv_error *error) {
  return vv_fail(error, "%s: %s", path, strerror(errno));
}

bool vv_make_folders(const char *path, vv_error *error) {
  vv_path prefix = vv_path_in(path, "");
  for (char *slash = prefix.text; *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    if (access(prefix.text, F_OK) && mkdir(prefix.text, 0700) && errno != EEXIST) {
      return vv_fail_on_path(prefix.text, error);
    }
    *slash = '/';
  }
  return true;
}

bool vv_sync_path(const char *path, vv_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  bool synced = (fd >= 0 && !fsync(fd)) || vv_fail_on_path(path, error);
  if (fd >= 0) close(fd);
  return synced;
}

bool vv_write_durably(const char *path, vv_text content, vv_error *error) {
  int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
  bool written =
      (fd >= 0 && vv_write_all(fd, content) && !fsync(fd)) || vv_fail_on_path(path, error);
  if (fd >= 0) close(fd);
  return written;
}

bool vv_replace_durably(const char *folder, const char *name, vv_text content, vv_error *error) {
  const vv_path draft = vv_path_in(folder, ".vivace-draft"), path = vv_path_in(folder, name);
  if (vv_write_durably(draft.text, content, error) &&
      (!rename(draft.text, path.text) || vv_fail_on_path(path.text, error))) {
    return vv_sync_path(folder, error);
  }
  unlink(draft.text);
  return false;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

void vv_remove_tree(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

int vv_lock_path(const char *path, bool waits, vv_error *error) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd >= 0 && !TEMP_FAILURE_RETRY(flock(fd, LOCK_EX | (waits ? 0 : LOCK_NB)))) return fd;
  int cause = errno;
  vv_fail_on_path(path, error);
  if (fd >= 0) close(fd);
  errno = cause;
  return -1;
}

// A child that was forked meanwhile has the descriptor too, so closing it would not be enough.
void vv_unlock_path(int lock) {
  if (lock < 0) return;
  flock(lock, LOCK_UN);
  close(lock);
}

bool vv_scratch_trace_open(vv_trace_file *file, const char *folder, vv_error *error) {
  vv_path path = vv_path_in(folder, "trace-XXXXXX");
  if (!vv_trace_file_init(file, path.text, true, error)) return false;
  if ((file->fd = mkostemp(path.text, O_CLOEXEC)) < 0) return vv_fail_on_path(path.text, error);
  unlink(path.text);
  return true;
}

bool vv_write_packets(void *file, vv_text packets, vv_error *error) {
  vv_trace_sink *sink = &((vv_trace_file *)file)->sink;
  return sink->write(sink, packets, error);
}
