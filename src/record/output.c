#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"

const char *vv_temporary_folder(void) {
  const char *folder = getenv("TMPDIR");
  return folder && *folder == '/' ? folder : "/tmp";
}

// A recording holds a lock on its partial file, so that a second cannot take the file from it.
static bool is_being_written(const char *path) {
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return false;
  bool is_locked = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
  close(fd);
  return is_locked;
}

// A trace shows what every process did, so it is for the user alone: with sudo, the one behind it.
static void make_private(int fd) {
  int64_t uid, gid;
  fchmod(fd, S_IRUSR | S_IWUSR);
  if (!geteuid() && vv_text_to_int(vv_text_of(getenv("SUDO_UID") ?: ""), &uid) &&
      vv_text_to_int(vv_text_of(getenv("SUDO_GID") ?: ""), &gid)) {
    (void)!fchown(fd, (uid_t)uid, (gid_t)gid);
  }
}

static bool choose_files(vv_output *output, const char *path, vv_error *error) {
  bool is_standard = !strcmp(path, "-");
  if (is_standard && isatty(STDOUT_FILENO)) {
    return vv_fail(error, "a trace is binary, so it is not written to a terminal");
  }
  if (!vv_trace_file_init(&output->gathered, is_standard ? "/dev/null" : path, false, error)) {
    return false;
  }
  if (!output->gathered.is_stream) return true;
  output->is_for_stream = true;
  output->stream = output->gathered;
  if (is_standard) {
    output->stream.fd = STDOUT_FILENO;
    strcpy(output->stream.path, "standard output");
  }
  char spool[PATH_MAX];
  snprintf(spool, sizeof spool, "%s/vivace-%" PRIx64, vv_temporary_folder(), vv_random());
  return vv_trace_file_init(&output->gathered, spool, false, error);
}

bool vv_output_open(vv_output *output, const char *path, vv_error *error) {
  *output = (vv_output){0};
  vv_trace_file *file = &output->gathered;
  if (!choose_files(output, path, error)) return false;
  if (is_being_written(file->written_path)) {
    return vv_fail(error, "%s: another recording is writing it", path);
  }
  if (!file->sink.write(&file->sink, vv_text_of(""), error)) return false;
  flock(file->fd, LOCK_EX | LOCK_NB);
  make_private(file->fd);
  return output->is_open = true;
}

uint64_t vv_output_size(const vv_output *output) {
  struct stat status;
  return output->is_open && !fstat(output->gathered.fd, &status) ? (uint64_t)status.st_size : 0;
}

bool vv_output_keep(vv_output *output, vv_error *error) {
  vv_trace_file *file = &output->gathered;
  if (!output->is_for_stream) {
    output->is_open = false;
    return vv_trace_file_commit(file, error);
  }
  if (!vv_trace_file_append(&output->stream, file->written_path, vv_output_size(output), error)) {
    return false;
  }
  vv_output_discard(output);
  return vv_trace_file_commit(&output->stream, error);
}

void vv_output_discard(vv_output *output) {
  if (output->is_open) vv_trace_file_discard(&output->gathered);
  output->is_open = false;
}

void vv_output_abandon(vv_output *output, vv_error *error) {
  if (vv_output_size(output)) {
    vv_fail(error, "%s; what was recorded is in %s", error->message, output->gathered.written_path);
    vv_trace_file_close(&output->gathered);
    output->is_open = false;
  }
  vv_output_discard(output);
}
