#include "import/kept_input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/write_all.h"

static void give_up(vv_kept_input *kept, int cause) {
  vv_kept_input_close(kept);
  kept->failure = cause;
}

// Thousands of traces may be open at once, and must leave the program descriptors of its own.
static void hold(vv_kept_input *kept, int fd) {
  struct rlimit limit;
  if (fd < 0) return give_up(kept, errno);
  kept->fd = fd;
  kept->is_open = true;
  if (!getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd > limit.rlim_cur / 4) give_up(kept, EMFILE);
}

static void start_copy(vv_kept_input *kept) {
  const char *folder = getenv("TMPDIR");
  hold(kept, open(folder && *folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  kept->is_copy = true;
}

static void copy(vv_kept_input *kept, vv_text bytes) {
  // Writing past this limit would end the program with a signal.
  struct rlimit limit;
  kept->size += (int64_t)bytes.size;
  if (!getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)kept->size > limit.rlim_cur) give_up(kept, EFBIG);
  if (kept->is_open && !vv_write_all(kept->fd, bytes)) give_up(kept, errno);
}

void vv_keep_memory(vv_kept_input *kept, vv_text bytes) {
  start_copy(kept);
  copy(kept, bytes);
}

typedef struct {
  vv_source source;
  int fd;
  vv_kept_input *kept;
} copying_source;

static size_t pull_and_copy(vv_source *source, char *bytes, size_t size) {
  copying_source *self = (copying_source *)source;
  size_t got = vv_source_note_read(source, TEMP_FAILURE_RETRY(read(self->fd, bytes, size)));
  if (self->kept->is_open) copy(self->kept, (vv_text){bytes, got});
  return got;
}

static void remember_path(vv_kept_input *kept, int fd) {
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  kept->path = realpath(link, NULL);
}

vv_source *vv_keep_fd(vv_kept_input *kept, int fd) {
  struct stat file;
  // The kernel's own files claim to be empty, and read differently each time.
  if (!fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_size) {
    *kept = (vv_kept_input){
        .start = lseek(fd, 0, SEEK_CUR), .size = file.st_size, .modified = file.st_mtim};
    hold(kept, fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (!kept->is_open) remember_path(kept, fd);
    return vv_source_of_fd(fd);
  }
  start_copy(kept);
  copying_source *self = vv_alloc(1, sizeof *self);
  *self = (copying_source){{.pull = pull_and_copy}, fd, kept};
  return &self->source;
}

// It has an offset of its own, as the descriptor shares one with the caller's.
typedef struct {
  vv_source source;
  int fd;
  int64_t offset;
} rereading_source;

static size_t pull_again(vv_source *source, char *bytes, size_t size) {
  rereading_source *self = (rereading_source *)source;
  size_t got =
      vv_source_note_read(source, TEMP_FAILURE_RETRY(pread(self->fd, bytes, size, self->offset)));
  self->offset += (int64_t)got;
  return got;
}

static bool is_unchanged(const vv_kept_input *kept) {
  struct stat file;
  return kept->is_copy || (!fstat(kept->fd, &file) && file.st_size == kept->size &&
                           file.st_mtim.tv_sec == kept->modified.tv_sec &&
                           file.st_mtim.tv_nsec == kept->modified.tv_nsec);
}

vv_source *vv_kept_input_read(vv_kept_input *kept, vv_error *error) {
  if (kept->borrowed.data) return vv_source_of_memory(kept->borrowed);
  if (kept->path && !kept->is_open) {
    kept->is_open = (kept->fd = open(kept->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0;
    kept->failure = errno;
  }
  if (!kept->is_open && !kept->failure) {
    vv_fail(error, "the trace was loaded without it");
  } else if (!kept->is_open) {
    vv_fail(error, "%s: %s",
            kept->is_copy ? "the input could not be copied to $TMPDIR or /tmp"
                          : "the file cannot be opened again",
            strerror(kept->failure));
  } else if (!is_unchanged(kept)) {
    vv_fail(error, "the file has changed since it was loaded; open it again");
  } else {
    rereading_source *self = vv_alloc(1, sizeof *self);
    *self = (rereading_source){{.pull = pull_again}, kept->fd, kept->start};
    return &self->source;
  }
  return NULL;
}
