#include "sql/export/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool vv_draft_fail(const vv_draft *draft, vv_error *error) {
  return vv_fail(error, "%s: %s", draft->path, strerror(errno));
}

static bool find_target(vv_draft *draft, vv_error *error) {
  if (!*draft->path) return vv_fail(error, "the database's path is empty");
  if (realpath(draft->path, draft->target)) return true;
  if (errno != ENOENT) return vv_draft_fail(draft, error);
  // The "./" keeps SQLite from reading the name as a URI.
  snprintf(draft->target, PATH_MAX, "%s%s", *draft->path == '/' ? "" : "./", draft->path);
  return true;
}

// SQLite would apply the old database's journal to the new one.
static bool has_journal(const char *path) {
  char wal[PATH_MAX + 16], journal[PATH_MAX + 16];
  snprintf(wal, sizeof wal, "%s-wal", path);
  snprintf(journal, sizeof journal, "%s-journal", path);
  return !access(wal, F_OK) || !access(journal, F_OK);
}

static bool may_replace(const vv_draft *draft, const struct stat *old, vv_error *error) {
  static const char MAGIC[] = "SQLite format 3";
  if (!S_ISREG(old->st_mode)) return vv_fail(error, "%s: not a regular file", draft->path);
  int fd = open(draft->target, O_RDWR | O_CLOEXEC);
  if (fd < 0) return vv_draft_fail(draft, error);
  char start[sizeof MAGIC] = {0};
  bool is_database = !read(fd, start, sizeof start) || !memcmp(start, MAGIC, sizeof MAGIC);
  close(fd);
  return is_database ||
         vv_fail(error, "%s exists and is not a database; export to another file", draft->path);
}

bool vv_draft_open(vv_draft *draft, const char *path, mode_t mode, vv_error *error) {
  draft->path = path;
  if (!find_target(draft, error)) return false;
  if (has_journal(draft->target)) {
    return vv_fail(error, "%s is in use: it has a -wal or -journal file", path);
  }
  struct stat old;
  bool replaces = !stat(path, &old);
  if (replaces && !may_replace(draft, &old, error)) return false;
  snprintf(draft->name, sizeof draft->name, "%s.%d.partial", draft->target, (int)gettid());
  if (replaces) mode &= old.st_mode;  // no less private than what it replaces
  draft->fd = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  draft->exists = draft->fd >= 0;
  return draft->exists || vv_draft_fail(draft, error);
}

bool vv_draft_publish(vv_draft *draft, vv_error *error) {
  if (fsync(draft->fd) || rename(draft->name, draft->target)) return vv_draft_fail(draft, error);
  close(draft->fd);
  draft->exists = false;
  return true;
}

void vv_draft_close(vv_draft *draft) {
  if (!draft->exists) return;
  close(draft->fd);
  unlink(draft->name);
}
