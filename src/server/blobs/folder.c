#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "field/files.h"
#include "server/blobs/blobs.h"

typedef struct {
  vv_blobs blobs;
  vv_path path;
} folder;

// A blob lies in the folder that its first two digits name.
static vv_path shelf_of(const vv_blobs *blobs, const char *name) {
  return vv_path_in(((const folder *)blobs)->path.text, (char[]){name[0], name[1], '\0'});
}

static vv_path draft_of(const vv_path *shelf, const char *name) {
  char draft[NAME_MAX];
  snprintf(draft, sizeof draft, "%s.draft", name);
  return vv_path_in(shelf->text, draft);
}

// Or a rotation under sudo would leave packages that the server cannot read.
static bool give_to_shelfs_owner(const vv_path *file, const vv_path *shelf, vv_error *error) {
  struct stat owned;
  return geteuid() ||
         (!stat(shelf->text, &owned) &&
          (!owned.st_uid || !lchown(file->text, owned.st_uid, owned.st_gid))) ||
         vv_fail_on_path(file->text, error);
}

static bool put(vv_blobs *blobs, const char *name, vv_text content, vv_error *error) {
  const vv_path shelf = shelf_of(blobs, name), draft = draft_of(&shelf, name);
  if (vv_make_folders(shelf.text, error) && vv_write_durably(draft.text, content, error) &&
      give_to_shelfs_owner(&draft, &shelf, error) &&
      (!rename(draft.text, vv_path_in(shelf.text, name).text) ||
       vv_fail_on_path(draft.text, error))) {
    return vv_sync_path(shelf.text, error) && vv_sync_path(((folder *)blobs)->path.text, error);
  }
  unlink(draft.text);
  return false;
}

static bool read_all(int fd, vv_buffer *content) {
  struct stat status;
  if (fstat(fd, &status)) return false;
  vv_vec_reserve(content, status.st_size);
  for (ssize_t left = status.st_size, size; left; left -= size, content->count += (size_t)size) {
    size = TEMP_FAILURE_RETRY(read(fd, content->items + content->count, (size_t)left));
    if (size <= 0) return !size;
  }
  return true;
}

static bool get(vv_blobs *blobs, const char *name, vv_buffer *content, vv_error *error) {
  const vv_path path = vv_path_in(shelf_of(blobs, name).text, name);
  int fd = open(path.text, O_RDONLY | O_CLOEXEC);
  bool is_read = (fd >= 0 && read_all(fd, content)) || vv_fail_on_path(path.text, error);
  if (fd >= 0) close(fd);
  return is_read;
}

static bool remove_blob(vv_blobs *blobs, const char *name, vv_error *error) {
  const vv_path shelf = shelf_of(blobs, name), path = vv_path_in(shelf.text, name);
  unlink(draft_of(&shelf, name).text);
  if (unlink(path.text)) return errno == ENOENT || vv_fail_on_path(path.text, error);
  return vv_sync_path(shelf.text, error);
}

static bool list(vv_blobs *blobs, uint8_t shelf, vv_buffer *names, vv_error *error) {
  char digits[3];
  snprintf(digits, sizeof digits, "%02x", shelf);
  const vv_path path = shelf_of(blobs, digits);
  DIR *entries = opendir(path.text);
  if (!entries) return errno == ENOENT || vv_fail_on_path(path.text, error);
  for (const struct dirent *entry; errno = 0, (entry = readdir(entries));) {
    vv_buffer_append(names, (vv_text){entry->d_name, strlen(entry->d_name) + 1});
  }
  bool is_whole = !errno || vv_fail_on_path(path.text, error);
  closedir(entries);
  return is_whole;
}

static void close_folder(vv_blobs *blobs) { free(blobs); }

vv_blobs *vv_blobs_open_folder(const char *path, vv_error *error) {
  if (!vv_make_folders(path, error) || !vv_sync_path(vv_path_in(path, "..").text, error))
    return NULL;
  folder *self = vv_alloc(1, sizeof *self);
  self->blobs = (vv_blobs){put, get, remove_blob, list, close_folder};
  snprintf(self->path.text, sizeof self->path.text, "%s", path);
  return &self->blobs;
}
