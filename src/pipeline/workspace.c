#include "pipeline/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/unicode.h"

#define STATE_FILE ".vivace-pipeline"

enum { LOG_TAIL_BYTES = 600, LOG_TAIL_LINES = 8, OPEN_FOLDERS = 16 };

static const char *const FOLDERS[] = {"traces", "work", "logs"};

static bool fail_at(const char *path, vv_error *error) {
  return vv_fail(error, "%s: %s", path, strerror(errno));
}

static bool make_folder(vv_plan *plan, const char *path, vv_error *error) {
  for (const char *end = path; *end;) {
    end = strchrnul(end + 1, '/');
    const char *prefix = vv_plan_format(plan, "%.*s", (int)(end - path), path);
    if (mkdir(prefix, 0777) && errno != EEXIST) return fail_at(prefix, error);
  }
  return true;
}

static bool is_empty(const char *path) {
  DIR *folder = opendir(path);
  size_t entries = 0;
  while (folder && readdir(folder)) entries++;
  if (folder) closedir(folder);
  return entries <= 2;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int kind,
                        __attribute__((unused)) struct FTW *place) {
  return remove(path);
}

static bool start_afresh(vv_plan *plan, int state, vv_error *error) {
  if (ftruncate(state, 0)) return fail_at(plan->output, error);
  for (size_t i = 0; i < VV_LENGTH(FOLDERS); i++) {
    const char *path = vv_plan_format(plan, "%s/%s", plan->output, FOLDERS[i]);
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) &&
        errno != ENOENT) {
      return fail_at(path, error);
    }
  }
  vv_text identity = vv_proto_written(&plan->identity);
  return pwrite(state, identity.data, identity.size, 0) == (ssize_t)identity.size ||
         fail_at(plan->output, error);
}

static bool prepare(vv_plan *plan, int state, bool resume, vv_error *error) {
  if (flock(state, LOCK_EX | LOCK_NB)) {
    return vv_fail(error, "another pipeline is using %s", plan->output);
  }
  vv_text identity = vv_proto_written(&plan->identity);
  char *earlier = vv_arena_alloc(&plan->strings, identity.size + 1);
  ssize_t size = pread(state, earlier, identity.size + 1, 0);
  if (!resume || size <= 0) {
    if (!start_afresh(plan, state, error)) return false;
  } else if (!vv_text_equal(identity, (vv_text){earlier, (size_t)size})) {
    return vv_fail(error, "cannot resume: the runs in %s were made with other settings",
                   plan->output);
  }
  for (vv_side side = 0; side < VV_SIDE_COUNT; side++) {
    const vv_variant *variant = &plan->variants[side];
    if (!make_folder(plan, variant->work, error) ||
        !make_folder(plan, vv_plan_format(plan, "%s/traces/%s", plan->output, variant->name),
                     error)) {
      return false;
    }
  }
  return make_folder(plan, vv_plan_format(plan, "%s/logs", plan->output), error);
}

int vv_workspace_open(vv_plan *plan, bool resume, vv_error *error) {
  if (!make_folder(plan, plan->output, error)) return -1;
  char resolved[PATH_MAX];
  if (realpath(plan->output, resolved)) plan->output = vv_plan_format(plan, "%s", resolved);
  const char *path = vv_plan_format(plan, "%s/" STATE_FILE, plan->output);
  if (access(path, F_OK) && !is_empty(plan->output)) {
    vv_fail(error, "%s holds other files; the output must be new, empty or an earlier output",
            plan->output);
    return -1;
  }
  int state = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (state < 0) fail_at(path, error);
  if (state < 0 || prepare(plan, state, resume, error)) return state;
  close(state);
  return -1;
}

bool vv_workspace_touch(const char *path, vv_error *error) {
  int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  return (file >= 0 && !close(file)) || fail_at(path, error);
}

bool vv_fail_with_log(vv_plan *plan, const char *log, vv_error *error) {
  char tail[LOG_TAIL_BYTES];
  int file = open(log, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  off_t start = VV_MAX(lseek(file, 0, SEEK_END) - LOG_TAIL_BYTES, 0);
  ssize_t size = pread(file, tail, sizeof tail, start);
  close(file);
  vv_text rest = vv_text_trim((vv_text){tail, size < 0 ? 0 : (size_t)size});
  size_t lines = 1;
  for (size_t i = 0; i < rest.size; i++) lines += rest.data[i] == '\n';
  for (; lines > LOG_TAIL_LINES; lines--) vv_text_split(&rest, '\n');
  plan->text.count = 0;
  while (rest.size) {
    vv_buffer_append(&plan->text, vv_text_of("\n    "));
    vv_append_printable(&plan->text, vv_text_trim(vv_text_split(&rest, '\n')));
  }
  return vv_fail(error, "%s; see %s%s", error->message, log, vv_buffer_string(&plan->text));
}
